#include "bench/clients.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include <absl/functional/function_ref.h>

#include "tools/support/interrupt.h"
#include "tools/support/program.h"
#include "tools/support/stopwatch.h"

namespace starbit::bench {
namespace {

// What one client has seen.
struct ClientLog {
  std::vector<double> times_ms;
  uint64_t rows = 0;
  QueryStats stats;
  std::vector<Batch> batches;
};

absl::Status RunOnce(Connection& connection, const tools::NamedQuery& query, bool keep_batches,
                     ClientLog& log) {
  STARBIT_TRY(tools::CheckInterrupt());
  log.rows = 0;
  log.batches.clear();
  const tools::Stopwatch stopwatch;
  absl::StatusOr<Result> result = connection.Query(query);
  STARBIT_TRY(result.status());
  STARBIT_TRY(tools::ForEachBatch(*result, [&](const Batch& batch) {
    log.rows += batch.row_count();
    if (keep_batches) log.batches.push_back(batch);
  }));
  log.times_ms.push_back(stopwatch.milliseconds());
  log.stats = result->stats();
  return absl::OkStatus();
}

// Client 0 works on this thread. Returns the first failure, after all have ended.
absl::Status OnEachClient(size_t count, absl::FunctionRef<absl::Status(size_t)> work) {
  std::vector<std::future<absl::Status>> others;
  for (size_t i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, work, i));
  absl::Status status = work(0);
  for (std::future<absl::Status>& other : others) status.Update(other.get());
  return status;
}

}  // namespace

double Latencies::Percentile(double share) const {
  const double rank = share * static_cast<double>(sorted_ms.size() - 1);
  return std::lerp(sorted_ms[static_cast<size_t>(rank)],
                   sorted_ms[static_cast<size_t>(std::ceil(rank))], rank - std::floor(rank));
}

Latencies TimeOnClients(std::span<Connection> clients, const tools::NamedQuery& query,
                        const Repetitions& repetitions) {
  std::vector<ClientLog> logs(clients.size());
  const auto repeat = [&](int runs) {
    return OnEachClient(clients.size(), [&](size_t client) {
      logs[client] = {};
      for (int run = 0; run < runs; ++run) {
        STARBIT_TRY(
            RunOnce(clients[client], query, repetitions.keep_answer && client == 0, logs[client]));
      }
      return absl::OkStatus();
    });
  };

  Latencies latencies{.query = query, .status = repeat(repetitions.warmup)};
  const tools::Stopwatch stopwatch;
  if (latencies.status.ok()) latencies.status = repeat(repetitions.runs);
  const double seconds = stopwatch.seconds();
  if (!latencies.status.ok()) return latencies;

  std::vector<double>& times = latencies.sorted_ms;
  for (const ClientLog& log : logs) {
    times.insert(times.end(), log.times_ms.begin(), log.times_ms.end());
  }
  std::sort(times.begin(), times.end());
  latencies.queries_per_second = static_cast<double>(times.size()) / seconds;
  latencies.rows = logs[0].rows;
  latencies.stats = logs[0].stats;
  if (repetitions.keep_answer) latencies.answer.emplace();
  for (const Batch& batch : logs[0].batches) tools::AppendTextRows(batch, *latencies.answer);
  return latencies;
}

}  // namespace starbit::bench

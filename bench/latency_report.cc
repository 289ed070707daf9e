#include "bench/latency_report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "bench/json.h"
#include "tools/support/text.h"

namespace starbit::bench {
namespace {

struct NamedPercentile {
  const char* name;
  double share;
};
constexpr auto kPercentiles = std::to_array<NamedPercentile>(
    {{"min", 0}, {"p50", 0.5}, {"p90", 0.9}, {"p95", 0.95}, {"p99", 0.99}, {"max", 1}});

// Nothing if a query failed, as the mean of the others would flatter.
std::optional<double> GeometricMeanOfMedians(const std::vector<Latencies>& queries) {
  double sum = 0;
  for (const Latencies& latencies : queries) {
    if (!latencies.status.ok()) return std::nullopt;
    sum += std::log(latencies.Percentile(0.5));
  }
  return std::exp(sum / static_cast<double>(queries.size()));
}

std::string LatenciesJson(const Latencies& latencies) {
  std::string json = absl::StrCat(R"({"name": )", JsonString(latencies.query.name), R"(, "sql": )",
                                  JsonString(latencies.query.sql));
  if (!latencies.status.ok()) {
    return json + R"(, "error": )" + JsonString(std::string(latencies.status.message())) + "}";
  }
  for (const auto& [name, share] : kPercentiles) {
    absl::StrAppendFormat(&json, R"(, "%s_ms": %.6f)", name, latencies.Percentile(share));
  }
  absl::StrAppendFormat(&json,
                        R"(, "queries_per_second": %.3f, "rows": %d, "rows_read": %d, )"
                        R"("bytes_read": %d, "peak_memory_bytes": %d, "times_ms": [%s])",
                        latencies.queries_per_second, latencies.rows, latencies.stats.rows_read,
                        latencies.stats.bytes_read, latencies.stats.peak_memory_bytes,
                        absl::StrJoin(latencies.sorted_ms, ", "));
  if (latencies.answer) json += R"(, "answer": )" + JsonRows(*latencies.answer);
  return json + "}";
}

}  // namespace

std::string LatencyReport::ToTable(const RunCommand& command) const {
  size_t width = std::string_view("query").size();
  for (const Latencies& latencies : queries) {
    width = std::max(width, tools::ForTerminal(latencies.query.name).width);
  }
  const auto padded = [width](std::string_view name) {
    const tools::TerminalText shown = tools::ForTerminal(name);
    return shown.text + std::string(width - shown.width, ' ');
  };

  std::string table = absl::StrFormat(
      "%s, each with %s and %s of each query. Times are in ms.\n\n%s %9s",
      tools::CountOf(command.clients, "client"),
      tools::CountOf(command.repetitions.warmup, "warm-up run"),
      tools::CountOf(command.repetitions.runs, "timed run"), padded("query"), "rows");
  for (const auto& [name, share] : kPercentiles) absl::StrAppendFormat(&table, " %9s", name);
  table += "  queries/s\n";
  for (const Latencies& latencies : queries) {
    table += padded(latencies.query.name);
    if (!latencies.status.ok()) {
      table += "    failed\n";
      continue;
    }
    absl::StrAppendFormat(&table, " %9d", latencies.rows);
    for (const auto& [name, share] : kPercentiles) {
      absl::StrAppendFormat(&table, " %9.3f", latencies.Percentile(share));
    }
    absl::StrAppendFormat(&table, " %10.1f\n", latencies.queries_per_second);
  }
  if (const std::optional<double> mean = GeometricMeanOfMedians(queries)) {
    absl::StrAppendFormat(&table, "\nGeometric mean of p50: %.3f ms\n", *mean);
  }
  return table;
}

std::string LatencyReport::ToJson(const RunCommand& command) const {
  std::vector<std::string> items;
  for (const Latencies& latencies : queries) items.push_back(LatenciesJson(latencies));
  const std::optional<double> mean = GeometricMeanOfMedians(queries);
  return absl::StrFormat(
      R"({"version": "%s", "clients": %d, "warmup": %d, "runs": %d, "settings": %s, )"
      R"("open_ms": %.6f, "peak_resident_bytes": %d, "geometric_mean_ms": %s, "queries": [)"
      "\n%s]}\n",
      STARBIT_VERSION, command.clients, command.repetitions.warmup, command.repetitions.runs,
      JsonStrings(command.settings), open_ms, peak_resident_bytes,
      mean ? absl::StrFormat("%.6f", *mean) : "null", absl::StrJoin(items, ",\n"));
}

absl::Status LatencyReport::Failures() const {
  std::vector<std::string> lines;
  for (const Latencies& latencies : queries) {
    if (latencies.status.ok()) continue;
    lines.push_back(absl::StrCat(latencies.query.name, " failed: ", latencies.status.message()));
  }
  return lines.empty() ? absl::OkStatus() : absl::AbortedError(absl::StrJoin(lines, "\n"));
}

}  // namespace starbit::bench

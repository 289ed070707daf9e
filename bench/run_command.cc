#include "bench/run_command.h"

#include <algorithm>
#include <csignal>
#include <fstream>

#include <absl/strings/str_cat.h>

#include "bench/latency_report.h"
#include "starbit/database.h"
#include "tools/support/program.h"
#include "tools/support/stopwatch.h"
#include "tools/support/text.h"

namespace starbit::bench {
namespace {

absl::Status Configure(const RunCommand& command, Connection& connection) {
  if (command.threads > 0) {
    STARBIT_TRY(connection.Execute(absl::StrCat("SET threads = ", command.threads)));
  }
  for (const std::string& setting : command.settings) {
    const size_t equals = setting.find('=');
    STARBIT_TRY(connection.Execute("SET " + SqlIdentifier(setting.substr(0, equals)) + " = " +
                                   SqlString(setting.substr(equals + 1))));
  }
  return absl::OkStatus();
}

// getrusage would also count the program that started this one. Returns 0 if it is unknown.
uint64_t PeakResidentBytes() {
  std::ifstream status("/proc/self/status");
  uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes << 10;
}

}  // namespace

absl::Status RunCommand::Run() const {
  std::signal(SIGINT, SIG_DFL);  // It only reads, so Ctrl-C can end it at once.
  const absl::StatusOr<std::vector<tools::NamedQuery>> queries = tools::ReadQueryFile(query_file);
  STARBIT_TRY(queries.status());

  const tools::Stopwatch stopwatch;
  const absl::StatusOr<Database> opened = Database::Open(database, {.create_if_missing = false,
                                                                    .read_only = true,
                                                                    .cache_bytes = cache_bytes,
                                                                    .use_io_uring = use_io_uring});
  STARBIT_TRY(opened.status());
  std::vector<Connection> connections;
  for (int i = 0; i < clients; ++i) {
    STARBIT_TRY(Configure(*this, connections.emplace_back(opened->Connect())));
  }
  LatencyReport report{.open_ms = stopwatch.milliseconds()};

  for (const tools::NamedQuery& query : *queries) {
    if (!query.is_setting()) {
      report.queries.push_back(TimeOnClients(connections, query, repetitions));
      continue;
    }
    for (Connection& connection : connections) {
      STARBIT_TRY(connection.Query(query).status());
    }
  }
  report.peak_resident_bytes = PeakResidentBytes();
  STARBIT_TRY(tools::Print(json ? report.ToJson(*this) : report.ToTable(*this)));
  return report.Failures();
}

}  // namespace starbit::bench

#include <algorithm>
#include <mutex>

#include <absl/strings/str_format.h>

#include "starbit/database.h"
#include "tools/commands.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"
#include "tools/support/progress_line.h"
#include "tools/support/stopwatch.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace {

std::string DescribeLoad(const LoadProgress& progress, double seconds) {
  constexpr size_t kBarWidth = 20;
  const auto done = static_cast<double>(progress.bytes_done);
  const std::string figures = absl::StrFormat("%s, %s/s", CountOf(progress.rows, "row"),
                                              SizeOf(static_cast<uint64_t>(done / seconds)));
  if (progress.bytes_total.value_or(0) == 0 || progress.bytes_done == 0)
    return "Loading: " + figures;
  const double share = std::min(done / static_cast<double>(*progress.bytes_total), 1.0);
  const std::string left =
      share < 1 ? absl::StrFormat("%.0f s left", seconds * (1 - share) / share) : "finishing";
  return absl::StrFormat("[%-*s] %3d%% %s, %s", kBarWidth,
                         std::string(static_cast<size_t>(share * kBarWidth), '#'),
                         static_cast<int>(100 * share), figures, left);
}

absl::StatusOr<LoadSummary> LoadWithProgress(const LoadCommand& command) {
  const absl::StatusOr<Database> opened = Database::Open(command.database);
  STARBIT_TRY(opened.status());
  Connection connection = opened->Connect();
  if (command.threads.has_value()) {
    STARBIT_TRY(connection.Execute("SET threads = " + std::to_string(*command.threads)));
  }
  if (command.memory_limit.has_value()) {
    STARBIT_TRY(connection.Execute("SET memory_limit = " + SqlString(*command.memory_limit)));
  }

  std::mutex mutex;
  LoadProgress newest;
  LoadOptions options = command.options;
  options.on_progress = [&](const LoadProgress& progress) {
    const std::lock_guard lock(mutex);
    newest = progress;
  };
  const ProgressLine line([&](double seconds) {
    const std::lock_guard lock(mutex);
    return DescribeLoad(newest, seconds);
  });
  const InterruptScope interrupts(connection);
  STARBIT_TRY(CheckInterrupt());
  return connection.Load(command.table, command.files, options);
}

std::string ClosingLine(const LoadCommand& command, const LoadSummary& summary, double seconds) {
  if (summary.repeated_batch) {
    return absl::StrFormat("Loaded nothing: %s already has batch %s", command.table,
                           SqlString(*command.options.batch_id));
  }
  std::string line =
      absl::StrFormat("Loaded %s into %s in %.2f s; %s stored", CountOf(summary.rows, "row"),
                      command.table, seconds, SizeOf(summary.stored_bytes));
  if (command.options.max_errors > 0) {
    line += "; " + CountOf(summary.rejected_rows, "bad row") + " left out";
    if (command.options.rejects_path) line += " and written to " + *command.options.rejects_path;
  }
  for (const LoadSummary::JoinIndex& index : summary.join_indexes) {
    line += &index == summary.join_indexes.data() ? "; orphans: " : ", ";
    line += absl::StrFormat("%d in %s", index.orphan_rows, index.name);
  }
  return line;
}

}  // namespace

absl::Status LoadCommand::Run() const {
  const Stopwatch stopwatch;
  const absl::StatusOr<LoadSummary> summary = LoadWithProgress(*this);
  STARBIT_TRY(summary.status());
  if (summary->create_table.has_value()) {
    // The rows are committed, so a failure here must not look like one of the load.
    Print(LinesForTerminal(*summary->create_table) + ";\n").IgnoreError();
  }
  PrintWarnings(summary->warnings);
  PrintNotice(ForTerminal(ClosingLine(*this, *summary, stopwatch.seconds())).text + "\n");
  return absl::OkStatus();
}

}  // namespace starbit::tools

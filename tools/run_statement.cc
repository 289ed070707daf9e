#include "tools/run_statement.h"

#include <unistd.h>

#include <absl/strings/str_format.h>

#include "tools/support/program.h"
#include "tools/support/progress_line.h"
#include "tools/support/stopwatch.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace {

std::string DescribeReads(const QueryStats& stats) {
  return absl::StrFormat("read %s, %s", CountOf(stats.rows_read, "row"), SizeOf(stats.bytes_read));
}

std::string DescribeRunning(const QueryStats& stats, double seconds) {
  std::string text = absl::StrFormat("Running for %.1f s; %s", seconds, DescribeReads(stats));
  if (stats.morsels_total > 0) {
    text += absl::StrFormat("; %d%% of the scans so far",
                            100 * stats.morsels_done / stats.morsels_total);
  }
  if (stats.rows_written > 0) text += "; wrote " + CountOf(stats.rows_written, "row");
  return text;
}

absl::Status PrintRows(Result& result, const OutputOptions& options, ProgressLine& progress) {
  const std::unique_ptr<ResultWriter> writer = MakeResultWriter(result.fields(), options);
  // The header waits here for the first rows, so a query that fails at once prints nothing.
  std::string text;
  writer->Begin(text);
  while (true) {
    const absl::StatusOr<std::optional<Batch>> batch = result.Next();
    STARBIT_TRY(batch.status());
    if (!batch->has_value()) break;
    writer->Write(**batch, text);
    if (!text.empty()) progress.Stop();
    STARBIT_TRY(PrintData(text));
    text.clear();
  }
  writer->End(text);
  progress.Stop();
  return PrintData(text);
}

}  // namespace

absl::Status RunStatement(Connection& connection, const ScriptStatement& statement,
                          OutputOptions output, bool timer) {
  output.window_width = TerminalWidth(STDOUT_FILENO);
  const Stopwatch stopwatch;
  ProgressLine progress(
      [&](double seconds) { return DescribeRunning(connection.progress(), seconds); });
  absl::StatusOr<Result> result = connection.Query(statement);
  STARBIT_TRY(result.status());
  if (!result->fields().empty()) STARBIT_TRY(PrintRows(*result, output, progress));
  progress.Stop();

  PrintWarnings(result->warnings());
  // On standard error, since COPY TO '-' has written its rows to the other.
  if (const std::optional<uint64_t> rows = result->rows_changed()) {
    PrintNotice(CountOf(*rows, "row") + " affected\n");
  }
  if (timer) {
    const QueryStats stats = result->stats();
    PrintNotice(absl::StrFormat("Time: %.3f ms; %s; peak memory %s\n", stopwatch.milliseconds(),
                                DescribeReads(stats), SizeOf(stats.peak_memory_bytes)));
  }
  return absl::OkStatus();
}

absl::Status RunScript(Connection& connection, ScriptInput& input, const OutputOptions& output,
                       bool timer) {
  while (true) {
    const absl::StatusOr<std::optional<ScriptStatement>> statement = input.Next();
    STARBIT_TRY(statement.status());
    if (!statement->has_value()) return absl::OkStatus();
    STARBIT_TRY(RunStatement(connection, **statement, output, timer));
  }
}

}  // namespace starbit::tools

#include <memory>

#include <absl/strings/str_format.h>

#include "starbit/database.h"
#include "tools/commands.h"
#include "tools/script_input.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"
#include "tools/support/stopwatch.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace {

absl::Status PrintRows(Result& result, const OutputOptions& options) {
  const std::unique_ptr<ResultWriter> writer = MakeResultWriter(result.fields(), options);
  // The header waits here for the first rows, so a query that fails at once prints nothing.
  std::string text;
  writer->Begin(text);
  while (true) {
    const absl::StatusOr<std::optional<Batch>> batch = result.Next();
    STARBIT_TRY(batch.status());
    if (!batch->has_value()) break;
    writer->Write(**batch, text);
    STARBIT_TRY(Print(text));
    text.clear();
  }
  writer->End(text);
  return Print(text);
}

absl::Status PrintRowsChanged(uint64_t rows, Format format) {
  const std::string text = CountOf(rows, "row") + " changed\n";
  if (format == Format::kTable) return Print(text);
  PrintNotice(text);
  return absl::OkStatus();
}

void PrintCosts(double milliseconds, const QueryStats& stats) {
  constexpr double kMebibyte = 1 << 20;
  PrintNotice(absl::StrFormat("Time: %.3f ms; read %s, %s; peak memory %.1f MiB\n", milliseconds,
                              CountOf(stats.rows_read, "row"), CountOf(stats.bytes_read, "byte"),
                              static_cast<double>(stats.peak_memory_bytes) / kMebibyte));
}

absl::Status RunStatement(const SqlCommand& command, const ScriptStatement& statement,
                          Connection& connection) {
  const Stopwatch stopwatch;
  absl::StatusOr<Result> result = connection.Query(statement);
  STARBIT_TRY(result.status());
  if (!result->fields().empty()) {
    STARBIT_TRY(PrintRows(*result, command.output));
  } else if (const std::optional<uint64_t> rows = result->rows_changed()) {
    STARBIT_TRY(PrintRowsChanged(*rows, command.output.format));
  }
  if (command.timer) PrintCosts(stopwatch.milliseconds(), result->stats());
  return absl::OkStatus();
}

}  // namespace

absl::Status SqlCommand::Run() const {
  ScriptInput input;
  if (sql.has_value()) input.UseText(*sql);
  if (file.has_value()) STARBIT_TRY(input.UseFile(*file));
  const absl::StatusOr<Database> opened = Database::Open(database);
  STARBIT_TRY(opened.status());
  Connection connection = opened->Connect();
  const InterruptScope interrupts(connection);

  while (true) {
    absl::StatusOr<std::optional<ScriptStatement>> statement = input.Next();
    if (statement.ok() && !statement->has_value()) return absl::OkStatus();
    absl::Status status = statement.status();
    if (status.ok()) {
      if (input.is_interactive()) (*statement)->start = {};
      status = RunStatement(*this, **statement, connection);
    }
    if (status.ok()) continue;
    const bool input_failed = !statement.ok() && !absl::IsCancelled(status);
    if (input_failed || !input.is_interactive()) return status;
    Report(status);
    ClearInterrupt();
  }
}

}  // namespace starbit::tools

#include <filesystem>

#include <absl/strings/str_format.h>

#include "tools/commands.h"
#include "tools/loading.h"
#include "tools/support/program.h"
#include "tools/support/stopwatch.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace {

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
  if (std::error_code error;
      StemOfDataFile(table) && std::filesystem::is_regular_file(table, error)) {
    PrintWarnings({table + " is a file, but is taken as the name of a table for the others; "
                           "`starbit import DB FOLDER` makes a table of each file"});
  }
  absl::StatusOr<LoadSummary> summary;
  STARBIT_TRY(WithDatabaseToLoad(*this, [&](Connection& connection) {
    summary = LoadWithProgress(connection, table, files, options, "");
    return summary.status();
  }));
  if (summary->create_table.has_value()) {
    // The rows are committed, so a failure here must not look like one of the load.
    PrintData(*summary->create_table + ";\n").IgnoreError();
  }
  PrintWarnings(summary->warnings);
  PrintNotice(ForTerminal(ClosingLine(*this, *summary, stopwatch.seconds())).text + "\n");
  return absl::OkStatus();
}

}  // namespace starbit::tools

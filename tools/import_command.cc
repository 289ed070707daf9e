#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "starbit/object_storage.h"
#include "tools/advise/advise_command.h"
#include "tools/commands.h"
#include "tools/folder_tables.h"
#include "tools/loading.h"
#include "tools/support/fetch.h"
#include "tools/support/program.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace {

absl::StatusOr<std::string> ColumnsOfFile(Connection& connection, const ImportCommand& command,
                                          const std::string& path) {
  std::string options = "ignore_errors";
  for (const auto& [name, value] : command.reading)
    absl::StrAppend(&options, ", ", name, " = ", SqlString(value));
  const absl::StatusOr<Rows> columns = FetchRows(
      connection, absl::StrCat("DESCRIBE FROM read_files(", SqlString(path), ", ", options, ")"));
  STARBIT_TRY(columns.status());
  std::set<std::string> names;
  for (const std::vector<std::string>& column : *columns)
    names.insert(SqlString(absl::AsciiStrToLower(column[0])));
  return absl::StrJoin(names, "");
}

absl::Status CheckIsNew(Connection& connection, const FolderTable& table) {
  const absl::StatusOr<Rows> found = FetchRows(
      connection,
      absl::StrCat(
          "SELECT 1 FROM system.tables WHERE schema_name = 'main' AND lower(name) = lower(",
          SqlString(table.name), ")"));
  if (!found.ok() || found->empty()) return found.status();
  return absl::FailedPreconditionError(
      absl::StrCat("table ", table.name,
                   " exists; --overwrite replaces its rows, and `starbit load` adds to them"));
}

absl::Status ImportAll(Connection& connection, const ImportCommand& command) {
  const absl::StatusOr<FolderTables> found =
      FindTables(command.folder,
                 [&](const std::string& path) { return ColumnsOfFile(connection, command, path); });
  STARBIT_TRY(found.status());
  const std::vector<FolderTable>& tables = found->tables;
  if (!found->other_files.empty())
    PrintWarnings(
        {"left out, as their names show no format: " + absl::StrJoin(found->other_files, ", ")});
  for (const std::string& folder : found->united_folders) {
    PrintWarnings({"the files in " + folder +
                   " have the same columns, so they make one table; import that folder itself for "
                   "a table of each"});
  }
  if (tables.empty())
    return absl::NotFoundError(command.folder + " has no file of CSV, TSV, JSON or Parquet");
  STARBIT_TRY(connection.Begin());
  std::string report;
  for (const FolderTable& table : tables) {
    if (!command.options.overwrite) STARBIT_TRY(CheckIsNew(connection, table));
    const std::string label =
        absl::StrFormat("%d of %d ", &table - tables.data() + 1, tables.size());
    absl::StatusOr<LoadSummary> summary =
        LoadWithProgress(connection, table.name, table.paths, command.options, label);
    STARBIT_TRY(summary.status());
    for (std::string& warning : summary->warnings) warning.insert(0, table.name + ": ");
    PrintWarnings(summary->warnings);
    absl::StrAppend(
        &report, "Loaded ", CountOf(summary->rows, "row"), " into ", table.name, " from ",
        table.paths.size() == 1 ? table.paths[0] : CountOf(table.paths.size(), "file"),
        summary->rejected_rows > 0 ? "; " + CountOf(summary->rejected_rows, "bad row") + " left out"
                                   : "",
        "\n");
  }
  STARBIT_TRY(connection.Commit());
  PrintNotice(LinesForTerminal(report));
  return absl::OkStatus();
}

}  // namespace

absl::Status ImportCommand::Run() const {
  if (IsUrl(folder)) {
    return absl::InvalidArgumentError(
        "import takes only a local folder; `starbit load` reads a table's files from a URL");
  }
  STARBIT_TRY(WithDatabaseToLoad(
      *this, [&](Connection& connection) { return ImportAll(connection, *this); }));
  return AdviseCommand{.database = database, .apply = apply}.Run();
}

}  // namespace starbit::tools

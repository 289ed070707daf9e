#include "tools/advise/advise_command.h"

#include <unistd.h>

#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "starbit/database.h"
#include "tools/advise/advice.h"
#include "tools/advise/keys.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"
#include "tools/support/query_file.h"
#include "tools/support/stopwatch.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace advise {
namespace {

// Returns the queries of the file, and runs none.
absl::StatusOr<std::vector<NamedQuery>> ReadValidQueries(Connection& connection,
                                                         const std::string& path) {
  absl::StatusOr<std::vector<NamedQuery>> queries = ReadQueryFile(path);
  STARBIT_TRY(queries.status());
  std::erase_if(*queries, [](const NamedQuery& query) { return query.is_setting(); });
  for (const NamedQuery& query : *queries) {
    // The extra line keeps the line numbers of errors those of the file.
    const ScriptStatement explain{"EXPLAIN\n" + query.sql, {.line = query.start.line - 1}};
    const absl::Status status = connection.Query(explain).status();
    if (!status.ok()) {
      return absl::Status(status.code(), path + ", " + std::string(status.message()));
    }
  }
  return queries;
}

absl::StatusOr<Advice> Examine(Connection& connection, const std::vector<NamedQuery>& queries) {
  const absl::StatusOr<std::vector<TableProfile>> tables = ProfileTables(connection);
  STARBIT_TRY(tables.status());
  std::vector<QueryShape> shapes;
  for (const NamedQuery& query : queries) shapes.push_back(FindShape(query.sql, *tables));
  std::vector<std::vector<Columns>> keys;
  for (const TableProfile& table : *tables) keys.push_back(FindKeyCandidates(table));

  const absl::StatusOr<std::vector<Relationship>> relationships =
      TestProposals(connection, ProposeRelationships(*tables, keys, shapes));
  STARBIT_TRY(relationships.status());
  return WriteAdvice({.tables = *tables,
                      .key_candidates = keys,
                      .relationships = *relationships,
                      .indexes = ChooseIndexes(*tables, *relationships, shapes),
                      .query_count = shapes.size()});
}

// A file or pipe gets names as they are, so that the script runs.
absl::Status PrintScript(const std::string& script) {
  if (isatty(STDOUT_FILENO) == 0) return Print(script);
  std::string shown;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(script, '\n'))) {
    shown += ForTerminal(line).text + "\n";
  }
  shown.pop_back();
  return Print(shown);
}

absl::Status ApplyTogether(Connection& connection, const std::vector<std::string>& statements) {
  const Stopwatch stopwatch;
  STARBIT_TRY(connection.Execute("BEGIN"));
  for (const std::string& statement : statements) {
    STARBIT_TRY(CheckInterrupt());
    STARBIT_TRY(connection.Execute(statement));
  }
  STARBIT_TRY(connection.Execute("COMMIT"));
  PrintNotice(absl::StrFormat("Applied %s in %.2f s\n", CountOf(statements.size(), "statement"),
                              stopwatch.seconds()));
  return absl::OkStatus();
}

}  // namespace
}  // namespace advise

absl::Status AdviseCommand::Run() const {
  const absl::StatusOr<Database> opened =
      Database::Open(database, {.create_if_missing = false, .read_only = !apply});
  STARBIT_TRY(opened.status());
  Connection connection = opened->Connect();
  const InterruptScope interrupts(connection);

  absl::StatusOr<std::vector<NamedQuery>> queries = std::vector<NamedQuery>();
  if (query_file) queries = advise::ReadValidQueries(connection, *query_file);
  STARBIT_TRY(queries.status());
  const absl::StatusOr<advise::Advice> advice = advise::Examine(connection, *queries);
  STARBIT_TRY(advice.status());
  STARBIT_TRY(advise::PrintScript(advice->script));
  return apply ? advise::ApplyTogether(connection, advice->statements) : absl::OkStatus();
}

}  // namespace starbit::tools

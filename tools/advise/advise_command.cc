#include "tools/advise/advise_command.h"

#include <algorithm>
#include <vector>

#include <absl/strings/str_format.h>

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

// Runs none of the file's queries.
absl::StatusOr<std::vector<QueryUsage>> ReadUsages(Connection& connection,
                                                   const std::string& path) {
  const absl::StatusOr<std::vector<NamedQuery>> queries = ReadQueryFile(path);
  STARBIT_TRY(queries.status());
  std::vector<QueryUsage> usages;
  for (const NamedQuery& query : *queries) {
    if (query.is_setting()) continue;
    absl::StatusOr<QueryUsage> usage = connection.UsageOf(query);
    if (usage.ok()) {
      usages.push_back(*std::move(usage));
    } else {
      PrintWarnings(
          {"a query is left out: " + path + ", " + std::string(usage.status().message())});
    }
  }
  return usages;
}

absl::StatusOr<Advice> Examine(Connection& connection, const std::vector<QueryUsage>& queries,
                               Extras extras) {
  const absl::StatusOr<std::vector<TableProfile>> tables = ProfileTables(connection);
  STARBIT_TRY(tables.status());
  std::vector<QueryShape> shapes;
  const auto is_profiled = [&](const std::string& name) {
    return std::ranges::count(*tables, name, &TableProfile::name) > 0;
  };
  for (const QueryUsage& query : queries) {
    // Another process may have dropped a table meanwhile.
    if (std::ranges::all_of(query.sources, is_profiled)) shapes.emplace_back(query, *tables);
  }
  std::vector<std::vector<Columns>> keys;
  for (const TableProfile& table : *tables) keys.push_back(FindKeyCandidates(table));

  const absl::StatusOr<std::vector<Relationship>> relationships =
      TestProposals(connection, ProposeRelationships(*tables, keys, shapes));
  STARBIT_TRY(relationships.status());
  const IndexChoice indexes = ChooseIndexes(*tables, *relationships, shapes);
  const absl::StatusOr<std::vector<Clustering>> clusterings =
      ChooseClusterings(connection, *tables, *relationships, shapes, indexes.chosen);
  STARBIT_TRY(clusterings.status());
  const auto summaries = ChooseSummaries(connection, *tables, *relationships, shapes);
  STARBIT_TRY(summaries.status());
  return WriteAdvice({.tables = *tables,
                      .key_candidates = keys,
                      .relationships = *relationships,
                      .indexes = indexes,
                      .clusterings = *clusterings,
                      .summaries = *summaries,
                      .query_count = shapes.size()},
                     extras);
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

absl::Status Rewrite(Connection& connection, const std::vector<std::string>& statements) {
  for (const std::string& statement : statements) {
    const Stopwatch stopwatch;
    STARBIT_TRY(CheckInterrupt());
    STARBIT_TRY(connection.Execute(statement));
    PrintNotice(
        absl::StrFormat("Ran %s in %.2f s\n", ForTerminal(statement).text, stopwatch.seconds()));
  }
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

  absl::StatusOr<std::vector<QueryUsage>> queries = std::vector<QueryUsage>();
  if (query_file) queries = advise::ReadUsages(connection, *query_file);
  STARBIT_TRY(queries.status());
  const absl::StatusOr<advise::Advice> advice =
      advise::Examine(connection, *queries, {cluster, aggregates});
  STARBIT_TRY(advice.status());
  STARBIT_TRY(PrintData(advice->script));
  if (!apply) return absl::OkStatus();
  STARBIT_TRY(advise::ApplyTogether(connection, advice->statements));
  return advise::Rewrite(connection, advice->rewrites);
}

}  // namespace starbit::tools

#include "bench/ssb/ssb_command.h"

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_format.h>

#include "bench/measurement.h"
#include "bench/report.h"
#include "bench/ssb/generator.h"
#include "bench/ssb/sql.h"
#include "bench/ssb/star_transformation.h"
#include "starbit/database.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"
#include "tools/support/stopwatch.h"

namespace starbit::bench::ssb {
namespace {

using std::filesystem::path;

absl::Status Load(const SsbCommand& command, const path& files, Connection& connection) {
  tools::PrintNotice(absl::StrFormat("Generating the data for scale %g\n", command.scale));
  STARBIT_TRY(Generate(command.scale, command.seed, files));

  tools::PrintNotice("Loading it, with 11 join indexes\n");
  const tools::Stopwatch stopwatch;
  STARBIT_TRY(connection.Execute(kSchemaSql));
  STARBIT_TRY(connection.Execute(kIndexesSql));
  uint64_t rows = 0;
  for (const auto& [table, file] : kTableFiles) {
    STARBIT_TRY(tools::CheckInterrupt());
    const absl::StatusOr<LoadSummary> summary = connection.Load(table, {files / file});
    STARBIT_TRY(summary.status());
    rows += summary->rows;
  }
  tools::PrintNotice(absl::StrFormat("Loaded %d rows in %.1f s\n", rows, stopwatch.seconds()));
  std::filesystem::remove_all(files);
  return absl::OkStatus();
}

// The facts are loaded last and in one commit, so any fact shows that the load finished.
absl::Status CheckReusable(const SsbCommand& command, Connection& connection) {
  const absl::StatusOr<Rows> customers =
      tools::FetchRows(connection, "SELECT COUNT(*) FROM customer");
  const absl::StatusOr<Rows> facts =
      tools::FetchRows(connection, "SELECT 1 FROM lineorder LIMIT 1");
  if (customers.ok() && facts.ok() && !facts->empty() &&
      *customers == Rows{{std::to_string(RowCounts(command.scale).customers)}}) {
    return absl::OkStatus();
  }
  STARBIT_TRY(tools::CheckInterrupt());
  return absl::FailedPreconditionError(
      absl::StrFormat("%s does not hold the benchmark at scale %g; choose another --scale or --db",
                      command.database, command.scale));
}

absl::Status MeasureAndPrint(const SsbCommand& command, Connection& connection) {
  const absl::StatusOr<Measurement> queries =
      Measure(connection, tools::SplitQueries(kQueriesSql), command.strategies, command.runs);
  STARBIT_TRY(queries.status());
  if (!command.json) {
    STARBIT_TRY(tools::Print(absl::StrFormat(
        "\nStar Schema Benchmark at scale %g: warm, median of %d. The strategy auto may use the\n"
        "join indexes, and key_scan does without them.\n\n%s",
        command.scale, command.runs, FormatTable(*queries))));
  }

  absl::StatusOr<Measurement> star = Measurement();
  if (command.star_transformation) star = MeasureStarTransformation(connection, command.runs);
  STARBIT_TRY(star.status());
  if (command.json) {
    return tools::Print(absl::StrFormat(
        "{\"scale\": %g, \"runs\": %d,\n\"queries\": %s,\n\"star_transformation\": %s}\n",
        command.scale, command.runs, FormatJson(*queries), FormatJson(*star)));
  }
  if (star->queries.empty()) return absl::OkStatus();
  return tools::Print("\nStar transformation: a filter on part, with an index on lo_partkey.\n\n" +
                      FormatTable(*star));
}

}  // namespace

absl::Status SsbCommand::Run() const {
  if (!tbl_directory.empty()) return Generate(scale, seed, tbl_directory);

  std::string scratch = std::filesystem::temp_directory_path() / "starbit-bench-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) return tools::SystemError("create " + scratch);
  const absl::Cleanup remove_scratch = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(scratch, ignored);
  };
  const path directory = database.empty() ? path(scratch) / "db" : path(database);
  const bool is_new = !std::filesystem::exists(directory) || std::filesystem::is_empty(directory);
  const absl::StatusOr<Database> opened = Database::Open(directory);
  STARBIT_TRY(opened.status());
  Connection connection = opened->Connect();
  const tools::InterruptScope interrupts(connection);
  if (threads > 0) STARBIT_TRY(connection.Execute("SET threads = " + std::to_string(threads)));

  STARBIT_TRY(is_new ? Load(*this, path(scratch) / "tbl", connection)
                     : CheckReusable(*this, connection));
  return MeasureAndPrint(*this, connection);
}

}  // namespace starbit::bench::ssb

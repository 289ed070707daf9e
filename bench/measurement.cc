#include "bench/measurement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "tools/support/interrupt.h"
#include "tools/support/program.h"
#include "tools/support/stopwatch.h"
#include "tools/support/text.h"

namespace starbit::bench {
namespace {

absl::StatusOr<std::vector<Batch>> FetchBatches(Connection& connection, const std::string& sql) {
  STARBIT_TRY(tools::CheckInterrupt());
  absl::StatusOr<Result> result = connection.Query(sql);
  STARBIT_TRY(result.status());
  std::vector<Batch> batches;
  while (true) {
    absl::StatusOr<std::optional<Batch>> batch = result->Next();
    STARBIT_TRY(batch.status());
    if (!batch->has_value()) return batches;
    batches.push_back(**std::move(batch));
  }
}

absl::StatusOr<double> MedianMs(Connection& connection, const std::string& sql, int runs) {
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    const tools::Stopwatch stopwatch;
    STARBIT_TRY(FetchBatches(connection, sql).status());
    times.push_back(stopwatch.milliseconds());
  }
  std::sort(times.begin(), times.end());
  return (times[(runs - 1) / 2] + times[runs / 2]) / 2;
}

// Rows that tie under ORDER BY may come in any order.
bool SameRows(Rows a, Rows b) {
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  return a == b;
}

}  // namespace

double Measurement::GeometricMeanMs(size_t strategy) const {
  double sum = 0;
  for (const QueryTimes& times : queries) sum += std::log(times.median_ms[strategy]);
  return std::exp(sum / static_cast<double>(queries.size()));
}

std::vector<NamedQuery> SplitQueries(std::string_view script) {
  std::vector<NamedQuery> queries;
  for (const absl::string_view text :
       absl::StrSplit(std::string(script), "-- ", absl::SkipWhitespace())) {
    const size_t name_end = text.find('\n');
    queries.push_back({std::string(text.substr(0, name_end)),
                       std::string(absl::StripAsciiWhitespace(text.substr(name_end)))});
  }
  return queries;
}

absl::StatusOr<Rows> FetchRows(Connection& connection, const std::string& sql) {
  const absl::StatusOr<std::vector<Batch>> batches = FetchBatches(connection, sql);
  STARBIT_TRY(batches.status());
  Rows rows;
  for (const Batch& batch : *batches) {
    for (size_t row = 0; row < batch.row_count(); ++row) {
      std::vector<std::string>& cells = rows.emplace_back();
      for (size_t column = 0; column < batch.column_count(); ++column) {
        cells.push_back(batch.column(column).ToString(row));
      }
    }
  }
  return rows;
}

absl::StatusOr<Measurement> Measure(Connection& connection, const std::vector<NamedQuery>& queries,
                                    const std::vector<std::string>& strategies, int runs) {
  Measurement measurement{.strategies = strategies};
  for (const NamedQuery& query : queries) {
    QueryTimes& times = measurement.queries.emplace_back(QueryTimes{.query = query});
    for (const std::string& strategy : strategies) {
      STARBIT_TRY(connection.Execute("SET join_strategy = " + tools::SqlString(strategy)));
      absl::StatusOr<Rows> answer = FetchRows(connection, query.sql);
      STARBIT_TRY(answer.status());
      if (times.median_ms.empty()) {
        times.answer = *std::move(answer);
      } else if (!SameRows(times.answer, *std::move(answer))) {
        return absl::InternalError(absl::StrCat(query.name, " has different answers under ",
                                                strategies.front(), " and ", strategy));
      }
      const absl::StatusOr<double> median = MedianMs(connection, query.sql, runs);
      STARBIT_TRY(median.status());
      times.median_ms.push_back(*median);
    }
  }
  return measurement;
}

}  // namespace starbit::bench

#include "bench/report.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "bench/json.h"

namespace starbit::bench {
namespace {

// With several strategies, the line ends with how much faster the first is than the second.
std::string FormatLine(const std::string& name, const std::string& rows,
                       const std::vector<double>& times) {
  std::string line = absl::StrFormat("%-14s %5s", name, rows);
  for (const double time : times) absl::StrAppendFormat(&line, " %14.3f", time);
  if (times.size() > 1) absl::StrAppendFormat(&line, " %8.1fx", times[1] / times[0]);
  return line + "\n";
}

}  // namespace

std::string FormatTable(const Measurement& measurement) {
  std::string table = absl::StrFormat("%-14s %5s", "query", "rows");
  std::vector<double> means;
  for (const std::string& strategy : measurement.strategies) {
    absl::StrAppendFormat(&table, " %11s ms", strategy);
    means.push_back(measurement.GeometricMeanMs(means.size()));
  }
  table += means.size() > 1 ? "     ratio\n" : "\n";
  for (const QueryTimes& times : measurement.queries) {
    table += FormatLine(times.query.name, std::to_string(times.answer.size()), times.median_ms);
  }
  if (measurement.queries.size() > 1) table += FormatLine("geometric mean", "", means);
  return table;
}

std::string FormatJson(const Measurement& measurement) {
  std::vector<std::string> queries;
  for (const QueryTimes& times : measurement.queries) {
    std::vector<std::string> medians;
    for (size_t i = 0; i < times.median_ms.size(); ++i) {
      medians.push_back(
          absl::StrFormat("%s: %.6f", JsonString(measurement.strategies[i]), times.median_ms[i]));
    }
    queries.push_back(absl::StrFormat(R"({"name": %s, "sql": %s, "median_ms": {%s}, "answer": %s})",
                                      JsonString(times.query.name), JsonString(times.query.sql),
                                      absl::StrJoin(medians, ", "), JsonRows(times.answer)));
  }
  return "[\n" + absl::StrJoin(queries, ",\n") + "]";
}

}  // namespace starbit::bench

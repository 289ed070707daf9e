#include "bench/ssb/star_transformation.h"

#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "tools/support/program.h"
#include "tools/support/text.h"

namespace starbit::bench::ssb {
namespace {

constexpr int kKeys = 10;
constexpr char kCreateIndex[] = "CREATE INDEX lineorder_by_partkey ON lineorder (lo_partkey)";
constexpr char kDropIndex[] = "DROP INDEX IF EXISTS lineorder_by_partkey";

// Looks for values of attributes without a join index that exactly kKeys parts share. Larger
// tables need finer groups. Returns the condition, or nothing.
absl::StatusOr<std::string> FindFilter(Connection& connection) {
  const std::vector<std::vector<std::string>> groupings = {{"p_container"},
                                                           {"p_type"},
                                                           {"p_size", "p_container"},
                                                           {"p_color", "p_type"},
                                                           {"p_color", "p_size", "p_container"},
                                                           {"p_name", "p_type"}};
  for (const std::vector<std::string>& columns : groupings) {
    const absl::StatusOr<Rows> groups = tools::FetchRows(
        connection, absl::StrFormat("SELECT %1$s FROM part GROUP BY %1$s HAVING COUNT(*) = %2$d "
                                    "ORDER BY %1$s LIMIT 1",
                                    absl::StrJoin(columns, ", "), kKeys));
    STARBIT_TRY(groups.status());
    if (groups->empty()) continue;
    std::vector<std::string> terms;
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::string& value = groups->front()[i];
      terms.push_back(columns[i] + " = " + (columns[i] == "p_size" ? value : SqlString(value)));
    }
    return absl::StrJoin(terms, " AND ");
  }
  return "";
}

}  // namespace

absl::StatusOr<Measurement> MeasureStarTransformation(Connection& connection, int runs) {
  const absl::StatusOr<std::string> filter = FindFilter(connection);
  STARBIT_TRY(filter.status());
  if (filter->empty()) return Measurement();
  const NamedQuery query{{"SELECT COUNT(*), SUM(lo_revenue) FROM lineorder JOIN part ON lo_partkey "
                          "= p_partkey WHERE " +
                          *filter},
                         absl::StrFormat("%d keys", kKeys)};

  STARBIT_TRY(connection.Execute(kDropIndex));  // A run that was killed may have left it.
  STARBIT_TRY(connection.Execute(kCreateIndex));
  absl::StatusOr<Measurement> measurement =
      Measure(connection, {query}, {"key_index", "key_scan"}, runs);
  STARBIT_TRY(connection.Execute(kDropIndex));
  return measurement;
}

}  // namespace starbit::bench::ssb

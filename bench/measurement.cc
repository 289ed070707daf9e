#include "bench/measurement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/strings/str_cat.h>

#include "bench/clients.h"
#include "tools/support/program.h"
#include "tools/support/text.h"

namespace starbit::bench {
namespace {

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

absl::StatusOr<Measurement> Measure(Connection& connection, const std::vector<NamedQuery>& queries,
                                    const std::vector<std::string>& strategies, int runs) {
  Measurement measurement{.strategies = strategies};
  for (const NamedQuery& query : queries) {
    QueryTimes& times = measurement.queries.emplace_back(QueryTimes{.query = query});
    for (const std::string& strategy : strategies) {
      STARBIT_TRY(connection.Execute("SET join_strategy = " + SqlString(strategy)));
      Latencies latencies =
          TimeOnClients({&connection, 1}, query, {.runs = runs, .keep_answer = true});
      STARBIT_TRY(latencies.status);
      if (times.median_ms.empty()) {
        times.answer = *std::move(latencies.answer);
      } else if (!SameRows(times.answer, *std::move(latencies.answer))) {
        return absl::InternalError(absl::StrCat(query.name, " has different answers under ",
                                                strategies.front(), " and ", strategy));
      }
      times.median_ms.push_back(latencies.Percentile(0.5));
    }
  }
  return measurement;
}

}  // namespace starbit::bench

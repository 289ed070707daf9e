#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/advise/index_choice.h"

// Decides which facts to cluster, and by what.
namespace starbit::tools::advise {

struct Clustering {
  struct Key {
    std::optional<IndexCandidate> index;  // It may exist, be advised, or be neither.
    std::string sql;                      // If it is no join index.
  };

  const TableProfile* fact;
  std::vector<Key> keys;  // None if the table is best left as it is.
  // On the periods above the leading key, such as the year. They take next to no room.
  std::vector<IndexCandidate> period_indexes;

  // How many times as fast as now the queries are expected to be.
  double mean_gain = 1;  // Geometric.
  double best_gain = 1;
  double worst_gain = 1;
  double cell_rows = 0;
  double added_bytes = 0;
  bool coarsens_order = false;  // Whether filters on the sort key will read more.
};

// One for each fact that is large enough to gain. The result points into the arguments.
absl::StatusOr<std::vector<Clustering>> ChooseClusterings(
    Connection& connection, std::span<const TableProfile> tables,
    std::span<const Relationship> relationships, std::span<const QueryShape> queries,
    std::span<const IndexCandidate> advised);

}  // namespace starbit::tools::advise

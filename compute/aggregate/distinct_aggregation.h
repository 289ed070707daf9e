#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "compute/aggregate/aggregation.h"
#include "compute/aggregate/distinct_bitsets.h"

namespace starbit {

struct DistinctHints {
  AggregationHints of_groups;
  double groups = 1;  // Expected.
  bool uses_bitsets = false;
  // For each list of aggregates with DISTINCT, a clustered key among the keys and its argument.
  std::vector<std::optional<size_t>> clustered_keys = {};
};

// An Aggregation some of whose aggregates have DISTINCT. Those take their rows late: the rows are
// first grouped by the keys and the arguments, and each of these groups is then one row for them.
// Counts may use bitsets instead.
class DistinctAggregation {
 public:
  // Each of `distinct` lists aggregates that have DISTINCT and the same inputs.
  DistinctAggregation(const AggregationSpec& spec, std::span<const std::vector<size_t>> distinct,
                      const WorkContext& work, const DistinctHints& hints = {});

  // As Aggregation::Add.
  Status Add(size_t worker, const Chunk& keys, std::span<const AggregateInput> inputs);

  // As Aggregation::EndCluster, for one list of `distinct`.
  Status EndCluster(size_t list, size_t worker, IntRange own);

  // Ends the calls of Add, and gives the aggregates with DISTINCT their rows.
  Status AddDistinctRows();

  Aggregation& groups() { return groups_; }

  // Without bitsets, and before AddDistinctRows, all that has been added is in these: the groups,
  // and then the rows of each list of `distinct`. Another such object can merge them, each into its
  // counterpart.
  size_t stage_count() const { return 1 + distinct_.size(); }
  Aggregation& stage(size_t i) { return i == 0 ? groups_ : distinct_[i - 1].rows; }

 private:
  struct DistinctRows {
    DistinctRows(std::vector<size_t> users, bool keyed, AggregationSpec spec,
                 const WorkContext& work, AggregationHints hints)
        : aggregates(std::move(users)), has_order_key(keyed), rows(std::move(spec), work, hints) {}

    std::vector<size_t> aggregates;
    // The second input is no argument, and a value keeps the least that it comes with.
    bool has_order_key;
    Aggregation rows;
    std::unique_ptr<DistinctBitsets> bitsets;
  };

  Status AddRowsOf(const DistinctRows& distinct, size_t worker, const Chunk& rows);
  Status AddCountsOf(const DistinctRows& distinct, const Chunk& counts);

  const AggregationSpec spec_;
  const WorkContext& work_;
  Aggregation groups_;
  std::deque<DistinctRows> distinct_;
};

}  // namespace starbit

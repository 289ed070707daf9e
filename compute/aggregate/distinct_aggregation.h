#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "compute/aggregate/aggregation.h"

namespace starbit {

// An Aggregation some of whose aggregates have DISTINCT. Those take their rows late: the rows are
// first grouped by the keys and the arguments, and each of these groups is then one row for them.
class DistinctAggregation {
 public:
  // Each of `distinct` lists aggregates that have DISTINCT and the same inputs.
  DistinctAggregation(const AggregationSpec& spec, std::span<const std::vector<size_t>> distinct,
                      const WorkContext& work);

  // As Aggregation::Add.
  Status Add(size_t worker, const Chunk& keys, std::span<const AggregateInput> inputs);

  // Ends the calls of Add, and gives the aggregates with DISTINCT their rows.
  Status AddDistinctRows();

  Aggregation& groups() { return groups_; }

  // Before AddDistinctRows, all that has been added is in these: the groups, and then the rows of
  // each list of `distinct`. Another such object can merge them, each into its counterpart.
  size_t stage_count() const { return 1 + distinct_.size(); }
  Aggregation& stage(size_t i) { return i == 0 ? groups_ : distinct_[i - 1].rows; }

 private:
  struct DistinctRows {
    DistinctRows(std::vector<size_t> users, bool keyed, AggregationSpec spec,
                 const WorkContext& work)
        : aggregates(std::move(users)), has_order_key(keyed), rows(std::move(spec), work) {}

    std::vector<size_t> aggregates;
    // The second input is no argument, and a value keeps the least that it comes with.
    bool has_order_key;
    Aggregation rows;
  };

  const size_t key_count_;
  const size_t aggregate_count_;
  const WorkContext& work_;
  Aggregation groups_;
  std::deque<DistinctRows> distinct_;
};

}  // namespace starbit

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/memory_budget.h"
#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/group_cache.h"
#include "compute/key_table.h"

namespace starbit {

struct AggregationSpec {
  struct Aggregate {
    AggregateKind kind;
    Type argument;
  };

  std::vector<Type> keys;  // With none, there is always exactly one group.
  std::vector<Aggregate> aggregates;
};

// Groups with unfinished aggregates, as plain columns.
struct PartialGroups {
  PartialGroups Take(RowSpan rows) const;

  Chunk keys;
  std::vector<Chunk> states;  // For each aggregate.
};

// Groups and the states of their aggregates. The const methods may run concurrently.
class GroupTable {
 public:
  GroupTable(const AggregationSpec& spec, MemoryBudget& budget);

  // Adds the rows of `keys`. Each aggregate takes its entry of `arguments`, or if that is null does
  // not see these rows.
  Status Add(const Chunk& keys, std::span<const Vector* const> arguments);

  PartialGroups Export() const;
  // Requires: `partial` comes from a table of the same spec.
  Status Merge(const PartialGroups& partial);

  // The keys and then the aggregates of `count` groups from `first`.
  StatusOr<Chunk> Finish(size_t first, size_t count) const;

  // Drops all groups, and keeps the room for as many.
  void Clear();

  size_t size() const { return has_keys_ ? keys_.size() : 1; }

 private:
  void GrowAccumulators();
  Status Charge();

  const bool has_keys_;
  KeyTable keys_;
  GroupCache cache_;
  std::vector<AccumulatorPtr> accumulators_;
  MemoryReservation memory_;
};

}  // namespace starbit

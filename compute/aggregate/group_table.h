#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/status.h"
#include "base/vector.h"
#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/group_cache.h"
#include "compute/key_table.h"

namespace starbit {

struct AggregationSpec {
  std::vector<Type> keys;  // With none, there is always exactly one group.
  std::vector<AggregateSpec> aggregates;
};

// What one aggregate takes from some rows.
struct AggregateInput {
  const Vector* first = nullptr;   // Null if the aggregate does not see these rows.
  const Vector* second = nullptr;  // Set if AggregateSpec::second is.
};

// Groups and the states of their aggregates. The const methods may run concurrently.
class GroupTable {
 public:
  // Unless it `combines`, only neighboring rows share a group, which saves the lookup where few
  // rows share a key. Such a table serves only for Export.
  explicit GroupTable(const AggregationSpec& spec, bool combines = true);

  // Adds the rows of `keys`, with one input for each aggregate.
  void Add(const Chunk& keys, std::span<const AggregateInput> inputs);

  // The partial groups: a row for each group, with its keys and then the columns of each state.
  // They are plain columns, so they can be split, spilled or sent like any rows.
  Chunk Export() const;
  // Requires: `partial` has the columns that a table of this spec exports.
  void Merge(const Chunk& partial);

  // The keys and then the aggregates of `count` groups from `first`.
  StatusOr<Chunk> Finish(size_t first, size_t count) const;

  // Drops all groups, and keeps the room for as many.
  void Clear();

  bool combines() const { return combines_; }
  size_t size() const { return size_; }
  // The keys that were looked up to find the groups.
  size_t lookups() const { return lookups_; }
  size_t bytes() const;

 private:
  // Writes the group of each row, and adds the new ones.
  void FindGroups(std::span<const Vector> keys, size_t rows, uint32_t* groups);
  void LookUp(std::span<const Vector> keys, uint32_t* groups);
  void Resize(size_t groups);

  const size_t key_count_;
  const bool combines_;
  size_t size_ = 0;
  size_t lookups_ = 0;
  KeyTable keys_;
  GroupCache cache_;
  std::vector<Chunk> uncombined_keys_;
  size_t uncombined_bytes_ = 0;
  std::vector<AccumulatorPtr> accumulators_;
  std::vector<size_t> state_widths_;  // In columns, for each accumulator.
};

}  // namespace starbit

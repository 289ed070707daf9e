#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/status.h"
#include "base/vector.h"
#include "compute/aggregate/group_cache.h"
#include "compute/aggregate/group_states.h"
#include "compute/hash/key_table.h"
#include "compute/vectors/vector_builder.h"

namespace starbit {

struct AggregationSpec {
  std::vector<Type> keys;  // With none, there is always exactly one group.
  std::vector<AggregateSpec> aggregates;
};

// Groups and the states of their aggregates. While one integer key only ascends, a change of key is
// a new group, and nothing is hashed. The const methods may run concurrently.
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
  // Requires: it combines.
  Chunk Export(RowSpan groups) const;
  // Requires: `partial` has the columns that a table of this spec exports.
  void Merge(const Chunk& partial);

  // The keys and then the aggregates of `count` groups from `first`.
  StatusOr<Chunk> Finish(size_t first, size_t count) const;

  // Requires: it combines. They may outlive the table.
  std::vector<Vector> Keys(size_t first, size_t count) const;

  // Writes the group of each row, and adds the new ones.
  void FindGroups(std::span<const Vector> keys, size_t rows, uint32_t* groups);

  // Requires: it is empty.
  Status Reserve(size_t groups, const Cancellation& cancellation) {
    return keys_.Reserve(groups, cancellation);
  }

  // Drops all groups, and keeps the room for as many.
  void Clear();

  bool combines() const { return combines_; }
  size_t size() const { return size_; }
  // The keys that were looked up to find the groups.
  size_t lookups() const { return lookups_; }
  size_t bytes() const;

 private:
  // Returns false, and changes nothing, unless the keys go on ascending.
  bool AppendAscending(const Vector& key, uint32_t* groups);
  void StartHashing();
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
  std::optional<VectorBuilder> ascending_keys_;  // In place of `keys_`, for as long as it can.
  GroupStates states_;
};

}  // namespace starbit

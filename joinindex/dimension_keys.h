#pragma once

#include <memory>
#include <vector>

#include "base/work_context.h"
#include "compute/kernels/bitset.h"
#include "index/key_lookup.h"
#include "index/key_set.h"
#include "joinindex/image_source.h"

namespace starbit {

// The slot of each row of one part, deleted or not.
struct PartSlots {
  uint32_t operator[](uint32_t row) const { return listed.empty() ? first + row : listed[row]; }

  uint32_t first = 0;
  std::vector<uint32_t> listed;  // Empty if they count up from `first`.
};

// The slots of a table's primary key, in one state of the table. Immutable.
struct DimensionKeys {
  // Patches them from `base` if that pays. Requires: `base` is null, or the last to be made of all
  // with its `lookup_id`.
  static StatusOr<DimensionKeys> Make(const Snapshot& snapshot, const Table& dimension,
                                      const DimensionKeys* base, const WorkContext& work);

  bool HasRow(uint32_t slot) const { return TestBit(occupied.data(), slot); }
  size_t bytes() const;

  std::shared_ptr<const KeyLookup> lookup;
  uint64_t lookup_id = 0;  // Random, and kept by a patch: under one id, a key has one slot.
  std::shared_ptr<const KeySet> all;
  std::vector<uint64_t> occupied;
  std::vector<std::shared_ptr<const PartSlots>> part_slots;  // By the part's position.
  ImageSource source;

  // For the next patch.
  std::vector<ColumnSchema> columns;
  std::shared_ptr<const IntSet> integers;  // The same as `all`, if the keys suit a bitset.
  uint64_t patched_rows = 0;               // Since the last fresh start.
};

}  // namespace starbit

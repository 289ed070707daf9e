#pragma once

// Counts rows per value of an index in one part, from its bitmaps, without reading a key or the
// dimension. A stale row counts under the value that it reaches now, and not under its bitmap's.
//
// The entries are those of the index, followed by those of the stale rows' own index, so a value
// may have two.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/work_context.h"
#include "index/row_set.h"
#include "joinindex/stale_rows.h"

namespace starbit {

// Thread-safe after Load.
class EntryCounter {
 public:
  static StatusOr<EntryCounter> Open(const Snapshot& snapshot, const Table& table, const Part& part,
                                     const Index& index, const WorkContext& work);

  // Each entry's value, which is NULL also for "no dimension row".
  const Vector& values() const { return values_; }
  bool IsUnmatched(uint32_t entry) const {
    return entry + 1 == indexed_entries_ || entry + 1 == values_.size();
  }

  // The entries that have a bitmap.
  std::span<const uint32_t> bitmap_entries() const { return bitmap_entries_; }
  // Whether any row is in no bitmap, or in the wrong one.
  bool HasLooseRows() const { return !all_.listed.empty() || stale_ != nullptr; }

  // The estimated time to count in this share of the part's morsels.
  double Nanos(double morsel_share) const;

  // Reads the short lists. Count requires it.
  Status Load(MemoryReservation& memory);

  // Adds the rows of `selected` to `counts`, by entry. Of the bitmaps it reads only those at the
  // positions `bitmaps` of bitmap_entries(). Overwrites `selected`.
  Status Count(MorselBits& selected, std::span<const uint32_t> bitmaps,
               std::span<int64_t> counts) const;

  // The live rows of each entry. These are the stored sizes, unless the part has deleted or stale
  // rows. Then they are corrected once, and kept with the index until either changes.
  StatusOr<Vector> LiveSizes(const Snapshot& snapshot, const WorkContext& work);

 private:
  struct LooseRow {
    uint32_t row;
    uint32_t entry;
  };

  EntryCounter(const Part& part, const Index& index) : part_(&part), index_(&index) {}

  Status CountCodes(MorselBits& selected, std::span<int64_t> counts) const;
  StatusOr<Vector> CountLiveRows(const Snapshot& snapshot, const WorkContext& work);

  const Part* part_;
  const Index* index_;
  std::shared_ptr<const IndexReader> reader_;
  std::shared_ptr<const StaleRows> stale_;  // Null if there are none.
  IndexMatch all_;
  std::vector<uint32_t> bitmap_entries_;
  Vector values_;
  Vector stored_sizes_;
  uint32_t indexed_entries_ = 0;
  std::vector<std::vector<LooseRow>> loose_;  // By morsel, the stale ones first.
};

}  // namespace starbit

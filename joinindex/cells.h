#pragma once

// An aggregate index gives each part *cells*: the groups of its rows by the index's keys, with the
// states of its measures. A write leaves them as they are, and a reader gets
//
//   stored cells - (deleted and stale rows, under their old keys)
//                + (live stale rows, under their keys now)
//
// which is cached until the part's deletions or a log change. Counts and exact sums always come out
// right. A floating-point sum that has lost a value does not, nor does an extreme that may have
// gone. A query that needs such a measure reads the part's rows, and asks for a rebuild. If the
// next one still finds none, it computes the cells anew in memory, since this process may be unable
// to write.

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "base/work_context.h"
#include "joinindex/cell_layout.h"
#include "storage/snapshot.h"

namespace starbit {

// The cells of one part's live rows, as one snapshot has them.
struct Cells {
  size_t bytes() const { return held_bytes; }

  Chunk rows;  // By CellLayout. An attribute is its value, or NULL.
  // For each attribute, a byte for each cell: whether it has no dimension row. Empty if all have.
  std::vector<std::vector<uint8_t>> unmatched;
  std::vector<bool> is_exact;  // Beside the layout's aggregates.
  size_t held_bytes = 0;
  std::unique_ptr<std::atomic<bool>> has_failed_a_query = std::make_unique<std::atomic<bool>>();
};

// One aggregate index of a table. Thread-safe.
class CellFinder {
 public:
  // Keeps the references.
  CellFinder(const Snapshot& snapshot, const Table& table, const AggregateIndex& index,
             const WorkContext& work);

  const CellLayout& layout() const { return layout_; }

  // Cells that are exact in these of the layout's aggregates, or null if the part's rows must be
  // read. With `only_looks`, that has no consequences. Requires: the part has cells.
  StatusOr<std::shared_ptr<const Cells>> Find(const Part& part, std::span<const size_t> needed,
                                              bool only_looks) const;

  // Whether the part's cells have failed a query, or with `looks_ahead` would fail one.
  StatusOr<bool> NeedsRebuild(const Part& part, bool looks_ahead) const;

 private:
  enum class Method : uint8_t { kCorrect, kRecompute };

  ObjectCache::Key KeyOf(const Part& part, Method method) const;
  uint64_t ChangesOf(const Part& part) const;
  // Null if that does not fit the memory limit.
  StatusOr<std::shared_ptr<const Cells>> Get(const Part& part, Method method) const;
  StatusOr<Cells> Make(const Part& part, Method method) const;

  const Snapshot& snapshot_;
  const Table& table_;
  const AggregateIndex& index_;
  const WorkContext& work_;
  const CellLayout layout_;
};

}  // namespace starbit

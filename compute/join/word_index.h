#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/work_context.h"
#include "compute/join/word_kernels.h"

namespace starbit {

// For some rows of a probe chunk, the run of slots in which their matches lie.
struct ProbeRuns {
  explicit ProbeRuns(size_t capacity)
      : memory(3 * capacity * sizeof(uint32_t)),
        rows(memory.as<uint32_t>()),
        begins(rows + capacity),
        ends(begins + capacity) {}

  Buffer memory;
  uint32_t* rows;
  uint32_t* begins;
  uint32_t* ends;
  size_t count = 0;
};

// The table of a hash join: finds the rows that have a given word. Immutable once built.
//
// Each word has a place in a bitset: the word itself if their range is dense enough, and otherwise
// some bits of its hash. A clear bit rejects a probe after one load from a small array. The rank of
// a set bit leads to a run of slots, which hold the rows in the order of their places. A run is
// implied where no two rows share a place, and so is a slot's row where the words came sorted.
class WordIndex {
 public:
  // No index takes more, even while it is built.
  static constexpr size_t kMaxBytesPerRow = 56;

  // Indexes the rows of `words`, but not those with kNoWord. The others are below `range`. Unless
  // `needs_rows`, it tells only whether a word is present, and the rows that it gives mean nothing.
  // Requires: there is a row.
  static StatusOr<WordIndex> Build(std::span<const uint64_t> words, uint64_t range, bool needs_rows,
                                   const WorkContext& work, MemoryReservation& memory);

  // About the number of distinct words.
  size_t runs() const { return runs_; }
  // No word has more rows.
  uint32_t max_rows_per_word() const { return max_rows_per_word_; }

  // Lists in `hits` the positions of the words that are present, and in `rows` the row of each.
  // Returns their count. Requires: max_rows_per_word() is 1.
  size_t FindRows(std::span<const uint64_t> words, uint32_t* hits, uint32_t* rows) const;

  // Lists in `hits` the positions of the words that may be present, and returns their count. The
  // slots of each are from its `begins` to before its `ends`. Requires: max_rows_per_word() > 1.
  size_t FindRuns(std::span<const uint64_t> words, uint32_t* hits, uint32_t* begins,
                  uint32_t* ends) const;

  // Takes pairs of a position in `words` and a slot. Moves those whose slot has that word to the
  // front, puts the slot's row in its stead, and returns their count.
  size_t ResolveSlots(const uint64_t* words, uint32_t* positions, uint32_t* slots,
                      size_t count) const;

  // The first slot of each run, and the end of the last. Requires: max_rows_per_word() > 1.
  std::span<const uint32_t> run_starts() const { return {run_starts_.as<uint32_t>(), runs_ + 1}; }
  // The row of each slot, in `scratch` if need be. Empty if each slot's number is its row.
  // Requires: max_rows_per_word() > 1.
  std::span<const uint32_t> RowsOfSlots(Buffer& scratch) const;

 private:
  class Builder;

  struct [[gnu::packed]] HashedSlot {
    // kNoRow unless it has that word.
    uint32_t RowIf(uint64_t wanted) const { return row | -uint32_t{word != wanted}; }

    uint64_t word;
    uint32_t row;
  };

  // Whether all slots of a run have the word that led to it.
  bool is_direct() const { return placement_.shift == 0; }
  size_t FindPlaces(std::span<const uint64_t> words, uint32_t* hits, uint32_t* ranks) const;

  WordPlacement placement_{};
  uint32_t max_rows_per_word_ = 1;
  size_t runs_ = 0;
  Buffer bitset_;      // Of RankedBits.
  Buffer run_starts_;  // By rank, and the end of the last. Empty if every run has one slot.
  Buffer slots_;  // Of HashedSlot, or of rows if direct. Empty if each slot's number is its row.
};

// Moves the pairs whose row is not kNoRow to the front, and returns their count.
size_t DropMissingPairs(uint32_t* positions, uint32_t* rows, size_t count);

}  // namespace starbit

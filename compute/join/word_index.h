#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/work_context.h"
#include "compute/join/word_kernels.h"

namespace starbit {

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
  // `needs_rows`, a direct index tells only whether a word is present, and its slots mean nothing.
  // Requires: there is a row.
  static StatusOr<WordIndex> Build(std::span<const uint64_t> words, uint64_t range, bool needs_rows,
                                   const WorkContext& work, MemoryReservation& memory);

  // Whether all slots of a run have the word that led to it.
  bool is_direct() const { return placement_.shift == 0; }
  uint32_t longest_run() const { return longest_run_; }

  // Lists in `hits` the positions of the words that may be present, and in `runs` the run of each.
  // Returns their count. If longest_run() is 1, the number of a run is that of its slot.
  size_t Find(std::span<const uint64_t> words, uint32_t* hits, uint32_t* runs) const;

  // Run r has the slots from run_starts()[r] to before run_starts()[r + 1].
  // Requires: longest_run() > 1.
  const uint32_t* run_starts() const { return run_starts_.as<uint32_t>(); }

  // Takes pairs of a position in `words` and a slot. Moves those whose slot has that word to the
  // front, puts the slot's row in its stead, and returns their count.
  size_t ResolveSlots(const uint64_t* words, uint32_t* positions, uint32_t* slots,
                      size_t count) const;

 private:
  class Builder;

  struct [[gnu::packed]] HashedSlot {
    uint64_t word;
    uint32_t row;
  };

  WordPlacement placement_{};
  uint32_t longest_run_ = 1;
  Buffer bitset_;  // Of RankedBits.
  Buffer run_starts_;
  Buffer slots_;  // Of HashedSlot, or of rows if direct. Empty if each slot's number is its row.
};

// Moves the pairs whose row is not kNoRow to the front, and returns their count.
size_t DropMissingPairs(uint32_t* positions, uint32_t* rows, size_t count);

}  // namespace starbit

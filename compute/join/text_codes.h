#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "compute/join/word_index.h"

namespace starbit {

// Turns one text key of a join into an integer key, which packs into an exact word and is never
// compared again. Thread-safe.
//
// Each text of the build side has a small code, and another text has another code or -1. The code
// of a dictionary's entry is looked up when the first row reaches it, and is then kept by the
// dictionary's address. Entries of a dictionary need not be distinct.
class JoinTextCodes {
 public:
  // No more is taken for each build row, even while it is built.
  static constexpr size_t kMaxBytesPerRow = 2 * WordIndex::kMaxBytesPerRow + 32;

  // Sets `codes` to those of `texts`, the key of all build rows. Requires: there is a row.
  static StatusOr<std::unique_ptr<JoinTextCodes>> Build(const Vector& texts, bool nulls_match,
                                                        Vector& codes, const WorkContext& work,
                                                        MemoryReservation& memory);

  // The number of codes. Some may be of entries that no build row has.
  size_t size() const { return size_; }

  // A flat BIGINT vector, which is NULL where `texts` is, or -1 there unless NULLs match.
  Vector Encode(const Vector& texts) const;

 private:
  // What is known of one dictionary.
  struct Known {
    std::shared_ptr<const Vector> dictionary;
    size_t rows = 0;  // That have come with it.
    // A uint32_t for each entry: its code plus kFirstCode, or one of the states below that. Empty
    // until the rows repay it.
    Buffer entries;
  };
  static constexpr uint32_t kUnknown = 0;
  static constexpr uint32_t kAbsent = 1;
  static constexpr uint32_t kFirstCode = 2;

  explicit JoinTextCodes(const WorkContext& work)
      : budget_(work.memory), known_memory_(work.memory, "a join") {}

  Status Index(const WorkContext& work, MemoryReservation& memory);
  // Encode, for a vector that has `dictionary_`.
  Vector CodesOfOwnEntries(const Vector& texts) const;
  // Writes the first of `texts_` that equals each row, or kNoRow.
  void FindFirstEqual(const Vector& texts, uint32_t* found) const;
  // Writes each row's code plus kFirstCode, or kAbsent.
  void LookUp(const Vector& texts, uint32_t* states) const;
  void LookUpByEntry(const Vector& texts, uint32_t* entries, uint32_t* states) const;
  Buffer EntriesFor(const Vector& texts) const;

  const MemoryBudget& budget_;
  bool nulls_match_ = false;
  Vector texts_;  // Flat. Those of the build rows, or the entries of `dictionary_`.
  std::shared_ptr<const Vector> dictionary_;  // That of the build rows, unless they are few for it.
  size_t size_ = 0;
  WordIndex index_;
  Buffer codes_;  // Of `texts_`. Empty if they are distinct, and each one's number is its code.

  mutable std::mutex mutex_;
  mutable std::vector<Known> known_;  // The latest last.
  mutable MemoryReservation known_memory_;
};

}  // namespace starbit

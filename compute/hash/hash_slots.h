#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/cancellation.h"

namespace starbit {

// Numbers distinct 64-bit words from 0, in order of first appearance, by linear probing. The high
// bits of the words must be well mixed. The const methods may run concurrently.
class HashSlots {
 public:
  // Writes each word's number to `ids`. Lists in `added` the positions of the words that were new,
  // and returns their count.
  size_t Insert(std::span<const uint64_t> hashes, uint32_t* ids, uint32_t* added);

  // Writes each word's number to `ids`, or kNoRow.
  void Find(std::span<const uint64_t> hashes, uint32_t* ids) const;

  // Makes room for `count` words, so that no insert stops to move them all. Requires: it is empty.
  Status Reserve(size_t count, const Cancellation& cancellation);
  static size_t BytesFor(size_t count);

  // Forgets the words and keeps the memory.
  void Clear();

  size_t size() const { return size_; }
  size_t bytes() const { return slots_.capacity(); }

 private:
  struct [[gnu::packed]] Slot {
    uint64_t hash;
    uint32_t id;  // kNoRow if the slot is free.
  };

  size_t Probe(uint64_t hash) const;
  void Prefetch(std::span<const uint64_t> hashes, size_t position) const;
  void SetSlotCount(size_t count);
  void Grow();

  Buffer slots_;
  size_t mask_ = 0;
  size_t shift_ = 0;
  size_t size_ = 0;
  size_t size_limit_ = 0;
};

}  // namespace starbit

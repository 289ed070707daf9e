#include "compute/sort/radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <utility>

namespace starbit {
namespace {

constexpr size_t kInsertionWords = 24;
constexpr size_t kCachedWords = size_t{1} << 16;
constexpr int kMaxDigitBits = 11;
constexpr int kMaxLowFirstPasses = 3;

using Offsets = std::array<uint32_t, size_t{1} << kMaxDigitBits>;

// Orders the words by one digit, stably, and leaves the end of each digit's words in `ends`.
void Distribute(const uint64_t* from, size_t size, int shift, int bits, uint64_t* to,
                Offsets& ends) {
  const size_t mask = (size_t{1} << bits) - 1;
  std::fill_n(ends.begin(), mask + 1, 0);
  for (size_t i = 0; i < size; ++i) ++ends[from[i] >> shift & mask];
  uint32_t start = 0;
  for (size_t digit = 0; digit <= mask; ++digit) start += std::exchange(ends[digit], start);
  for (size_t i = 0; i < size; ++i) to[ends[from[i] >> shift & mask]++] = from[i];
}

// `to` may be `from`.
void InsertionSort(const uint64_t* from, size_t size, uint64_t* to) {
  for (size_t i = 0; i < size; ++i) {
    const uint64_t word = from[i];
    size_t at = i;
    for (; at > 0 && to[at - 1] > word; --at) to[at] = to[at - 1];
    to[at] = word;
  }
}

// Sorts the words of `from` into `result`, which is `from` or `spare`. Splits by the highest digit
// until a piece fits the cache and has few digits left, and sorts that from the lowest digit up.
void Sort(uint64_t* from, uint64_t* spare, uint64_t* result, size_t size, int low_bit,
          int high_bit) {
  if (size <= kInsertionWords) return InsertionSort(from, size, result);
  const int digit_bits = std::min(static_cast<int>(std::bit_width(size)), kMaxDigitBits);
  int passes = (high_bit - low_bit + digit_bits - 1) / digit_bits;
  Offsets ends;
  if (passes <= (size <= kCachedWords ? kMaxLowFirstPasses : 1)) {
    for (; passes > 0; --passes) {
      const int bits = (high_bit - low_bit) / passes;
      Distribute(from, size, low_bit, bits, spare, ends);
      std::swap(from, spare);
      low_bit += bits;
    }
    if (from != result) std::copy_n(from, size, result);
    return;
  }
  high_bit -= digit_bits;
  Distribute(from, size, high_bit, digit_bits, spare, ends);
  for (size_t digit = 0, start = 0; start < size; start = ends[digit++]) {
    Sort(spare + start, from + start, result + start, ends[digit] - start, low_bit, high_bit);
  }
}

}  // namespace

void RadixSort(std::span<uint64_t> words, uint64_t* scratch, int low_bit, int high_bit) {
  Sort(words.data(), scratch, words.data(), words.size(), low_bit, high_bit);
}

}  // namespace starbit

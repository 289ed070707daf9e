#pragma once

// The loops of key_words.h and word_index.h, built for each instruction set.

#include <cstddef>
#include <cstdint>

namespace starbit {

// Stands for a key that matches nothing. Every other word is below 2^63.
inline constexpr uint64_t kNoWord = ~uint64_t{0};

// One column's digit in a word: value - min if that is below `values`.
struct WordDigit {
  uint64_t min;
  uint64_t values;
  uint64_t of_null;  // May be kNoWord.
  uint64_t radix;
};

// words[i] = words[i] * radix + digit, or kNoWord if either is missing. `nulls` may be null.
void AppendWordDigits(const WordDigit& digit, const int64_t* values, const uint8_t* nulls,
                      size_t count, uint64_t* words);

// 32 bits of a bitset, and the number of set bits before them.
struct RankedBits {
  uint32_t bits;
  uint32_t rank;
};

// Where the bit of a word lies: at its hash shifted right, or, if `shift` is 0, at the word itself
// but at most at `last`.
struct WordPlacement {
  int shift;
  uint64_t last;
};
void PlaceWords(WordPlacement placement, const uint64_t* words, size_t count, uint64_t* places);

// Numbers the set bits from `first_rank`, and returns the next number.
uint32_t RankBits(RankedBits* bitset, size_t size, uint32_t first_rank);

// For each i whose place has a set bit, appends i to `hits` and the bit's number to `ranks`.
// Returns their count.
size_t FindRanks(const RankedBits* bitset, const uint64_t* places, size_t count, uint32_t* hits,
                 uint32_t* ranks);

}  // namespace starbit

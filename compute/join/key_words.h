#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "compute/join/word_kernels.h"

namespace starbit {

// One key column over all rows that a join holds.
struct BuildKey {
  Vector values;  // Flat.
  bool nulls_match = false;
};

// The least and greatest value of an integer key. Empty, with min > max, if all are NULL.
using KeyBounds = std::optional<IntegerBounds>;

// Turns the keys of a row into one word, so that rows that match have equal words.
//
// Integer keys whose ranges multiply to less than 2^63 become the digits of the word. That is
// exact, and keeps their order. All other keys are hashed. Thread-safe.
class KeyWords {
 public:
  static StatusOr<KeyWords> For(std::span<const BuildKey> keys, const WorkContext& work);

  // Whether rows with equal words, other than kNoWord, always match.
  bool is_exact() const { return !digits_.empty(); }
  // Every word is below this, or is kNoWord.
  uint64_t range() const { return range_; }
  // Nullopt unless the key is held as an integer.
  const KeyBounds& bounds(size_t key) const { return bounds_[key]; }

  // Writes the words of `count` rows from `first`. The vectors are flat if is_exact().
  void Encode(std::span<const Vector> keys, size_t first, size_t count, uint64_t* words) const;

 private:
  void ChooseDigits(std::span<const BuildKey> keys);

  std::vector<KeyBounds> bounds_;
  std::vector<bool> nulls_match_;
  std::vector<WordDigit> digits_;
  uint64_t range_ = uint64_t{1} << 63;
};

}  // namespace starbit

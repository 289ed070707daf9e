#pragma once

#include <cstdint>
#include <memory>

#include "base/vector.h"

namespace starbit {

// Writes each row's distance from `base`, or `count` if the row is NULL or that is not below
// `count`. Requires: `key` holds flat or narrow integers.
void CodeIntegers(const Vector& key, int64_t base, uint32_t count, uint32_t* codes);

// Gives the rows of one key column small codes without looking at strings: a dictionary's own
// codes, or the offsets of integers within a narrow range. Rows with equal codes have equal keys.
class KeyCoder {
 public:
  enum class Fit : uint8_t {
    kSame,     // The codes mean what they did.
    kChanged,  // Earlier codes are void.
    kNone,     // The vector has no small codes. The coder is unchanged.
  };

  // Prepares to code `key`.
  Fit Adapt(const Vector& key);

  // All codes are below this.
  uint64_t code_count() const { return dictionary_ != nullptr ? dictionary_->size() : span_ + 1; }

  // Sets combined[row] to combined[row] * code_count() + the row's code, or if `first` to the code
  // alone. Word is uint32_t or uint64_t. Requires: `key` was the last to be adapted to.
  template <typename Word>
  void Combine(const Vector& key, bool first, Word* combined) const;

 private:
  bool Covers(const Vector& key) const;
  Fit Widen(const Vector& key);

  // Held so that no other dictionary can take its address.
  std::shared_ptr<const Vector> dictionary_;

  // Without a dictionary, the `span_` integers from `base_` have codes, and NULL has `span_`.
  uint64_t base_ = 0;
  uint64_t span_ = 0;  // A power of two, or 0 before the first integers.
  int64_t min_ = 0;    // Of the values that the span was chosen for.
  int64_t max_ = 0;
};

}  // namespace starbit

#pragma once

// Turns values into dictionary vectors. These dictionaries hold each value once, and one NULL
// entry, used or not, which their traits name. They keep -0 apart from 0, so that the values read
// back unchanged.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "compute/hash/key_table.h"
#include "compute/vectors/vector_builder.h"

namespace starbit {

// An integer that orders as the double does, but with -0 just before 0. All NaNs give one value.
inline int64_t OrderedBits(double value) {
  const auto bits =
      std::bit_cast<int64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value);
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

inline double FromOrderedBits(int64_t bits) {
  return std::bit_cast<double>(bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits);
}

// Text whose distinct values are long and take over this much gets no dictionary in a part, as a
// dictionary is read and held whole.
inline constexpr size_t kMaxLongTextDictionaryBytes = size_t{8} << 20;
inline constexpr size_t kLongTextBytes = 256;

// A dictionary that takes more and more values. NULL has the code 0, and no code ever changes.
class GrowingDictionary {
 public:
  static constexpr uint32_t kNullCode = 0;

  explicit GrowingDictionary(Type type);

  // Makes room for about so many values. Requires: none has been added.
  Status Reserve(size_t values, const Cancellation& cancellation);
  // About what that takes, if a value takes `value_bytes` in a flat vector.
  static size_t BytesFor(size_t values, size_t value_bytes);

  // Writes the code of each row of `values`, flat or not.
  Status Add(const Vector& values, uint32_t* codes, const Cancellation& cancellation);

  // The entries so far, which later additions leave alone. Work on a dictionary is kept by its
  // address, so that stays the same until there is a new value.
  const std::shared_ptr<const Vector>& Entries();

  size_t size() const { return table_.size(); }
  size_t bytes() const { return table_.bytes() + doubles_.bytes(); }

 private:
  void AddNull();

  Type type_;
  KeyTable table_;
  VectorBuilder doubles_;  // The entries, if the table holds their bits.
  std::shared_ptr<const Vector> entries_;
};

// The rows of all `pieces`, flat or not, as one dictionary vector.
StatusOr<Vector> Intern(Type type, std::span<const Vector> pieces,
                        const Cancellation& cancellation);

// Likewise, but gives up early unless the average value comes at least twice, or if long texts fill
// too large a dictionary.
StatusOr<std::optional<Vector>> InternIfRepetitive(Type type, std::span<const Vector> pieces,
                                                   const Cancellation& cancellation);

// Puts `codes`, none of them that of NULL, in the order of their entries.
Status SortCodes(const Vector& dictionary, std::vector<uint32_t>& codes, const WorkContext& work);

// The same rows with a dictionary that ascends, holds only the values in use, and ends with NULL.
// Requires: the dictionary of `interned` is as described above.
StatusOr<Vector> SortDictionary(const Vector& interned, const WorkContext& work);

// Notes the traits and bounds of `entries`, which are like those of SortDictionary.
std::shared_ptr<const Vector> AsDictionary(Vector entries);

}  // namespace starbit

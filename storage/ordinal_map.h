#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/bytes.h"
#include "base/vector.h"
#include "base/work_context.h"
#include "compute/hash/int_set.h"
#include "compute/hash/value_set.h"

namespace starbit {

// Nearly every column of a part is stored as integers, its ordinals, that order as its values do.
// So one packing and one set of filter kernels serve all types. This maps between the two.
class OrdinalMap {
 public:
  // The numbers are stored in database files.
  enum class Kind : uint8_t {
    kInteger,     // The stored form itself.
    kScaled,      // A FLOAT or DOUBLE times a power of ten, where that is exact.
    kFloatBits,   // The bits of a FLOAT or DOUBLE, arranged to order as it does.
    kDictionary,  // A position in a sorted dictionary.
  };
  struct Encoding;

  // Nullopt for strings that hardly repeat, and for integers that need over 64 bits.
  static StatusOr<std::optional<Encoding>> Encode(const Vector& values, const WorkContext& work);

  // By a map that suits any values of their type, for a column that is not at hand as a whole.
  // Nullopt for strings and 128-bit integers.
  static std::optional<Encoding> EncodePiece(const Vector& values);
  // `dictionary` ascends, and ends with NULL.
  static OrdinalMap ForDictionary(std::shared_ptr<const Vector> dictionary);

  static OrdinalMap Read(Type type, ByteReader& in);
  void Write(ByteWriter& out) const;

  Kind kind() const { return kind_; }
  const std::shared_ptr<const Vector>& dictionary() const { return dictionary_; }

  Value ValueOf(int64_t ordinal) const;

  // The values of a BIGINT vector of ordinals. Requires: there is no dictionary.
  Vector Decode(const Vector& ordinals) const;

  // The ordinals within `bounds` whose values are in `values`.
  IntSet Translate(const ValueSet& values, IntRange bounds) const;

 private:
  OrdinalMap(Type type, Kind kind, int exponent = 0)
      : type_(type), kind_(kind), exponent_(exponent) {}

  static Encoding EncodeDoubles(const Vector& values);
  double DoubleOf(int64_t ordinal) const;
  Int128 FirstOrdinalAfter(const Cut& cut, IntRange bounds) const;

  Type type_;
  Kind kind_;
  int exponent_;
  std::shared_ptr<const Vector> dictionary_;
};

struct OrdinalMap::Encoding {
  OrdinalMap map;
  Vector ordinals;  // Flat and kInt64, with the NULLs of the values.
};

}  // namespace starbit

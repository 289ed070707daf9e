#pragma once

#include <cstdint>
#include <string>

#include "starbit/export.h"

namespace starbit {

__extension__ using Int128 = __int128;

// The numbers are stored in database files and never change.
enum class TypeId : uint8_t {
  kNull = 0,  // A bare NULL in a statement. No table or result has a column of this type.
  kBoolean = 1,
  kTinyInt = 2,
  kSmallInt = 3,
  kInteger = 4,
  kBigInt = 5,
  kUTinyInt = 6,
  kUSmallInt = 7,
  kUInteger = 8,
  kUBigInt = 9,
  kFloat = 10,
  kDouble = 11,
  kDecimal = 12,
  kDate = 13,
  kTimestamp = 14,
  kVarchar = 15,
  kInterval = 16,  // Only within a statement. No table has it, and a result shows it as text.
};

// How the values of a type are held in memory.
enum class Representation : uint8_t {
  // BOOLEAN as 0 or 1, integers but UBIGINT, DECIMAL of up to 18 digits times 10^scale, DATE in
  // days and TIMESTAMP in microseconds since 1970-01-01.
  kInt64,
  kInt128,  // UBIGINT, and DECIMAL of over 18 digits times 10^scale.
  kDouble,  // DOUBLE and FLOAT.
  kString,  // VARCHAR, as std::string_view.
};

// A SQL type. A plain value.
struct Type {
  static constexpr int kMaxInt64Precision = 18;
  static constexpr int kMaxPrecision = 38;

  constexpr Type() = default;
  constexpr Type(TypeId type_id) : id(type_id) {}  // NOLINT(google-explicit-constructor)

  // Requires: 1 <= precision <= 38 and 0 <= scale <= precision.
  static constexpr Type Decimal(int precision, int scale) {
    Type type(TypeId::kDecimal);
    type.precision = static_cast<uint8_t>(precision);
    type.scale = static_cast<uint8_t>(scale);
    return type;
  }

  constexpr bool is_integer() const { return id >= TypeId::kTinyInt && id <= TypeId::kUBigInt; }
  constexpr bool is_floating() const { return id == TypeId::kFloat || id == TypeId::kDouble; }
  constexpr bool is_numeric() const { return id >= TypeId::kTinyInt && id <= TypeId::kDecimal; }

  constexpr Representation representation() const {
    if (id == TypeId::kVarchar) return Representation::kString;
    if (is_floating()) return Representation::kDouble;
    const bool wide =
        id == TypeId::kUBigInt || id == TypeId::kInterval || precision > kMaxInt64Precision;
    return wide ? Representation::kInt128 : Representation::kInt64;
  }

  // The SQL spelling, such as "DECIMAL(10,2)".
  STARBIT_EXPORT std::string ToString() const;

  friend constexpr bool operator==(Type, Type) = default;

  TypeId id = TypeId::kNull;
  uint8_t precision = 0;  // DECIMAL only.
  uint8_t scale = 0;      // DECIMAL only.
};

// The name and type of a column of a result or a batch.
struct Field {
  std::string name;
  Type type;
};

}  // namespace starbit

#pragma once

#include <array>
#include <cstddef>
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
  kInterval = 16,  // A result shows a computed one as text, unless `intervals_as_text` is off.
  kTime = 17,
  kTimestampTz = 18,
  kUuid = 19,
  kBlob = 20,
  kJson = 21,
};

// How the values of a type are held in memory.
enum class Representation : uint8_t {
  // BOOLEAN as 0 or 1, integers but UBIGINT, DECIMAL of up to 18 digits times 10^scale, DATE in
  // days and TIMESTAMP in microseconds since 1970-01-01, TIMESTAMPTZ likewise in UTC, and TIME in
  // microseconds since midnight.
  kInt64,
  // UBIGINT, and DECIMAL of over 18 digits times 10^scale. UUID as its big-endian number with the
  // top bit flipped. INTERVAL as 64 bits of its whole length in microseconds, with months of 30
  // days, and then 32 bits each of the months and the days that this includes.
  kInt128,
  kDouble,  // DOUBLE and FLOAT.
  kString,  // VARCHAR, JSON and BLOB, as std::string_view.
};

enum class TypeFamily : uint8_t {
  kNull,
  kBoolean,
  kInteger,
  kFloating,
  kDecimal,
  kTime,
  kText,
  kInterval,
  kBytes,
};

// What all types of one TypeId have in common.
struct TypeTraits {
  const char* name;
  TypeFamily family;
  Representation representation;  // A DECIMAL's also depends on its precision.
  uint8_t bits = 0;               // Of an integer.
  bool is_unsigned = false;
  bool is_stored = true;  // Whether a table's column can have it.
};

// By TypeId. To add a type, start here.
inline constexpr auto kTypeTraits = [] {
  using enum TypeFamily;
  using enum Representation;
  return std::to_array<TypeTraits>({
      {.name = "NULL", .family = kNull, .representation = kInt64, .is_stored = false},
      {"BOOLEAN", kBoolean, kInt64, 1, true},
      {"TINYINT", kInteger, kInt64, 8},
      {"SMALLINT", kInteger, kInt64, 16},
      {"INTEGER", kInteger, kInt64, 32},
      {"BIGINT", kInteger, kInt64, 64},
      {"UTINYINT", kInteger, kInt64, 8, true},
      {"USMALLINT", kInteger, kInt64, 16, true},
      {"UINTEGER", kInteger, kInt64, 32, true},
      {"UBIGINT", kInteger, kInt128, 64, true},
      {"FLOAT", kFloating, kDouble},
      {"DOUBLE", kFloating, kDouble},
      {"DECIMAL", kDecimal, kInt64},
      {"DATE", kTime, kInt64},
      {"TIMESTAMP", kTime, kInt64},
      {"VARCHAR", kText, kString},
      {"INTERVAL", kInterval, kInt128},
      {"TIME", kTime, kInt64},
      {"TIMESTAMP WITH TIME ZONE", kTime, kInt64},
      {"UUID", kBytes, kInt128},
      {"BLOB", kBytes, kString},
      {"JSON", kText, kString},
  });
}();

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

  // Those of NULL for an id that is no TypeId.
  constexpr const TypeTraits& traits() const {
    return kTypeTraits[static_cast<size_t>(id) < kTypeTraits.size() ? static_cast<size_t>(id) : 0];
  }

  constexpr bool is_integer() const { return traits().family == TypeFamily::kInteger; }
  constexpr bool is_floating() const { return traits().family == TypeFamily::kFloating; }
  constexpr bool is_numeric() const {
    return is_integer() || is_floating() || id == TypeId::kDecimal;
  }
  // Whether its values are held as bytes of any length.
  constexpr bool is_string() const { return traits().representation == Representation::kString; }

  constexpr Representation representation() const {
    return precision > kMaxInt64Precision ? Representation::kInt128 : traits().representation;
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

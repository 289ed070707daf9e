#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/types.h"

namespace starbit {

// One typed value, or a typed NULL. For constants and bounds; rows travel in vectors.
class Value {
 public:
  Value() = default;

  static Value Null(Type type) { return {type, true}; }
  static Value Boolean(bool value) { return Of(TypeId::kBoolean, value); }
  static Value BigInt(int64_t value) { return Of(TypeId::kBigInt, value); }
  static Value Varchar(std::string_view value) { return Of(TypeId::kVarchar, value); }

  // A value from its stored form. Requires: T suits the type's representation.
  template <typename T>
  static Value Of(Type type, const T& stored) {
    Value value(type, false);
    if constexpr (std::is_integral_v<T>) {
      value.integer_ = stored;  // NOLINT(bugprone-signed-char-misuse)
    } else if constexpr (std::is_floating_point_v<T>) {
      value.real_ = stored;
    } else {
      value.text_ = stored;
    }
    return value;
  }

  Type type() const { return type_; }
  bool is_null() const { return is_null_; }

  // The stored form: int64_t, Int128, double or std::string_view. Zero or empty for NULL.
  template <typename T>
  T As() const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(integer_);
    } else if constexpr (std::is_floating_point_v<T>) {
      return real_;
    } else {
      return text_;
    }
  }

  // Same type and same bits: for comparing expressions, not SQL values.
  friend bool operator==(const Value& a, const Value& b);

 private:
  Value(Type type, bool is_null) : type_(type), is_null_(is_null) {}

  Int128 integer_ = 0;
  double real_ = 0;
  Type type_;
  bool is_null_ = true;
  std::string text_;
};

// SQL's order as -1, 0 or 1, with NULL last. Requires: the types are key-compatible.
int CompareValues(const Value& a, const Value& b);

}  // namespace starbit

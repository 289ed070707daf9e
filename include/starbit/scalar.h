#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "starbit/type.h"

namespace starbit {

// One value, for a parameter, a filter or a default. A plain value that owns its text. It is
// checked where it is used: text must be UTF-8, and a date or decimal must be in its type's range.
class Scalar {
 public:
  using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

  // NOLINTBEGIN(google-explicit-constructor): so that a list can be written as {7, "Oslo"}.
  Scalar() = default;  // NULL
  Scalar(std::nullptr_t) {}
  Scalar(std::nullopt_t) {}
  template <std::same_as<bool> T>
  Scalar(T value) : Scalar(TypeId::kBoolean, value) {}
  template <std::integral T>
  requires(sizeof(T) <= 8 && !std::same_as<T, bool> && !std::same_as<T, char>) Scalar(T value)
      : Scalar(Int128{value} > INT64_MAX ? TypeId::kUBigInt : TypeId::kBigInt, value) {}
  template <std::floating_point T>
  Scalar(T value) : type_(TypeId::kDouble), real_(value) {}
  Scalar(std::string text) : type_(TypeId::kVarchar), text_(std::move(text)) {}
  Scalar(std::string_view text) : Scalar(std::string(text)) {}
  Scalar(const char* text) : Scalar(text == nullptr ? Scalar() : Scalar(std::string(text))) {}
  Scalar(std::chrono::sys_days date) : Scalar(TypeId::kDate, date.time_since_epoch().count()) {}
  Scalar(Timestamp time) : Scalar(TypeId::kTimestamp, time.time_since_epoch().count()) {}
  template <typename T>
  Scalar(const std::optional<T>& value) : Scalar(value ? Scalar(*value) : Scalar()) {}
  // NOLINTEND(google-explicit-constructor)

  // The DECIMAL digits / 10^scale, so Decimal(1995, 2) is 19.95.
  static Scalar Decimal(Int128 digits, uint8_t scale) {
    return {Type::Decimal(Type::kMaxPrecision, scale), digits};
  }

  static Scalar Time(std::chrono::microseconds since_midnight) {
    return {TypeId::kTime, since_midnight.count()};
  }
  // A TIMESTAMPTZ. As a parameter, it is a TIMESTAMP in UTC until the connection sets a TimeZone.
  static Scalar Instant(Timestamp time) {
    return {TypeId::kTimestampTz, time.time_since_epoch().count()};
  }
  static Scalar Interval(int32_t months, int32_t days, std::chrono::microseconds rest) {
    return {TypeId::kInterval, Int128{rest.count()} << 64 |
                                   Int128{static_cast<uint32_t>(months)} << 32 |
                                   static_cast<uint32_t>(days)};
  }
  static Scalar Uuid(const std::array<uint8_t, 16>& bytes) {
    Int128 number = 0;
    for (const uint8_t byte : bytes) number = number << 8 | byte;
    return {TypeId::kUuid, number};
  }
  static Scalar Blob(std::string bytes) { return WithText(TypeId::kBlob, std::move(bytes)); }
  static Scalar Json(std::string text) { return WithText(TypeId::kJson, std::move(text)); }

  bool is_null() const { return type_.id == TypeId::kNull; }

 private:
  friend struct ApiAccess;
  Scalar(Type type, Int128 stored) : type_(type), integer_(stored) {}
  static Scalar WithText(Type type, std::string text) {
    Scalar scalar(std::move(text));
    scalar.type_ = type;
    return scalar;
  }

  Type type_;
  Int128 integer_ = 0;
  double real_ = 0;
  std::string text_;
};

}  // namespace starbit

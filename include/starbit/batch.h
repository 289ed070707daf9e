#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/arrow_abi.h"
#include "starbit/export.h"
#include "starbit/scalar.h"
#include "starbit/type.h"

namespace starbit {

class Vector;

// One column of a batch. Thread-safe. It and all that it returns by view are valid while a copy of
// the batch lives.
class STARBIT_EXPORT Column {
 public:
  Type type() const;
  size_t size() const;

  // Requires: row < size().
  bool IsNull(size_t row) const;

  // One value, converted. InvalidArgument: it is NULL, or of a type that is no number. OutOfRange:
  // there is no such row, or the value has a fraction or is too large for an int64_t.
  absl::StatusOr<int64_t> AsInt64(size_t row) const;
  absl::StatusOr<double> AsDouble(size_t row) const;       // The nearest.
  absl::StatusOr<std::string> AsString(size_t row) const;  // Of any type. A BLOB gives its bytes.
  // For use as a parameter. It may be NULL.
  absl::StatusOr<Scalar> AsScalar(size_t row) const;

  // All values, unconverted, from the accessor that type().representation() names. The other three
  // are empty, so int64s() is for a SUM of integers, which is a DECIMAL(38,0).
  // The value of a NULL row is unspecified.
  std::span<const int64_t> int64s() const;
  std::span<const Int128> int128s() const;
  std::span<const double> doubles() const;
  std::span<const std::string_view> strings() const;

  // The value as CAST(... AS VARCHAR) writes it, or "NULL". Requires: row < size().
  std::string ToString(size_t row) const;

 private:
  friend class Batch;
  explicit Column(const Vector* vector) : vector_(vector) {}

  const Vector* vector_;
};

// A named array of the caller's, as an argument of Batch::Make. It views its arguments.
class ColumnData {
 public:
  // The element type gives the SQL type. It may be bool, an integer, float, double, std::string,
  // std::string_view, std::chrono::sys_days or Scalar::Timestamp. `nulls` is empty, or has a byte
  // for each row that is not 0 where the row is NULL.
  template <std::ranges::contiguous_range Values>
  ColumnData(std::string_view name, const Values& values, std::span<const uint8_t> nulls = {})
      : name_(name),
        type_(TypeOf<std::ranges::range_value_t<Values>>()),
        values_(std::ranges::data(values)),
        value_bytes_(sizeof(std::ranges::range_value_t<Values>)),
        owns_strings_(std::is_same_v<std::ranges::range_value_t<Values>, std::string>),
        size_(std::ranges::size(values)),
        nulls_(nulls) {}

  // A DECIMAL column of `type`, from its values times 10^scale.
  static ColumnData Decimal(std::string_view name, Type type, std::span<const int64_t> digits,
                            std::span<const uint8_t> nulls = {}) {
    return ColumnData(name, digits, nulls).AsDecimal(type);
  }
  static ColumnData Decimal(std::string_view name, Type type, std::span<const Int128> digits,
                            std::span<const uint8_t> nulls = {}) {
    return ColumnData(name, digits, nulls).AsDecimal(type);
  }
  // A BLOB column. Values of TIME, INTERVAL, UUID and JSON columns are appended as text, and those
  // of a TIMESTAMPTZ column as timestamps in UTC.
  static ColumnData Blob(std::string_view name, std::span<const std::string_view> values,
                         std::span<const uint8_t> nulls = {}) {
    ColumnData column(name, values, nulls);
    column.type_ = TypeId::kBlob;
    return column;
  }

 private:
  friend struct ApiAccess;

  template <typename T, typename... Candidates>
  static constexpr bool kIsOneOf = (std::is_same_v<T, Candidates> || ...);

  template <typename T>
  static constexpr Type TypeOf() {
    using enum TypeId;
    if constexpr (kIsOneOf<T, std::string, std::string_view>) {
      return kVarchar;
    } else if constexpr (kIsOneOf<T, std::chrono::sys_days, Scalar::Timestamp>) {
      return kIsOneOf<T, std::chrono::sys_days> ? kDate : kTimestamp;
    } else if constexpr (kIsOneOf<T, float, double>) {
      return kIsOneOf<T, float> ? kFloat : kDouble;
    } else if constexpr (kIsOneOf<T, bool, Int128>) {
      return kIsOneOf<T, bool> ? kBoolean : Type::Decimal(Type::kMaxPrecision, 0);
    } else {
      static_assert(std::is_integral_v<T> && sizeof(T) <= 8 && !kIsOneOf<T, char>,
                    "no SQL type holds values of this C++ type");
      constexpr bool kSigned = std::is_signed_v<T>;
      if (sizeof(T) == 1) return kSigned ? kTinyInt : kUTinyInt;
      if (sizeof(T) == 2) return kSigned ? kSmallInt : kUSmallInt;
      if (sizeof(T) == 4) return kSigned ? kInteger : kUInteger;
      return kSigned ? kBigInt : kUBigInt;
    }
  }

  ColumnData AsDecimal(Type type) {
    type_ = Type::Decimal(type.precision, type.scale);
    return *this;
  }

  std::string_view name_;
  Type type_;
  const void* values_;
  size_t value_bytes_;
  bool owns_strings_;
  size_t size_;
  std::span<const uint8_t> nulls_;
};

// Some rows, column by column. Immutable, thread-safe and cheap to copy. It may outlive its result,
// connection and database.
class STARBIT_EXPORT Batch {
 public:
  // Copies `columns`. InvalidArgument: there are none, their lengths differ, or text is not UTF-8.
  // OutOfRange: a date, timestamp or decimal is outside its type.
  static absl::StatusOr<Batch> Make(const std::vector<ColumnData>& columns);
  // Copies all rows of `stream`, and releases it whatever the outcome.
  static absl::StatusOr<std::vector<Batch>> FromArrow(ArrowArrayStream* stream);

  const std::vector<Field>& fields() const;
  size_t row_count() const;
  size_t column_count() const;

  // Requires: position < column_count().
  Column column(size_t position) const;

 private:
  friend struct ApiAccess;
  struct Contents;
  explicit Batch(std::shared_ptr<const Contents> contents);

  std::shared_ptr<const Contents> contents_;
};

// Fills `out` with the schema that a result with these fields has as an Arrow stream.
STARBIT_EXPORT absl::Status ToArrowSchema(std::span<const Field> fields, ArrowSchema* out);

}  // namespace starbit

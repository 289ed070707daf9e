// Checks the values that a caller passes in, and copies them into the engine's forms.

#include <algorithm>
#include <array>

#include "api/api_access.h"
#include "base/string_arena.h"
#include "compute/text/json.h"
#include "compute/text/text.h"
#include "compute/values/exact_math.h"
#include "compute/values/interval.h"
#include "formats/arrow/import_column.h"

namespace starbit {
namespace {

Status CheckDecimalType(Type type) {
  if (type.precision >= 1 && type.precision <= Type::kMaxPrecision &&
      type.scale <= type.precision) {
    return OkStatus();
  }
  return InvalidArgument(type.ToString(), " is not a type");
}

// With no more digits than it needs, like a literal, so that products have room.
Type NarrowestDecimal(Int128 digits, int scale) {
  int precision = std::max(scale, 1);
  while (Magnitude(digits) >= static_cast<UInt128>(PowerOfTen(precision))) ++precision;
  return Type::Decimal(precision, scale);
}

ArrowLayout LayoutOfArray(Type type, size_t value_bytes) {
  using enum ArrowLayout;
  if (type.is_floating()) return value_bytes == 4 ? kFloat : kDouble;
  const bool is_unsigned = type.traits().is_unsigned;
  if (value_bytes == 1) return is_unsigned ? kUInt8 : kInt8;
  if (value_bytes == 2) return is_unsigned ? kUInt16 : kInt16;
  if (value_bytes == 4) return is_unsigned ? kUInt32 : kInt32;
  if (value_bytes == 8) return is_unsigned ? kUInt64 : kInt64;
  return kInt128;
}

template <typename String>
StatusOr<Vector> CopyStrings(Type type, const void* data, size_t size,
                             std::span<const uint8_t> nulls) {
  Vector result(type, size);
  const auto arena = std::make_shared<StringArena>();
  result.Retain(arena);
  for (size_t row = 0; row < size; ++row) {
    std::string_view text = static_cast<const String*>(data)[row];
    if (!nulls.empty() && nulls[row] != 0) {
      result.mutable_nulls()[row] = 1;
      text = {};
    }
    if (type.id != TypeId::kBlob && !IsValidUtf8(text))
      return InvalidArgument("row ", row, " is not valid UTF-8");
    result.mutable_data<std::string_view>()[row] = arena->Copy(text);
  }
  return result;
}

// A C array is an Arrow array, but for the form of its NULLs.
StatusOr<Vector> CopyNumbers(const ArrowType& type, const void* data, size_t size,
                             std::span<const uint8_t> nulls) {
  std::vector<uint8_t> valid((nulls.size() + 7) / 8);
  for (size_t row = 0; row < nulls.size(); ++row) valid[row / 8] |= (nulls[row] == 0) << (row % 8);
  std::array<const void*, 2> buffers = {valid.data(), data};
  const ArrowArray array = {.length = static_cast<int64_t>(size),
                            .null_count = nulls.empty() ? 0 : -1,
                            .n_buffers = buffers.size(),
                            .buffers = buffers.data()};
  STARBIT_ASSIGN_OR_RETURN(const ColumnImporter importer, ColumnImporter::Make(type, array));
  return importer.Import(0, size);
}

}  // namespace

Scalar ApiAccess::ScalarOf(const Value& value) {
  const Type type = value.type();
  if (value.is_null()) return {};
  if (type.is_floating()) return value.As<double>();
  if (type.is_string()) return Scalar::WithText(type, std::string(value.As<std::string_view>()));
  const auto stored = value.As<Int128>();
  if (type.id == TypeId::kUuid) return {type, static_cast<Int128>(stored ^ kUuidFlip)};
  if (type.id != TypeId::kInterval) return {type, stored};
  const Interval parts = Interval::FromStored(stored);
  return Scalar::Interval(static_cast<int32_t>(parts.months), static_cast<int32_t>(parts.days),
                          std::chrono::microseconds(parts.micros));
}

StatusOr<Value> ApiAccess::ValueOf(const Scalar& scalar) {
  Type type = scalar.type_;
  if (type.id == TypeId::kNull) return Value();
  if (type.id == TypeId::kDouble) return Value::Of(type, scalar.real_);
  if (type.is_string()) {
    if (type.id != TypeId::kBlob && !IsValidUtf8(scalar.text_))
      return InvalidArgument("the text is not valid UTF-8");
    if (type.id == TypeId::kJson && !IsValidJson(scalar.text_))
      return InvalidArgument("the text is not valid JSON");
    return Value::Of(type, scalar.text_);
  }
  const Int128 given = scalar.integer_;
  if (type.id == TypeId::kUuid) return Value::Of(type, static_cast<Int128>(given ^ kUuidFlip));
  if (type.id == TypeId::kInterval) {
    STARBIT_ASSIGN_OR_RETURN(
        const Int128 stored,
        StoreInterval({{static_cast<int32_t>(given >> 32), static_cast<int32_t>(given),
                        static_cast<int64_t>(given >> 64)}}));
    return Value::Of(type, stored);
  }
  if (type.id == TypeId::kDecimal) STARBIT_RETURN_IF_ERROR(CheckDecimalType(type));
  if (!IsWithin(scalar.integer_, BoundsOf(type))) {
    return OutOfRange("the value is out of range for ", type.ToString());
  }
  if (type.id == TypeId::kDecimal) type = NarrowestDecimal(scalar.integer_, type.scale);
  return Value::Of(type, scalar.integer_);
}

StatusOr<Vector> ApiAccess::VectorOf(const ColumnData& column) {
  const Type type = column.type_;
  if (!column.nulls_.empty() && column.nulls_.size() != column.size_) {
    return InvalidArgument("it has ", column.size_, " values, but ", column.nulls_.size(),
                           " NULL marks");
  }
  if (type.is_string()) {
    const auto copy =
        column.owns_strings_ ? CopyStrings<std::string> : CopyStrings<std::string_view>;
    return copy(type, column.values_, column.size_, column.nulls_);
  }
  if (type.id == TypeId::kDecimal) STARBIT_RETURN_IF_ERROR(CheckDecimalType(type));
  return CopyNumbers({LayoutOfArray(type, column.value_bytes_), type}, column.values_, column.size_,
                     column.nulls_);
}

StatusOr<std::vector<Value>> ParameterValues(const std::vector<Scalar>& parameters) {
  std::vector<Value> values;
  values.reserve(parameters.size());
  for (const Scalar& parameter : parameters) {
    StatusOr<Value> value = ApiAccess::ValueOf(parameter);
    if (!value.ok()) return WithContext(value.status(), StrCat("parameter ", values.size() + 1));
    values.push_back(*std::move(value));
  }
  return values;
}

}  // namespace starbit

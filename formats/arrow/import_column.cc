#include "formats/arrow/import_column.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>

#include "base/bytes.h"
#include "compute/text/text.h"
#include "compute/text/utf8.h"
#include "compute/values/exact_math.h"
#include "compute/values/interval.h"

namespace starbit {
namespace {

// Some rows of an array. Arrow does not promise that its buffers are aligned.
struct ArrayRange {
  const char* buffer(size_t position) const {
    return static_cast<const char*>(array.buffers[position]);
  }
  bool Bit(size_t position, size_t row) const {
    return (buffer(position)[(start + row) / 8] >> ((start + row) % 8) & 1) != 0;
  }
  template <typename T>
  const char* values() const {
    return buffer(1) + start * sizeof(T);
  }

  const ArrowArray& array;
  size_t start;  // The array's own offset included.
  size_t count;
};

template <typename T>
T ValueAt(const char* values, size_t row) {
  return LoadUnaligned<T>(values + row * sizeof(T));
}

void ImportNulls(const ArrayRange& range, Vector& result) {
  if (range.array.null_count == 0 || range.buffer(0) == nullptr) return;
  size_t row = 0;
  while (row < range.count && range.Bit(0, row)) ++row;
  if (row == range.count) return;
  uint8_t* __restrict nulls = result.mutable_nulls();
  for (; row < range.count && (range.start + row) % 8 != 0; ++row) nulls[row] = !range.Bit(0, row);
  for (; row + 8 <= range.count; row += 8) {
    constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
    const uint64_t missing = static_cast<uint8_t>(~range.buffer(0)[(range.start + row) / 8]);
    const uint64_t bit_in_each_byte = missing * kOnes & 0x8040'2010'0804'0201;
    const uint64_t flags = (bit_in_each_byte + 0x7F * kOnes) >> 7 & kOnes;
    std::memcpy(nulls + row, &flags, sizeof(flags));
  }
  for (; row < range.count; ++row) nulls[row] = !range.Bit(0, row);
}

// Arrow leaves anything at all in the place of a NULL.
template <typename T>
void ClearNullRows(Vector& result) {
  const uint8_t* nulls = result.nulls();
  if (nulls == nullptr) return;
  T* __restrict values = result.mutable_data<T>();
  for (size_t i = 0, size = result.size(); i < size; ++i) {
    if constexpr (std::is_same_v<T, int64_t>) {
      values[i] &= int64_t{nulls[i]} - 1;  // A branch would be mispredicted.
    } else if (nulls[i]) {
      values[i] = {};
    }
  }
}

template <typename From, typename To>
void Widen(const ArrayRange& range, Vector& result) {
  const char* values = range.values<From>();
  To* __restrict out = result.mutable_data<To>();
  for (size_t i = 0, count = range.count; i < count; ++i) {
    out[i] = ValueAt<From>(values, i);  // NOLINT(bugprone-signed-char-misuse)
  }
  ClearNullRows<To>(result);
}

struct Int256 {
  // The value, or one that no DECIMAL holds.
  explicit operator Int128() const {
    return high == (low < 0 ? -1 : 0) ? low : std::numeric_limits<Int128>::max();
  }

  // Returns whether that is exact.
  bool DivideByTen() {
    UInt128 rest = (high % 10 + 10) % 10;
    high = (high - static_cast<Int128>(rest)) / 10;
    rest = rest << 64 | static_cast<UInt128>(low) >> 64;
    const UInt128 upper = rest / 10;
    rest = rest % 10 << 64 | static_cast<uint64_t>(low);
    low = static_cast<Int128>(upper << 64 | rest / 10);
    return rest % 10 == 0;
  }

  Int128 low;
  Int128 high;
};

Status ImportShortened(const ArrowType& type, const ArrayRange& range, Vector& result) {
  for (size_t i = 0; i < range.count; ++i) {
    Int256 value = result.IsNull(i) ? Int256{} : ValueAt<Int256>(range.values<Int256>(), i);
    bool is_exact = true;
    for (int digit = 0; digit < type.dropped_digits; ++digit) is_exact &= value.DivideByTen();
    if (!is_exact || !IsWithin(static_cast<Int128>(value), BoundsOf(type.type)))
      return OutOfRange("a value has too many digits for ", type.type.ToString());
    result.mutable_data<Int128>()[i] = value.low;
  }
  return OkStatus();
}

void ImportHalves(const ArrayRange& range, Vector& result) {
  for (size_t i = 0; i < range.count; ++i) {
    const unsigned bits = result.IsNull(i) ? 0 : ValueAt<uint16_t>(range.values<uint16_t>(), i);
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const unsigned fraction = bits & 1023;
    double size = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    result.mutable_data<double>()[i] = bits >> 15 != 0 ? -size : size;
  }
}

// For dates, timestamps and decimals, whose SQL types hold less than their layouts.
template <typename From, typename To>
Status ImportBounded(const ArrowType& type, const ArrayRange& range, Vector& result) {
  using Wide = std::conditional_t<sizeof(From) <= 8 && sizeof(To) == 8, int64_t, Int128>;
  const IntegerBounds bounds = BoundsOf(type.type);
  const auto min = static_cast<Wide>(bounds.min / type.multiplier);
  const auto max = static_cast<Wide>(bounds.max / type.multiplier);
  const int64_t multiplier = type.multiplier;
  const int64_t divisor = type.divisor;
  const char* values = range.values<From>();
  const uint8_t* nulls = result.nulls();
  To* __restrict out = result.mutable_data<To>();
  if (nulls == nullptr && divisor == 1 && multiplier == 1) {
    // In the narrowest lanes, and without branches.
    using Lane = std::conditional_t<sizeof(From) == 4, int32_t, Wide>;
    const auto low = static_cast<Lane>(std::max<Wide>(min, std::numeric_limits<Lane>::min()));
    const auto high = static_cast<Lane>(std::min<Wide>(max, std::numeric_limits<Lane>::max()));
    int misfits = 0;
    for (size_t i = 0, count = range.count; i < count; ++i) {
      const auto value = static_cast<Lane>(ValueAt<From>(values, i));
      misfits |= int{value < low} | int{value > high};
      out[i] = static_cast<To>(value);
    }
    if (misfits == 0) return OkStatus();
  }
  for (size_t i = 0, count = range.count; i < count; ++i) {
    Wide value = nulls != nullptr && nulls[i] ? 0 : static_cast<Wide>(ValueAt<From>(values, i));
    if (divisor != 1) {
      if (value % divisor != 0 && !type.rounds) {
        return type.type.id == TypeId::kDate ? InvalidArgument("a date has a time of day")
                                             : InvalidArgument("a timestamp ", kHasNanoseconds);
      }
      value = DivideNearest(value, Wide{divisor});
    }
    if (value < min || value > max) {
      return OutOfRange("a value is out of range for ", type.type.ToString());
    }
    out[i] = static_cast<To>(value) * multiplier;
  }
  return OkStatus();
}

// From a duration, or from months, days and nanoseconds.
Status ImportIntervals(const ArrowType& type, const ArrayRange& range, Vector& result) {
  const bool is_duration = type.layout == ArrowLayout::kInt64;
  for (size_t i = 0; i < range.count; ++i) {
    ArrowMonthDayNano given;
    if (!result.IsNull(i) && is_duration)
      given.nanos = ValueAt<int64_t>(range.values<int64_t>(), i);
    if (!result.IsNull(i) && !is_duration)
      given = ValueAt<ArrowMonthDayNano>(range.values<ArrowMonthDayNano>(), i);
    if (given.nanos % type.divisor != 0 && !type.rounds)
      return InvalidArgument("an interval ", kHasNanoseconds);
    Interval interval = {given.months, given.days};
    if (__builtin_mul_overflow(DivideNearest(given.nanos, type.divisor), type.multiplier,
                               &interval.micros))
      return StoreInterval(std::nullopt).status();
    STARBIT_ASSIGN_OR_RETURN(result.mutable_data<Int128>()[i], StoreInterval(interval));
  }
  return OkStatus();
}

template <typename From>
Status ImportSigned(const ArrowType& type, const ArrayRange& range, Vector& result) {
  if constexpr (sizeof(From) <= sizeof(int64_t)) {
    if (type.type.is_integer()) {
      Widen<From, int64_t>(range, result);
      return OkStatus();
    }
  }
  return type.type.representation() == Representation::kInt64
             ? ImportBounded<From, int64_t>(type, range, result)
             : ImportBounded<From, Int128>(type, range, result);
}

// Makes `strings`, which holds the bytes of all rows back to back, the vector's, and checks them.
Status AdoptStrings(Buffer strings, size_t bytes, Vector& result) {
  const std::string_view all(strings.as<char>(), bytes);
  result.Retain(std::make_shared<Buffer>(std::move(strings)));
  const std::span rows(result.data<std::string_view>(), result.size());
  const auto splits_character = [](std::string_view row) {
    return !row.empty() && IsContinuationByte(row[0]);
  };
  const bool is_valid =
      result.type().id == TypeId::kBlob ||
      (IsValidUtf8(all) && std::none_of(rows.begin(), rows.end(), splits_character));
  ClearNullRows<std::string_view>(result);
  if (is_valid || std::all_of(rows.begin(), rows.end(), IsValidUtf8)) return OkStatus();
  return InvalidArgument("a string is not valid UTF-8");
}

template <typename Offset>
Status ImportStrings(const ArrayRange& range, Vector& result) {
  const char* offsets = range.values<Offset>();
  const Offset begin = ValueAt<Offset>(offsets, 0);
  const Offset end = ValueAt<Offset>(offsets, range.count);
  if (begin < 0 || end < begin || (end > begin && range.buffer(2) == nullptr)) {
    return MalformedArray("its string offsets are wrong");
  }
  Buffer strings(end - begin);
  char* const bytes = strings.as<char>();
  if (end > begin) std::memcpy(bytes, range.buffer(2) + begin, end - begin);
  auto* __restrict out = result.mutable_data<std::string_view>();
  Offset at = begin;
  for (size_t i = 0, count = range.count; i < count; ++i) {
    const Offset next = ValueAt<Offset>(offsets, i + 1);
    if (next < at || next > end) return MalformedArray("its string offsets are wrong");
    out[i] = {bytes + (at - begin), static_cast<size_t>(next - at)};
    at = next;
  }
  return AdoptStrings(std::move(strings), end - begin, result);
}

Status ImportStringViews(const ArrayRange& range, Vector& result) {
  struct View {
    uint32_t size;
    uint32_t prefix;  // A short string starts here.
    uint32_t buffer;
    uint32_t offset;
  };
  constexpr size_t kInlineBytes = 12;
  // After the validity and the views come the data buffers, and last a list of their sizes.
  const size_t data_buffers = range.array.n_buffers - 3;
  const char* buffer_sizes = range.buffer(range.array.n_buffers - 1);
  const char* views = range.values<View>();
  auto* out = result.mutable_data<std::string_view>();
  size_t bytes = 0;
  for (size_t i = 0; i < range.count; ++i) {
    const View view = result.IsNull(i) ? View{} : ValueAt<View>(views, i);
    if (view.size <= kInlineBytes) {
      out[i] = {views + i * sizeof(View) + offsetof(View, prefix), view.size};
    } else if (view.buffer < data_buffers &&
               int64_t{view.offset} + view.size <= ValueAt<int64_t>(buffer_sizes, view.buffer)) {
      out[i] = {range.buffer(2 + view.buffer) + view.offset, view.size};
    } else {
      return MalformedArray("a string view points outside its buffers");
    }
    bytes += view.size;
  }
  Buffer strings(bytes);
  char* next = strings.as<char>();
  for (std::string_view& row : std::span(out, range.count)) {
    std::memcpy(next, row.data(), row.size());
    row = {next, row.size()};
    next += row.size();
  }
  return AdoptStrings(std::move(strings), bytes, result);
}

Status ImportFixedBytes(size_t width, const ArrayRange& range, Vector& result) {
  const char* values = range.buffer(1) + range.start * width;
  if (result.type().id == TypeId::kUuid) {
    for (size_t i = 0; i < range.count; ++i) {
      const UInt128 high = __builtin_bswap64(ValueAt<uint64_t>(values, 2 * i));
      const uint64_t low = __builtin_bswap64(ValueAt<uint64_t>(values, 2 * i + 1));
      result.mutable_data<UInt128>()[i] = result.IsNull(i) ? 0 : (high << 64 | low) ^ kUuidFlip;
    }
    return OkStatus();
  }
  Buffer bytes(range.count * width);
  std::memcpy(bytes.as<char>(), values, range.count * width);
  for (size_t i = 0; i < range.count; ++i)
    result.mutable_data<std::string_view>()[i] = {bytes.as<char>() + i * width, width};
  return AdoptStrings(std::move(bytes), range.count * width, result);
}

Status ImportValues(const ArrowType& type, const ArrayRange& range, Vector& result) {
  if (type.type.id == TypeId::kInterval) return ImportIntervals(type, range, result);
  switch (type.layout) {
    case ArrowLayout::kNull:
    case ArrowLayout::kMonthDayNano:
    case ArrowLayout::kStruct:
    case ArrowLayout::kList:
    case ArrowLayout::kLargeList:
    case ArrowLayout::kFixedList:
    case ArrowLayout::kMap:
      STARBIT_UNREACHABLE();
    case ArrowLayout::kHalf:
      ImportHalves(range, result);
      break;
    case ArrowLayout::kFixedBytes:
      return ImportFixedBytes(type.width, range, result);
    case ArrowLayout::kBits:
      for (size_t i = 0; i < range.count; ++i) result.mutable_data<int64_t>()[i] = range.Bit(1, i);
      break;
    case ArrowLayout::kInt8:
      Widen<int8_t, int64_t>(range, result);
      break;
    case ArrowLayout::kInt16:
      Widen<int16_t, int64_t>(range, result);
      break;
    case ArrowLayout::kInt32:
      return ImportSigned<int32_t>(type, range, result);
    case ArrowLayout::kInt64:
      return ImportSigned<int64_t>(type, range, result);
    case ArrowLayout::kInt128:
      return ImportSigned<Int128>(type, range, result);
    case ArrowLayout::kInt256:
      if (type.dropped_digits > 0) return ImportShortened(type, range, result);
      return ImportSigned<Int256>(type, range, result);
    case ArrowLayout::kUInt8:
      Widen<uint8_t, int64_t>(range, result);
      break;
    case ArrowLayout::kUInt16:
      Widen<uint16_t, int64_t>(range, result);
      break;
    case ArrowLayout::kUInt32:
      Widen<uint32_t, int64_t>(range, result);
      break;
    case ArrowLayout::kUInt64:
      Widen<uint64_t, Int128>(range, result);
      break;
    case ArrowLayout::kFloat:
      Widen<float, double>(range, result);
      break;
    case ArrowLayout::kDouble:
      Widen<double, double>(range, result);
      break;
    case ArrowLayout::kString:
      return ImportStrings<int32_t>(range, result);
    case ArrowLayout::kLargeString:
      return ImportStrings<int64_t>(range, result);
    case ArrowLayout::kStringView:
      return ImportStringViews(range, result);
  }
  return OkStatus();
}

// Ignores `type.indices`.
StatusOr<Vector> ImportFlat(const ArrowType& type, const ArrowArray& array, size_t first,
                            size_t count) {
  if (array.offset < 0 || array.length < 0 || first + count > static_cast<size_t>(array.length)) {
    return MalformedArray("it is shorter than its batch");
  }
  if (count == 0 || type.layout == ArrowLayout::kNull) {
    return Vector::Repeat(Value::Null(type.type), count);
  }
  const int64_t buffers = type.type.is_string() && type.width == 0 ? 3 : 2;
  if (array.n_buffers < buffers || array.buffers == nullptr || array.buffers[1] == nullptr) {
    return MalformedArray("a buffer is missing");
  }
  const ArrayRange range{array, array.offset + first, count};
  Vector result(type.type, count);
  ImportNulls(range, result);
  STARBIT_RETURN_IF_ERROR(ImportValues(type, range, result));
  return result;
}

}  // namespace

Status MalformedArray(std::string_view problem) {
  return InvalidArgument("the Arrow array is malformed: ", problem);
}

StatusOr<ColumnImporter> ColumnImporter::Make(const ArrowType& type, const ArrowArray& array) {
  ColumnImporter importer(type, array);
  if (!type.indices) return importer;
  if (array.dictionary == nullptr) return MalformedArray("its dictionary is missing");
  if (array.dictionary->length >= kNoRow) return OutOfRange("a dictionary is too large");
  STARBIT_ASSIGN_OR_RETURN(const Vector entries,
                           ImportFlat(type, *array.dictionary, 0, array.dictionary->length));
  importer.dictionary_ = std::make_shared<const Vector>(
      Concatenate(type.type, std::array{entries, Vector::Repeat(Value::Null(type.type), 1)}));
  return importer;
}

StatusOr<Vector> ColumnImporter::Import(size_t first, size_t count) const {
  if (!type_.indices) return ImportFlat(type_, *array_, first, count);
  // Read as signed, an index of 2^63 or more is as far out of range.
  const ArrowLayout layout =
      *type_.indices == ArrowLayout::kUInt64 ? ArrowLayout::kInt64 : *type_.indices;
  STARBIT_ASSIGN_OR_RETURN(const Vector indices,
                           ImportFlat({layout, TypeId::kBigInt}, *array_, first, count));
  const size_t null_code = dictionary_->size() - 1;
  Vector result(dictionary_, count);
  uint32_t* __restrict codes = result.mutable_codes();
  const auto* numbers = indices.data<uint64_t>();  // 0 for a NULL.
  const uint8_t* nulls = indices.nulls();
  bool is_outside = false;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t is_null = nulls == nullptr ? 0 : nulls[i];
    is_outside |= numbers[i] >= null_code + is_null;
    codes[i] = static_cast<uint32_t>(numbers[i] + is_null * null_code);
  }
  if (is_outside) return MalformedArray("an index is not in its dictionary");
  return type_.type.is_string() ? result : result.Flatten();
}

}  // namespace starbit

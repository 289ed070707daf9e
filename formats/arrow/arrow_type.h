#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "starbit/arrow_abi.h"
#include "starbit/type.h"

namespace starbit {

// How Arrow lays out the values of one array.
enum class ArrowLayout : uint8_t {
  kNull,
  kBits,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kInt128,
  kInt256,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kHalf,
  kFloat,
  kDouble,
  kString,
  kLargeString,
  kStringView,
  kFixedBytes,
  kMonthDayNano,
  // These are read as JSON.
  kStruct,
  kList,
  kLargeList,
  kFixedList,
  kMap,
};

struct ArrowMonthDayNano {
  int32_t months = 0;
  int32_t days = 0;
  int64_t nanos = 0;
};

// An Arrow type, and the SQL type that holds its values.
struct ArrowType {
  ArrowLayout layout = ArrowLayout::kNull;
  Type type;
  // Starbit's stored value is Arrow's times `multiplier`, over `divisor`.
  int64_t multiplier = 1;
  int64_t divisor = 1;
  // Set if the array holds indices into a dictionary, which the members above then describe.
  std::optional<ArrowLayout> indices;
  // A type that the same values are read as, if that is the type of the column that they go to.
  TypeId other_reading = TypeId::kNull;
  size_t width = 0;        // Of kFixedBytes and kFixedList.
  int dropped_digits = 0;  // The zeros that end each value of a decimal with too many digits.
  bool rounds = false;     // Whether nanoseconds may be rounded.
};

struct ArrowField {
  void RoundNanoseconds();

  std::string name;
  ArrowType type;
  std::vector<ArrowField> children = {};
  // Why its values cannot be read, if so. That need not keep a file's other columns from use.
  std::string refusal = {};
};

// A timestamp with a time zone is a TIMESTAMP in UTC, and binary values are text, but see
// `other_reading`.
ArrowField ParseArrowField(const ArrowSchema& schema);

// The format string under which values of `type` are exported.
std::string ArrowFormatOf(Type type);
// The metadata that goes with it, which names an extension type, or else is empty.
std::string ArrowMetadataOf(Type type);

}  // namespace starbit

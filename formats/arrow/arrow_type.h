#pragma once

#include <cstdint>
#include <optional>
#include <string>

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
  kFloat,
  kDouble,
  kString,
  kLargeString,
  kStringView,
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
  // Why its values cannot be read, if so. That need not keep a file's other columns from use.
  const char* refusal = nullptr;
};

// InvalidArgument: no SQL type holds such values. A timestamp with a time zone is read as UTC, and
// binary values as text.
StatusOr<ArrowType> ParseArrowType(const ArrowSchema& schema);

// The format string under which values of `type` are exported.
std::string ArrowFormatOf(Type type);

}  // namespace starbit

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/value.h"
#include "compute/expr/expr.h"

namespace starbit {

enum class WindowFunction : uint8_t {
  kAggregate,
  kRowNumber,
  kRank,
  kDenseRank,
  kPercentRank,
  kCumeDist,
  kNtile,
  kLag,
  kLead,
  kFirstValue,
  kLastValue,
  kNthValue,
  kDraw,  // SQL cannot name it. See WindowCall::sequence.
};

struct FrameBound {
  enum class Kind : uint8_t {
    kUnboundedPreceding,
    kPreceding,
    kCurrentRow,
    kFollowing,
    kUnboundedFollowing,
  };

  Kind kind;
  // For kPreceding and kFollowing, not negative: a count of rows or of groups of peers, or for a
  // range the distance from the row's only ordering key.
  Value offset = {};
};

// The rows of its partition that a call sees for one row. The default is SQL's.
struct WindowFrame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };
  enum class Exclusion : uint8_t { kNoOthers, kCurrentRow, kGroup, kTies };

  Unit unit = Unit::kRange;
  FrameBound start = {FrameBound::Kind::kUnboundedPreceding};
  FrameBound end = {FrameBound::Kind::kCurrentRow};
  Exclusion exclusion = Exclusion::kNoOthers;
};

// By its name in any letter case. Aggregates have their own lookup.
std::optional<WindowFunction> FindWindowFunction(std::string_view name);
std::string_view WindowFunctionName(WindowFunction function);
std::vector<std::string_view> WindowFunctionNames();

// Checks the arguments of a call, casts them as the function needs them, and returns the type of
// its result. Requires: it is not kAggregate.
StatusOr<Type> ResolveWindowFunction(WindowFunction function, std::vector<ExprPtr>& arguments);

// Checks a frame against the types of the window's ORDER BY. Converts each offset to a BIGINT
// count, or for a range to a DOUBLE, an INTERVAL or a count of the key's stored units.
Status ResolveFrame(WindowFrame& frame, std::span<const Type> order_by);

}  // namespace starbit

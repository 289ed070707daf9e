#pragma once

#include <cstdint>

#include "base/value.h"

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

  Unit unit = Unit::kRange;
  FrameBound start = {FrameBound::Kind::kUnboundedPreceding};
  FrameBound end = {FrameBound::Kind::kCurrentRow};
};

}  // namespace starbit

#pragma once

// Step 2 of access_paths.h: arithmetic on estimates, which reads and changes nothing else.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "index/costs.h"

namespace starbit {

// What is known of the ways to serve one condition in one part. A row can always be decoded and
// tested, so only the other ways are optional.
struct PathEstimate {
  // Bitmaps that hold at least the condition's rows.
  struct Lookup {
    double nanos;
    double selectivity;
    bool suffices;
    bool is_forced;  // By the join strategy.
  };
  // An exact test of packed values.
  struct Filter {
    double nanos_per_row;  // When most rows are tested.
    double setup_nanos = 0;
  };

  double selectivity = cost::kUnknownSelectivity;
  double unsure_share = 1;  // Of the rows, those whose granule's bounds do not settle them.
  double key_nanos = 0;     // To find a dimension's keys, which all but a lookup need.
  double test_nanos_per_row = cost::kDecodedRow;
  std::optional<Lookup> lookup;
  std::optional<Filter> filter;
};

struct PathChoice {
  size_t estimate;  // Its position.
  bool looks_up;
  bool filters;  // Unless a lookup suffices. If not set, rows are decoded and tested.
};

// The time to check the condition without a lookup, on this share of `rows`.
double NanosWithoutLookup(const PathEstimate& estimate, double rows, double share);

// How to serve each condition on `rows` rows, the most selective first: it leaves fewer rows for
// the others to test.
std::vector<PathChoice> ChoosePaths(std::span<const PathEstimate> estimates, double rows);

// Filters run in the order of this.
double NanosPerDroppedRow(const PathEstimate& estimate);

}  // namespace starbit

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "compute/expr/expr.h"

namespace starbit {

// Exact arithmetic on stored values, as a sum of products. The sum of it over rows is then a sum of
// sums, each of which one kernel takes from packed columns. With two digits after the point,
// `price * (1 - discount) - cost` is `price * (100 - discount) + -100 * cost`.
struct Polynomial {
  static constexpr size_t kMostFactors = 3;

  // `addend` plus the column, or less it.
  struct Factor {
    friend bool operator==(const Factor&, const Factor&) = default;

    ColumnId column;
    int64_t addend = 0;
    bool negated = false;
  };
  struct Term {
    int64_t coefficient;
    std::vector<Factor> factors;
  };

  // Nullopt unless `expr` is made of columns, constants, +, -, * and casts that lose nothing, and
  // the bounds of its columns prove that no step fails or passes 64 bits.
  using ColumnBounds = absl::FunctionRef<std::optional<IntRange>(ColumnId)>;
  static std::optional<Polynomial> Of(const Expr& expr, ColumnBounds bounds_of);

  std::vector<Term> terms;
  IntegerBounds bounds;
};

}  // namespace starbit

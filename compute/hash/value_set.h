#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/value.h"
#include "base/vector.h"
#include "compute/expr/expr.h"

namespace starbit {

// How much of some rows a set can match.
enum class Overlap : uint8_t { kNone, kSome, kAll };

// A place in the order of values: just before `value`, or just after it.
struct Cut {
  bool Follows(const Value& other) const { return CompareValues(other, value) < int{after}; }

  Value value;
  bool after = false;
};

// How many of the first `size` values of the flat, ascending `sorted` come before `cut`.
size_t CountBefore(const Vector& sorted, size_t size, const Cut& cut);

// Any union of ranges of one column's values, with or without NULL: the form in which a predicate
// reaches indexes, dictionaries and min/max bounds.
struct ValueSet {
  // Requires: `values` is flat, ascending and without NULL.
  static ValueSet Of(const Vector& values);
  static ValueSet Between(const Value& low, const Value& high);
  static ValueSet Everything() { return {.starts_inside = true, .has_null = true}; }

  ValueSet Intersect(const ValueSet& other) const;
  ValueSet Union(const ValueSet& other) const;
  ValueSet Complement() const { return {!starts_inside, cuts, !has_null}; }

  // Against all values from `low` to `high`.
  Overlap Classify(const Value& low, const Value& high) const;

  // Calls `visit(begin, end)` for each range, in order. An unbounded side is null.
  template <typename Visitor>
  void ForEachRange(Visitor&& visit) const {
    const auto at = [&](size_t i) { return i < cuts.size() ? &cuts[i] : nullptr; };
    if (starts_inside) visit(at(cuts.size()), at(0));
    for (size_t i = starts_inside ? 1 : 0; i < cuts.size(); i += 2) visit(at(i), at(i + 1));
  }

  bool starts_inside = false;  // Whether the values before the first cut belong.
  std::vector<Cut> cuts;       // Ascending. Each one enters or leaves the set.
  bool has_null = false;
};

struct ColumnPredicate {
  ColumnId column;
  ValueSet values;
};

// The values for which `predicate` is `outcome`, if it only compares one column with constants or
// with a prefix by LIKE, in any nest of AND, OR, NOT and IS TRUE.
std::optional<ColumnPredicate> AsColumnPredicate(const Expr& predicate, bool outcome = true);

}  // namespace starbit

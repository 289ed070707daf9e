#pragma once

#include <cstdint>

#include <absl/container/inlined_vector.h>

#include "compute/expr/expr.h"

namespace starbit {

// A set of a plan's columns. Those of most plans fit without an allocation.
class ColumnSet {
 public:
  ColumnSet() = default;
  // The columns that `expr` reads.
  explicit ColumnSet(const Expr& expr) { AddColumnsOf(expr); }

  bool empty() const { return words_.empty(); }
  bool Contains(ColumnId column) const { return (Word(column / 64) >> (column % 64) & 1) != 0; }
  bool ContainsAll(const ColumnSet& other) const;
  bool Intersects(const ColumnSet& other) const;

  void Add(ColumnId column);
  void AddAll(const ColumnSet& other);
  void AddColumnsOf(const Expr& expr);

 private:
  uint64_t Word(size_t index) const { return index < words_.size() ? words_[index] : 0; }

  absl::InlinedVector<uint64_t, 2> words_;
};

}  // namespace starbit

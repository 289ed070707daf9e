#pragma once

// Finds the values of a column for which a predicate on it is true, without reading a row. Then
// `year(day) = 2023` prunes granules and runs on packed values as a range on `day` does.
//
// The ordinals within a part's bounds are cut into pieces on each of which the predicate has one
// outcome, and it is evaluated once a piece. Where a monotonic function is compared with constants,
// the cuts are searched for. Any other use of the column cuts at every value, or at every day or
// hour if it reads no more of a timestamp. If any evaluation fails there is no answer: only the
// rows can tell whether one of them reaches that value.

#include <cstdint>
#include <optional>
#include <vector>

#include "base/work_context.h"
#include "compute/eval/evaluator.h"
#include "storage/column_directory.h"

namespace starbit {

// Thread-safe.
class Preimage {
 public:
  struct Ordinals {
    std::vector<IntRange> ranges;  // Ascending.
    bool has_null = false;
  };

  // Requires: `predicate` reads `column` and no other.
  Preimage(const ExprPtr& predicate, ColumnId column);

  // About how many values Find would evaluate, apart from searching. Requires: there are ordinals.
  double Pieces(const ColumnDirectory& column) const;

  // Requires: there are ordinals, and fewer pieces than a part can have rows.
  StatusOr<std::optional<Ordinals>> Find(const ColumnDirectory& column,
                                         const WorkContext& work) const;

 private:
  // A monotonic function, and the sorted constants that it is compared with.
  struct Thresholds {
    ExprPtr function;
    Evaluator evaluator;
    std::vector<Value> constants;
  };

  void FindCutsOf(const Expr& node, ColumnId column);
  bool AddThresholds(const Expr& test, ColumnId column);
  int64_t StrideIn(const ColumnDirectory& column) const;
  static bool Search(const Thresholds& thresholds, const ColumnDirectory& column,
                     std::vector<int64_t>& cuts);

  Evaluator predicate_;
  std::vector<Thresholds> thresholds_;
  int64_t stride_ = 0;  // If not zero, each multiple of it begins a piece.
};

}  // namespace starbit

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "query/optimize/plan_context.h"

namespace starbit {

// A join that finds at most one row of a dimension, by columns of one table.
struct KeyJoin {
  ScanNode* fact = nullptr;           // A scan node of the plan.
  ScanNode* holder = nullptr;         // `fact` or one of its dimensions: it has the foreign key.
  std::vector<ColumnId> foreign_key;  // In the order of the dimension's primary key.
  std::vector<ColumnId> primary_key;  // Columns of the plan.
  ExprPtr null_key = nullptr;         // As in Dimension.

  // Whether the lookup makes `condition` true.
  bool Enforces(const Expr& condition) const;
};

// `first = second`, or with a `null_key`, `coalesce(first, null_key) = second`.
struct KeyEquality {
  ColumnId first;
  ColumnId second;
  ExprPtr null_key = nullptr;
};
std::optional<KeyEquality> AsKeyEquality(const Expr& condition);

// Looks among `equalities` for ones that give the whole primary key of `dimension` from one table
// in `host`, to which the join could be moved without changing its rows.
std::optional<KeyJoin> FindKeyJoin(PlanNode& host, const ScanNode& dimension, JoinKind kind,
                                   std::span<const KeyEquality> equalities,
                                   const PlanContext& context);

}  // namespace starbit

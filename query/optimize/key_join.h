#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "query/optimize/plan_context.h"

namespace starbit {

// A join that finds at most one row of a dimension, by columns of one table.
struct KeyJoin {
  ScanNode* fact = nullptr;           // A scan node of the plan.
  ScanNode* holder = nullptr;         // `fact` or one of its dimensions: it has the foreign key.
  std::vector<ColumnId> foreign_key;  // In the order of the dimension's primary key.
  std::vector<ColumnId> primary_key;  // Columns of the plan.

  // Whether the lookup enforces that these columns are equal.
  bool Equates(std::pair<ColumnId, ColumnId> columns) const;
};

// Looks among `equalities` for ones that give the whole primary key of `dimension` from one table
// in `host`, to which the join could be moved without changing its rows.
std::optional<KeyJoin> FindKeyJoin(PlanNode& host, const ScanNode& dimension, JoinKind kind,
                                   std::span<const std::pair<ColumnId, ColumnId>> equalities,
                                   const PlanContext& context);

}  // namespace starbit

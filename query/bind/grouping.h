#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/bind/bind_context.h"

namespace starbit {

// Collects the groups and aggregates of one SELECT, and turns expressions over its input rows into
// expressions over its groups.
class Grouping {
 public:
  explicit Grouping(BindContext& context) : context_(context) {}

  bool has_aggregates() const { return !aggregates_.empty(); }

  void AddGroup(const ExprPtr& expr);
  bool IsGroup(const Expr& expr) const { return FindGroup(expr) != nullptr; }

  // Returns the column of the result. `argument` is null for COUNT(*).
  StatusOr<ExprPtr> AddAggregate(AggregateKind kind, ExprPtr argument, bool distinct);
  bool ReadsAggregate(const Expr& expr) const;

  // Puts each group's column in place of its expression. Sets `ungrouped` to a column of the input
  // if the result still reads one.
  ExprPtr Rewrite(const ExprPtr& expr, std::optional<ColumnId>& ungrouped) const;

  PlanPtr Build(PlanPtr input) &&;

 private:
  const NamedExpr* FindGroup(const Expr& expr) const;

  BindContext& context_;
  std::vector<NamedExpr> groups_;
  std::vector<AggregateCall> aggregates_;
};

}  // namespace starbit

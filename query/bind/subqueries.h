#pragma once

#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "query/bind/bind_context.h"
#include "query/plan/column_set.h"

namespace starbit {

// A subquery in an expression, as the join that gives its value to each row. Or a volatile call,
// whose `plan` is the node that draws for each row, as yet without its input.
struct Subquery {
  const ast::Expr* syntax = nullptr;
  std::vector<ExprPtr> operands;  // The left side of IN or ANY.
  std::vector<ExprPtr> results;   // The mark, or the columns of its only row.

  JoinKind kind = JoinKind::kMark;
  PlanPtr plan;
  ExprPtr test;
  bool dependent = false;
  bool uses_alias = false;  // Then its text may mean something else in another clause.
  ColumnSet reads;          // The columns that it needs from the rows.
};

// Subqueries that are bound but not yet in the plan. Each is joined in just below the first step
// that reads its result, which is not known until all clauses are bound.
class Subqueries {
 public:
  bool empty() const { return pending_.empty(); }
  size_t size() const { return pending_.size(); }

  // An earlier one of the same text and operands, or null.
  const Subquery* Find(const ast::Expr& syntax, const std::vector<ExprPtr>& operands) const;
  const Subquery& Add(Subquery subquery) { return pending_.emplace_back(std::move(subquery)); }

  // Makes the volatile calls draw only for the rows that meet `condition`.
  void DrawOnlyWhere(const ExprPtr& condition);
  // Likewise for those from `first` on, and the rows that reach them in a CASE or a COALESCE.
  void DrawOnlyInBranchesOf(const Expr& choice, size_t first);

  bool IsReadBy(const Expr& expr) const;
  // `columns`, and those that the subqueries which give any of them need.
  ColumnSet WithWhatTheyRead(ColumnSet columns) const;
  // Visits each expression that may read the rows' columns, with the place of its subquery.
  void ForEachOuterExpr(absl::FunctionRef<void(ExprPtr&, uint32_t offset)> visit);

  // Joins to `rows` those whose results are among `needed`, and those that they need in turn.
  void JoinNeeded(const ColumnSet& needed, PlanPtr& rows);
  void JoinNeeded(std::span<const ExprPtr> exprs, PlanPtr& rows);
  // Joins to `rows` those that need no other columns than it has.
  void JoinPossible(PlanPtr& rows);

  // The rows for which all `conjuncts` hold. Conditions without a subquery come first, unless they
  // can fail and were written after one.
  PlanPtr Filter(PlanPtr rows, std::vector<ExprPtr> conjuncts);

 private:
  void JoinIf(absl::FunctionRef<bool(const Subquery&)> wanted, PlanPtr& rows);

  std::vector<Subquery> pending_;  // One may read the results of earlier ones.
};

// Whether the lists have the same trees, or null, in each place.
bool SameExprs(std::span<const ExprPtr> a, std::span<const ExprPtr> b);

}  // namespace starbit

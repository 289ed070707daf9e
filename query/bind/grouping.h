#pragma once

#include <optional>
#include <vector>

#include "query/bind/bind_context.h"
#include "query/bind/subqueries.h"
#include "query/plan/column_set.h"

namespace starbit {

// Positions among the groups, sorted and distinct.
using GroupingSet = std::vector<uint32_t>;

// Collects the groups and aggregates of one SELECT, and turns expressions over its input rows into
// expressions over its groups.
class Grouping {
 public:
  explicit Grouping(BindContext& context) : context_(context) {}

  // The columns of the aggregates and the grouping calls.
  const ColumnSet& results() const { return results_; }
  // Takes the subqueries in the arguments of aggregates.
  Subqueries& subqueries() { return subqueries_; }

  // Returns the group's position.
  uint32_t AddGroup(const ExprPtr& expr);
  bool IsGroup(const Expr& expr) const { return FindGroup(expr) != nullptr; }
  // Gives `call` its id, and returns the column of its result.
  ExprPtr AddAggregate(AggregateCall call, Type type);
  // Returns a column that stands for GROUPING(arguments) until Rewrite.
  ExprPtr AddGroupingCall(std::vector<ExprPtr> arguments, uint32_t offset);

  // Groups by each of `sets`, and not just by all groups. Called after the last AddGroup.
  void SetGroupingSets(std::vector<GroupingSet> sets);
  // Works out each GROUPING(). Called after the groups and sets are known, and before Rewrite.
  Status ResolveGroupingCalls();

  // What the groups and aggregates read.
  ColumnSet Needs() const;

  // Puts each group's column in place of its expression. Sets `ungrouped` to a column of `input`
  // if the result still reads one.
  ExprPtr Rewrite(const ExprPtr& expr, const ColumnSet& input,
                  std::optional<ColumnId>& ungrouped) const;
  // If `item` is a constant group that some sets leave out, its column. Otherwise `item`.
  ExprPtr RewriteConstant(const ExprPtr& item) const;

  PlanPtr Build(PlanPtr input) &&;

 private:
  struct GroupingCall {
    ColumnId placeholder;
    std::vector<ExprPtr> arguments;
    uint32_t offset;
    ExprPtr value;
  };

  const NamedExpr* FindGroup(const Expr& expr) const;
  StatusOr<ExprPtr> ValueOf(const GroupingCall& call);

  BindContext& context_;
  std::vector<NamedExpr> groups_;
  std::vector<GroupingSet> sets_;
  std::optional<ColumnId> set_column_;
  std::vector<AggregateCall> aggregates_;
  std::vector<GroupingCall> grouping_calls_;
  ColumnSet results_;
  Subqueries subqueries_;
};

}  // namespace starbit

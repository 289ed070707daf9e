#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "query/optimize/plan_context.h"
#include "query/plan/column_set.h"

namespace starbit {

bool IsInnerJoin(const PlanNode& node);

// A tree of inner joins and filters taken apart, to be put together again in any order.
struct JoinRegion {
  struct Input {
    PlanPtr node;
    ColumnSet columns;
  };

  struct Condition {
    ExprPtr expr;
    ColumnSet columns;
    // It waits for the last join, unless it alone can spare a cross product.
    bool may_fail = false;
    // Equalities of one class of equal columns have its number, from 1 up. One of them suffices
    // to join two inputs.
    size_t equal_class = 0;
  };

  // The positions of two inputs, the lesser first.
  using Pair = std::pair<size_t, size_t>;

  JoinRegion(PlanPtr root, const PlanContext& context);

  // From a = b and b = c adds a = c, so that the inputs of a and c can join first.
  void AddImpliedEqualities(const PlanContext& context);

  // The inputs that `condition` reads, if there are exactly two.
  std::optional<Pair> LinkOf(const Condition& condition) const;

  // Whether `condition` can be a hash key between the two inputs.
  bool IsKey(const Condition& condition, Pair pair) const;

  // Turns the conditions that read only one input into a filter on it.
  void ApplyFilters(size_t input);

  // Replaces the first input by its join with the second, under the conditions that they can serve.
  JoinNode& Join(Pair pair);

  // Joins the inputs in the order written, except that one with a key to those before it goes
  // first.
  PlanPtr Finish() &&;

  std::vector<Input> inputs;
  std::vector<Condition> conditions;  // In the order in which SQL evaluates them.

 private:
  void Add(PlanPtr node, const PlanContext& context);
  std::vector<ExprPtr> TakeConditions(const ColumnSet& columns, bool even_if_may_fail);
  size_t NextInWrittenOrder() const;
};

}  // namespace starbit

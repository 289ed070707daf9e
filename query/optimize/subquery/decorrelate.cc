// Removes every dependent join, so that no subquery runs once per row.

#include <absl/algorithm/container.h>

#include "query/optimize/rules.h"
#include "query/optimize/subquery/correlation.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

bool IsDependentJoin(const PlanNode& node) {
  const auto* join = node.As<JoinNode>();
  return join != nullptr && join->dependent;
}

// A join frees the left inputs of the joins in its right input, so those come after it.
void JoinWithDomains(PlanNode& node, PlanContext& context) {
  if (node.inputs.empty()) return;
  JoinWithDomains(*node.inputs[0], context);
  if (IsDependentJoin(node)) JoinWithDomain(*node.As<JoinNode>(), context);
  for (size_t i = 1; i < node.inputs.size(); ++i) JoinWithDomains(*node.inputs[i], context);
}

}  // namespace

bool TreeReads(PlanNode& node, const ColumnSet& columns) {
  const auto* window = node.As<WindowNode>();
  bool reads = window != nullptr && window->calls[0].function == WindowFunction::kDraw;
  ForEachExpr(node, [&](const ExprPtr& expr) { reads |= columns.Intersects(ColumnSet(*expr)); });
  return reads || absl::c_any_of(node.inputs,
                                 [&](const PlanPtr& input) { return TreeReads(*input, columns); });
}

void Decorrelate(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    if (IsDependentJoin(*node)) PullUpCorrelation(node, context);
  });
  JoinWithDomains(*root, context);
}

}  // namespace starbit

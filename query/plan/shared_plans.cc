#include "query/plan/shared_plans.h"

#include <absl/algorithm/container.h>

namespace starbit {
namespace {

using ReaderVisitor = absl::FunctionRef<void(const SharedScanNode&, const FilterNode*)>;

void VisitSharedScans(const PlanNode& node, const FilterNode* filter, ReaderVisitor visit) {
  if (const auto* scan = node.As<SharedScanNode>()) visit(*scan, filter);
  for (const PlanPtr& input : node.inputs) VisitSharedScans(*input, node.As<FilterNode>(), visit);
}

void ListSharedPlans(const PlanNode& root, const Plan& plan, bool enters_steps,
                     std::vector<uint32_t>& order) {
  VisitSharedScans(root, nullptr, [&](const SharedScanNode& scan, const FilterNode*) {
    if (absl::c_linear_search(order, scan.shared)) return;
    const SharedPlan& shared = plan.shared[scan.shared];
    if (enters_steps || !shared.step) ListSharedPlans(*shared.root, plan, enters_steps, order);
    order.push_back(scan.shared);
  });
}

}  // namespace

std::vector<uint32_t> SharedPlansInUse(const Plan& plan) {
  std::vector<uint32_t> order;
  if (!plan.shared.empty()) ListSharedPlans(*plan.root, plan, true, order);
  return order;
}

std::vector<uint32_t> SharedPlansOfStep(const PlanNode& root, const Plan& plan) {
  std::vector<uint32_t> order;
  ListSharedPlans(root, plan, false, order);
  return order;
}

std::optional<uint32_t> SharedPositionOf(const PlanPtr& root, const Plan& plan) {
  for (uint32_t i = 0; i < plan.shared.size(); ++i) {
    if (&plan.shared[i].root == &root) return i;
  }
  return std::nullopt;
}

void ForEachReader(uint32_t shared, const Plan& plan, ReaderVisitor visit) {
  const auto visit_readers = [&](const SharedScanNode& scan, const FilterNode* filter) {
    if (scan.shared == shared) visit(scan, filter);
  };
  VisitSharedScans(*plan.root, nullptr, visit_readers);
  for (const uint32_t other : SharedPlansInUse(plan)) {
    VisitSharedScans(*plan.shared[other].root, nullptr, visit_readers);
  }
}

}  // namespace starbit

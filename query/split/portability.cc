#include "query/split/portability.h"

#include <array>

#include <absl/algorithm/container.h>

#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// The values 0 and -0 are equal, so either may stand for both.
bool IsExactValue(const ExprPtr& expr) { return expr == nullptr || !expr->type.is_floating(); }

bool IsExactCall(const AggregateCall& call) {
  using enum AggregateKind;
  constexpr std::array kExactKinds = {kSum,     kAvg,    kMin,    kMax,   kCountIf,
                                      kBoolAnd, kBoolOr, kBitAnd, kBitOr, kBitXor};
  return call.kind == kCount ||
         (absl::c_linear_search(kExactKinds, call.kind) && IsExactValue(call.argument));
}

}  // namespace

bool IsPartitioned(const WindowNode& window) {
  return !window.partition_by.empty() && absl::c_none_of(window.calls, [](const WindowCall& call) {
    return call.function == WindowFunction::kDraw;
  });
}

bool CanRunOnReplica(const PlanNode& root) {
  using enum PlanKind;
  const auto* window = root.As<WindowNode>();
  return root.kind != kFileScan && root.kind != kValues &&
         (window == nullptr || IsPartitioned(*window)) &&
         absl::c_all_of(root.inputs, [](const PlanPtr& input) { return CanRunOnReplica(*input); });
}

bool GivesSameRowsEverywhere(const PlanNode& root) {
  using enum PlanKind;
  if (root.kind == kLimit || root.kind == kWindow || root.kind == kFileScan) return false;
  if (const auto* sort = root.As<SortNode>(); sort != nullptr && sort->limit) return false;
  if (const auto* node = root.As<AggregateNode>()) {
    const auto is_exact = [](const NamedExpr& group) { return IsExactValue(group.expr); };
    if (!absl::c_all_of(node->groups, is_exact) || !absl::c_all_of(node->aggregates, IsExactCall)) {
      return false;
    }
  }
  return absl::c_all_of(root.inputs,
                        [](const PlanPtr& input) { return GivesSameRowsEverywhere(*input); });
}

const char* FindReasonToStayWhole(Plan& plan, const Catalog& catalog) {
  const char* reason = nullptr;
  const auto note_table = [&](const ScanNode& scan) {
    if (catalog.table(scan.table).schema.is_temporary()) reason = "it reads a temporary table";
  };
  ForEachNodeOfPlan(plan, [&](const PlanPtr& node) {
    if (node->kind == PlanKind::kRecursion) reason = "it is recursive";
    if (const auto* scan = node->As<ScanNode>()) ForEachScan(*scan, note_table);
  });
  return reason;
}

}  // namespace starbit

#include "query/explain.h"

#include <chrono>
#include <utility>

#include <absl/strings/str_format.h>

#include "base/strings.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/exec/profile.h"
#include "query/exec/scan/describe_scan.h"
#include "query/exec/scan/value_counts.h"
#include "query/plan/describe_node.h"
#include "query/plan/shared_plans.h"
#include "storage/snapshot.h"

namespace starbit {
namespace {

std::string InMilliseconds(std::chrono::nanoseconds time) {
  return absl::StrFormat("%.3f ms", std::chrono::duration<double, std::milli>(time).count());
}

std::string DescribeWork(const PlanNode& node, const OperatorProfile& work) {
  if (!work.ran) return " (not run)";
  const std::string estimate =
      node.estimated_rows < 0 ? "" : absl::StrFormat(", estimated %.0f", node.estimated_rows);
  return StrCat(" (", work.rows.load(), work.rows == 1 ? " row" : " rows", estimate, ", ",
                InMilliseconds(std::chrono::nanoseconds(work.nanos)), ")");
}

// The lines below a node that it explains itself, which for value counts include its input's.
StatusOr<std::vector<std::string>> DetailsOf(const PlanNode& node, const PlanNode* reader,
                                             const ExecContext& context, QueryProfile* profile) {
  if (const auto* scan = node.As<ScanNode>();
      scan != nullptr && !(profile && profile->Of(node).ran)) {
    return DescribeScan(*scan, reader, context, /*plans_it=*/profile == nullptr);
  }
  if (profile != nullptr) return profile->Of(node).details;
  if (const auto* counts = node.As<ValueCountsNode>()) return DescribeValueCounts(*counts, context);
  return std::vector<std::string>();
}

// `profile` is null unless the plan has run.
Status ExplainNode(const PlanNode& node, const ExecContext& context, QueryProfile* profile,
                   const std::string& indent, std::vector<std::string>& lines,
                   const PlanNode* reader = nullptr) {
  lines.push_back(indent + DescribeNode(node, context.plan, SnapshotCatalog(*context.snapshot)));
  if (profile != nullptr) lines.back() += DescribeWork(node, profile->Of(node));
  const std::string deeper = indent + "  ";
  STARBIT_ASSIGN_OR_RETURN(const auto details, DetailsOf(node, reader, context, profile));
  for (const std::string& detail : details) lines.push_back(deeper + detail);
  if (node.kind == PlanKind::kValueCounts && !details.empty()) return OkStatus();
  for (const PlanPtr& input : node.inputs) {
    STARBIT_RETURN_IF_ERROR(ExplainNode(*input, context, profile, deeper, lines, &node));
  }
  return OkStatus();
}

std::string PlaceOf(const PlanStep& step) {
  switch (step.kind) {
    case StepKind::kRanges:
      return StrCat("on all replicas, over morsels ", step.morsels.begin, " to ", step.morsels.end);
    case StepKind::kPartitions:
      return StrCat("on all replicas, in ", step.morsels.end, " partitions");
    case StepKind::kOnce:
      return "broadcast from one replica";
    case StepKind::kCoordinator:
      return "broadcast from the coordinator";
  }
  STARBIT_UNREACHABLE();
}

std::string HeadingOf(const SharedPlan& shared, const Plan& plan) {
  if (!shared.step) return StrCat("Shared ", shared.name);
  std::string heading = StrCat("Step ", shared.step->number + 1, ", ", PlaceOf(*shared.step));
  for (const char* before = ", shuffled by "; const ExprPtr& key : shared.step->keys)
    heading += std::exchange(before, ", ") + DescribeExpr(*key, plan);
  return heading;
}

StatusOr<std::vector<std::string>> ExplainTrees(const ExecContext& context, QueryProfile* profile) {
  std::vector<std::string> lines;
  STARBIT_RETURN_IF_ERROR(ExplainNode(*context.plan.root, context, profile, "", lines));
  for (const uint32_t position : SharedPlansInUse(context.plan)) {
    const SharedPlan& shared = context.plan.shared[position];
    lines.push_back(HeadingOf(shared, context.plan) +
                    (shared.remark.empty() ? "" : ": " + shared.remark));
    STARBIT_RETURN_IF_ERROR(ExplainNode(*shared.root, context, profile, "  ", lines));
  }
  return lines;
}

}  // namespace

StatusOr<std::vector<std::string>> ExplainPlan(const ExecContext& context, bool analyze) {
  if (!analyze) return ExplainTrees(context, nullptr);
  QueryProfile profile;
  const auto start = std::chrono::steady_clock::now();
  STARBIT_RETURN_IF_ERROR(ProfilePlan(context, profile));
  const std::string elapsed = InMilliseconds(std::chrono::steady_clock::now() - start);
  STARBIT_ASSIGN_OR_RETURN(std::vector<std::string> lines, ExplainTrees(context, &profile));
  lines.push_back(StrCat("Ran in ", elapsed));
  return lines;
}

}  // namespace starbit

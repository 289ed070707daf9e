#include "query/explain.h"

#include "query/exec/scan/scan.h"
#include "query/plan/describe_node.h"
#include "storage/snapshot.h"

namespace starbit {
namespace {

Status ExplainNode(const PlanNode& node, const ExecContext& context, const std::string& indent,
                   std::vector<std::string>& lines) {
  lines.push_back(indent + DescribeNode(node, context.plan, context.snapshot->manifest()));
  const std::string deeper = indent + "  ";
  if (const auto* scan = node.As<ScanNode>()) {
    STARBIT_ASSIGN_OR_RETURN(const auto details, DescribeScan(*scan, context));
    for (const std::string& detail : details) lines.push_back(deeper + detail);
  }
  for (const PlanPtr& input : node.inputs) {
    STARBIT_RETURN_IF_ERROR(ExplainNode(*input, context, deeper, lines));
  }
  return OkStatus();
}

}  // namespace

StatusOr<std::vector<std::string>> ExplainPlan(const ExecContext& context) {
  std::vector<std::string> lines;
  STARBIT_RETURN_IF_ERROR(ExplainNode(*context.plan.root, context, "", lines));
  return lines;
}

}  // namespace starbit

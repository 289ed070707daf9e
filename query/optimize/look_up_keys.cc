// A join on the primary key of a whole table needs no hash table, as the table's image is one
// already. absorb_dimensions serves the joins whose other side is a scan. This serves the rest,
// such as groups that want the names of their keys.

#include "joinindex/image_size.h"
#include "query/optimize/estimate.h"
#include "query/optimize/rules.h"
#include "query/plan/lookup_join.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// The image is cached, but has to be made once.
constexpr double kMostImageRowsPerLookup = 64;

bool ImageFits(const JoinNode& join, const PlanContext& context) {
  const ScanNode& scan = *join.inputs[1]->As<ScanNode>();
  const uint64_t allowance = ImageAllowance(context.settings().memory_limit_bytes);
  if (MostImageBytes(context.TableOf(scan)) <= allowance) return true;
  uint64_t bytes = context.catalog().ImageBytes(scan.table, std::nullopt);
  for (const ScanColumn& column : scan.columns) {
    if (std::ranges::count(join.outputs, column.id) > 0)
      bytes += context.catalog().ImageBytes(scan.table, column.source);
  }
  return bytes <= allowance;
}

bool CanLookUp(JoinNode& join, const PlanContext& context) {
  if (!FindLookupKeys(join, context.catalog()) || !ImageFits(join, context)) return false;
  const auto rows =
      static_cast<double>(context.TableOf(*join.inputs[1]->As<ScanNode>()).live_rows());
  return rows <= kMostImageRowsPerLookup * std::max(1024.0, EstimateRows(*join.inputs[0], context));
}

void SwapWithKeys(JoinNode& join) {
  std::vector<JoinKey> keys = std::exchange(join.keys, {});
  SwapInputs(join);
  for (JoinKey& key : keys) std::swap(key.left, key.right);
  join.keys = std::move(keys);
}

}  // namespace

void LookUpKeys(PlanPtr& root, PlanContext& context) {
  if (context.settings().join_strategy >= JoinStrategy::kHash) return;
  ForEachNode(root, [&](PlanPtr& node) {
    auto* join = node->As<JoinNode>();
    if (join == nullptr || join->keys.empty()) return;
    join->is_lookup = CanLookUp(*join, context);
    if (join->is_lookup ||
        (join->join_kind != JoinKind::kInner && join->join_kind != JoinKind::kRight))
      return;
    SwapWithKeys(*join);
    join->is_lookup = CanLookUp(*join, context);
    if (!join->is_lookup) SwapWithKeys(*join);
  });
}

}  // namespace starbit

#include "query/exec/scan/partition_pruning.h"

#include <limits>
#include <numeric>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"

namespace starbit {
namespace {

constexpr ColumnId kPartitionColumn = std::numeric_limits<ColumnId>::max() - 1;

// `filter` as a predicate on kPartitionColumn, or null if it reads more than that.
ExprPtr OnPartition(const ScanInput& input, const ExprPtr& filter) {
  const ExprPtr& partition_by = input.table().schema.partition_by;
  const ExprPtr on_table = ReplaceNodes(filter, [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind != ExprKind::kColumn) return nullptr;
    return MakeColumn(input.SourceOf(node->column).value(), node->type);
  });
  ExprPtr result = ReplaceNodes(on_table, [&](const ExprPtr& node) -> ExprPtr {
    return SameExpr(*node, *partition_by) ? MakeColumn(kPartitionColumn, node->type) : nullptr;
  });
  return ColumnsOf(*result) == std::vector{kPartitionColumn} && !CanFail(*result) ? result
                                                                                  : nullptr;
}

}  // namespace

StatusOr<std::vector<uint32_t>> PartsInWantedPartitions(const ScanInput& input) {
  const Table& table = input.table();
  const ExprPtr& partition_by = table.schema.partition_by;
  std::vector<ExprPtr> filters;
  // One partition holds both -0 and 0, which a function can tell apart.
  if (partition_by != nullptr && !partition_by->type.is_floating() &&
      input.context.settings.use_primary_index) {
    for (const ExprPtr& filter : input.Filters()) {
      if (ExprPtr usable = OnPartition(input, filter)) filters.push_back(std::move(usable));
    }
  }
  if (filters.empty() || table.parts.empty()) {
    std::vector<uint32_t> all(table.parts.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::vector<Value> values;
  for (const Part& part : table.parts) values.push_back(part.partition);
  const Buffer wanted(values.size() * sizeof(uint32_t));
  STARBIT_ASSIGN_OR_RETURN(const size_t count,
                           Evaluator(MakeAnd(std::move(filters)), {&kPartitionColumn, 1})
                               .Select({{Vector::Of(partition_by->type, values)}, values.size()},
                                       wanted.as<uint32_t>()));
  return std::vector(wanted.as<uint32_t>(), wanted.as<uint32_t>() + count);
}

}  // namespace starbit

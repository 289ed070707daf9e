#pragma once

// For rules that read the same rows more than once.

#include <absl/container/flat_hash_map.h>

#include "query/optimize/plan_context.h"

namespace starbit {

// Whether the tree is small and only selects, filters, stacks and looks up rows, so that running it
// again costs about as much as reading its stored result would.
bool IsCheapToRepeat(const PlanNode& root, const PlanContext& context);

// Copies trees under new column ids.
class PlanCopier {
 public:
  explicit PlanCopier(PlanContext& context) : context_(context) {}

  // Requires: the tree is a scan, or IsCheapToRepeat.
  PlanPtr Copy(const PlanNode& node);

  // The id that a column has in the copy. It is made on first use, unless it was chosen.
  ColumnId IdOf(ColumnId column);
  std::vector<ColumnId> IdsOf(std::vector<ColumnId> columns);
  void ChooseId(ColumnId column, ColumnId id) { ids_[column] = id; }

  // `expr` over the copy. Columns that have no new id are left as they are.
  ExprPtr Renamed(const ExprPtr& expr) const;

  // Gives the columns of scans their new ids, if they have any, in the tree itself. Requires: only
  // filters and joins read them.
  void Rename(PlanPtr& root);

 private:
  void RenameInScan(ScanNode& scan);
  std::vector<ScanColumn> CopyColumns(std::vector<ScanColumn> columns);
  std::unique_ptr<ScanNode> CopyScan(const ScanNode& scan);

  PlanContext& context_;
  absl::flat_hash_map<ColumnId, ColumnId> ids_;
};

}  // namespace starbit

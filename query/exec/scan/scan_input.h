#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "index/key_set.h"
#include "query/exec/operator.h"
#include "storage/snapshot.h"

namespace starbit {

// Among the columns of a table that a scan reads, these stand for join indexes.
inline constexpr ColumnId kFirstIndexColumn = ColumnId{1} << 31;
inline bool IsIndexColumn(ColumnId column) {
  return column >= kFirstIndexColumn && column != kRowLocatorColumn;
}

// A scan node, of a fact or of one of its dimensions, with all that bears on it. A cheap view.
struct ScanInput {
  const Snapshot& snapshot() const { return *context.snapshot; }
  const Table& table() const { return snapshot().manifest().table(node.table); }

  // The table's column behind a column of the plan, if it is one of this node's own.
  std::optional<ColumnId> SourceOf(ColumnId column) const;
  // Nullopt unless all are.
  std::optional<std::vector<ColumnId>> SourcesOf(std::span<const ColumnId> columns) const;

  // The node's filters, and the offered ones that read only its own columns.
  std::vector<ExprPtr> Filters() const;

  // Whether any filter, offer or dimension can drop a row.
  bool IsFiltered() const;

  ScanInput Of(const Dimension& dimension) const;

  const ScanNode& node;
  const Offers& offers;
  const ExecContext& context;
};

}  // namespace starbit

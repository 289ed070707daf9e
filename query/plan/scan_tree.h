#pragma once

// A scan and its dimensions form a tree of tables. These find columns in it and add filters to it.

#include <memory>
#include <optional>
#include <vector>

#include "query/catalog/catalog.h"
#include "query/plan/column_set.h"
#include "query/plan/plan.h"
#include "query/settings.h"

namespace starbit {

// The copy has the same column ids, so it cannot be in one plan with the original.
std::unique_ptr<ScanNode> CopyScan(const ScanNode& scan);
Dimension CopyDimension(const Dimension& dimension);

// The position of the dimension of `scan` that provides all of `columns`, if there is one.
std::optional<size_t> DimensionProviding(const ScanNode& scan, const ColumnSet& columns);

// Whether `predicate` is true where all its columns are NULL. Nullopt if it fails there.
std::optional<bool> HoldsForNulls(const ExprPtr& predicate);

// False if it reads the row locator, which is made only for the rows that have passed.
bool CanFilterBy(const ScanNode& scan, const Expr& predicate);

// Makes the scan give only the rows that meet `predicate`, which goes to the lowest table that has
// all its columns. Requires: it reads columns, and fails for no row of their tables.
void AddScanFilter(ScanNode& scan, const ExprPtr& predicate);

// The step from `scan` to one of its dimensions, as a join index names it.
JoinHop HopTo(const ScanNode& scan, const Dimension& dimension);

// The way from a scan to one of the columns that it provides.
struct ColumnPath {
  std::vector<const Dimension*> dimensions;
  std::vector<JoinHop> hops;  // One for each.
  ColumnId source = 0;        // In the last table.
};
std::optional<ColumnPath> PathToColumn(const ScanNode& scan, ColumnId column);

// An index whose value is a column of the scan for each row that the scan gives, and that has the
// rows for which the column is padded under NULL or under "no dimension row". Null if there is
// none.
const Index* FindIndexOfColumn(const ScanNode& scan, ColumnId column, const Table& table);
// Likewise for the scan's output, if it has just one.
const Index* FindIndexOfOutput(const ScanNode& scan, const Catalog& catalog);

// The join index from which the scan reads an attribute, or null if it looks that up by its key.
const Index* FindCodedIndex(const ScanNode& scan, ColumnId column, const Catalog& catalog,
                            const Settings& settings);

}  // namespace starbit

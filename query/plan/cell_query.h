#pragma once

// Decides whether an aggregate directly above a scan can be answered from the cells of an aggregate
// index. A cell stands for all its rows if the groups and the conditions are the same for each of
// them, so those are simply evaluated on the cell's witnesses. Only the calls are restated.

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "query/catalog/catalog.h"
#include "query/plan/plan.h"
#include "query/settings.h"

namespace starbit {

struct CellQuery {
  // Where a call gets its state for a cell: from one of `measures`, or from `value`, which the
  // cell's rows share.
  struct Call {
    AggregateKind kind;
    Type argument;
    std::vector<size_t> measures = {};  // Among the aggregates of the CellLayout.
    ExprPtr value = nullptr;
    // A BIGINT: 0 for the value, or 1 more than a position in `measures`. Null if there is only
    // one.
    ExprPtr choice = nullptr;
  };

  const AggregateIndex* index = nullptr;
  std::vector<ScanColumn> columns;  // Those of the plan that cells hold. A source is a position.
  std::vector<size_t> matched;      // The attributes for which a cell needs a dimension row.
  // The dimensions whose foreign keys follow from the keys, and their columns that are read.
  std::vector<const Dimension*> looked_up;
  std::vector<ColumnId> looked_up_columns;
  std::vector<ExprPtr> filters;
  std::vector<Call> calls;
};

struct CellRequest {
  const ScanNode& scan;
  std::span<const NamedExpr> groups;
  std::span<const AggregateCall> calls;
};

// The query, which points into the request, or the reason that there is none.
std::variant<CellQuery, std::string> MatchCells(const CellRequest& request,
                                                const AggregateIndex& index, const Plan& plan,
                                                const Catalog& catalog, const Settings& settings);

// The share of the table's live rows that lie in parts with cells.
double ShareInCells(const Table& table, const AggregateIndex& index);

// Whether cells will answer for most rows, so that rules should leave the aggregate as it is.
bool CellsAnswer(const CellRequest& request, const Plan& plan, const Catalog& catalog,
                 const Settings& settings);
// Likewise for a node. It looks through a filter that the scan is yet to absorb.
bool CellsAnswer(const AggregateNode& node, const Plan& plan, const Catalog& catalog,
                 const Settings& settings);

}  // namespace starbit

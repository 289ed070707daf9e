#pragma once

#include <optional>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "compute/hash/value_set.h"
#include "index/row_set.h"
#include "storage/snapshot.h"

namespace starbit {

// A predicate as index lookups under AND and OR. It holds for every part of one table.
struct IndexQuery {
  // Gives the index that serves a column of the plan, or null.
  using IndexFinder = absl::FunctionRef<const Index*(ColumnId)>;

  // Gives the indexed values that meet a predicate on the index's column, if it can tell.
  using ValueFinder = absl::FunctionRef<std::optional<ValueSet>(const Index&, const ExprPtr&)>;

  // Finds exactly the rows for which `predicate` is true, if indexes serve all its terms.
  // `find_values` is asked for those that do more than compare a column with constants.
  static std::optional<IndexQuery> For(const ExprPtr& predicate, IndexFinder find_index,
                                       std::optional<ValueFinder> find_values = {});

  // Requires: there are terms. Those on one index become one lookup.
  static IndexQuery Combine(std::vector<IndexQuery> terms, bool is_union);

  StatusOr<RowSet> Run(const Snapshot& snapshot, const Table& table, const Part& part,
                       const WorkContext& work) const;

  void ForEachIndex(absl::FunctionRef<void(const Index&)> visit) const;

  const Index* index = nullptr;  // Set for a lookup of `values`.
  ValueSet values;
  bool is_union = false;  // Otherwise how to combine `terms`.
  std::vector<IndexQuery> terms;
};

}  // namespace starbit

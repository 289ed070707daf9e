#pragma once

#include <optional>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "compute/value_set.h"
#include "index/row_set.h"
#include "storage/snapshot.h"

namespace starbit {

// A predicate as index lookups under AND and OR. It holds for every part of one table.
struct IndexQuery {
  // Gives the index that serves a column of the plan, or null.
  using IndexFinder = absl::FunctionRef<const Index*(ColumnId)>;

  // Finds exactly the rows for which `predicate` is `outcome`, if indexes serve all its terms.
  static std::optional<IndexQuery> For(const Expr& predicate, IndexFinder find_index,
                                       bool outcome = true);

  // Requires: there are terms. Those on one index become one lookup.
  static IndexQuery Combine(std::vector<IndexQuery> terms, bool is_union);

  StatusOr<RowSet> Run(const Snapshot& snapshot, const Table& table, const Part& part) const;

  // Appends those that are not there yet.
  void ListIndexes(std::vector<const Index*>& indexes) const;

  const Index* index = nullptr;  // Set for a lookup of `values`.
  ValueSet values;
  bool is_union = false;  // Otherwise how to combine `terms`.
  std::vector<IndexQuery> terms;
};

}  // namespace starbit

#pragma once

#include <memory>
#include <vector>

#include "compute/eval/evaluator.h"
#include "query/exec/scan/attribute_gatherer.h"

namespace starbit {

// A predicate on a scan's rows that reads attributes of its dimensions, which are looked up for the
// rows that it tests. Thread-safe.
class JoinedPredicate {
 public:
  static StatusOr<std::unique_ptr<const JoinedPredicate>> Load(const ScanInput& input,
                                                               const ExprPtr& predicate);

  // The columns of the fact's table that Select needs, in order.
  const std::vector<ColumnId>& fact_columns() const { return gatherer_.fact_columns(); }

  // As Evaluator::Select, for a chunk of those. Takes its columns.
  StatusOr<size_t> Select(Chunk& chunk, uint32_t* rows) const;

 private:
  JoinedPredicate(const ScanInput& input, const ExprPtr& predicate);

  const std::unique_ptr<ScanNode> scan_;  // Its outputs are the predicate's columns.
  AttributeGatherer gatherer_;
  const Evaluator evaluator_;
};

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compute/aggregate/group_table.h"
#include "query/exec/operator.h"
#include "query/exec/projection.h"

namespace starbit {

// The place of `expr` in `exprs`, to which it is added if it is new.
size_t AddExpr(std::vector<ExprPtr>& exprs, const ExprPtr& expr);

// Turns aggregate calls into what accumulators take. FILTER makes the argument of the other rows
// NULL, and ORDER BY becomes a key beside the argument. Thread-safe.
class AggregateInputs {
 public:
  // The inputs of all calls for one chunk.
  struct Values {
    Chunk columns;
    std::vector<AggregateInput> inputs;  // They point into `columns`.
  };

  AggregateInputs(const AggregateNode& node, const ExecContext& context);

  const std::vector<AggregateSpec>& specs() const { return specs_; }
  // The calls with DISTINCT, together where they have the same inputs.
  const std::vector<std::vector<size_t>>& distinct() const { return distinct_; }

  // `first_row` is the number of the chunk's first row in a RowSequence. Requires: the phase is
  // not kFinal.
  StatusOr<Values> Evaluate(const Chunk& chunk, int64_t first_row) const;

 private:
  // Places in the projection.
  struct Sources {
    bool operator==(const Sources&) const = default;

    std::optional<size_t> first;  // None for COUNT(*).
    std::optional<size_t> second;
    // For a call that DependsOnOrder. With a `second`, its key is NULL where that is.
    bool has_order_key = false;
    std::vector<size_t> order_by;
    std::vector<SortDirection> directions;
  };

  void AddCall(const AggregateCall& call, std::vector<ExprPtr>& exprs, const WorkContext& work);
  Vector OrderKey(const Sources& sources, const Chunk& columns, int64_t first_row) const;

  // In a split plan, each range numbers its rows afresh, so its first morsel orders them too.
  std::optional<int64_t> range_start_;
  std::vector<AggregateSpec> specs_;
  std::vector<Sources> sources_;
  std::vector<std::vector<size_t>> distinct_;
  std::optional<Projection> projection_;
  bool keeps_codes_ = false;  // Of numbers, which DISTINCT groups by.
};

}  // namespace starbit

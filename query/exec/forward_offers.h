#pragma once

#include <memory>
#include <vector>

#include <absl/functional/function_ref.h>

#include "query/exec/operator.h"

namespace starbit {

// Gives the expression over an input that an output column equals, or null if a row of the input
// must not be dropped for its value.
using SourceOfColumn = absl::FunctionRef<ExprPtr(ColumnId)>;

// Pass an offer on to `input` if all its columns are columns there.
void ForwardFilter(const ExprPtr& predicate, SourceOfColumn source_of, Operator& input);
void ForwardKeys(const std::vector<ColumnId>& columns, const std::shared_ptr<const KeySet>& keys,
                 SourceOfColumn source_of, Operator& input);

// Passes a top-N's bound on to `input`, with the key computed from the columns there.
void ForwardBound(BoundOffer offer, SourceOfColumn source_of, Operator& input);
// Likewise for an operator that keeps the columns, but may drop rows.
void ForwardBoundPastFilter(BoundOffer offer, Operator& input);

// For the input `side` of a join, which may drop or repeat its rows.
void ForwardBoundToSide(BoundOffer offer, const PlanNode& side, Operator& input);

// Drops the first key that is not usable, and all after it. Returns whether any are left.
bool KeepLeadingKeys(BoundOffer& offer, absl::FunctionRef<bool(const Expr&)> is_usable);

}  // namespace starbit

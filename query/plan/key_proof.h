#pragma once

#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "query/plan/plan.h"

namespace starbit {

// Proves that an expression over a scan has one value in all rows that agree in some keys.
class KeyProof {
 public:
  // `keys` are over the ids of the scanned table's columns. Keeps a reference to `scan`.
  KeyProof(const ScanNode& scan, std::vector<ExprPtr> keys) : scan_(scan), keys_(std::move(keys)) {}

  // `is_known` tells the same for the columns that are not the table's own.
  bool Follows(const Expr& expr, absl::FunctionRef<bool(ColumnId)> is_known) const;

  // Whether `expr` computes what `stored` does over the table's ids. Operands may be exchanged.
  bool IsSame(const Expr& expr, const Expr& stored) const;

  // The table's column behind one of the plan, if it is the scan's own.
  std::optional<ColumnId> SourceOf(ColumnId column) const;

 private:
  bool IsSteadyOperand(const Expr& operand, const Expr& node) const;

  const ScanNode& scan_;
  const std::vector<ExprPtr> keys_;
};

}  // namespace starbit

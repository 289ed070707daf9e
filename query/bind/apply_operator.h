#pragma once

#include <vector>

#include "base/status.h"
#include "compute/expr/expr.h"
#include "query/sql/ast.h"

namespace starbit {

// The error suggests the nearest name.
Status CheckFunctionExists(std::string_view name);

// The typed form of an operator or a scalar function, given its bound operands. Errors carry no
// position.
StatusOr<ExprPtr> ApplyOperator(const ast::Expr& expr, std::vector<ExprPtr> args);

}  // namespace starbit

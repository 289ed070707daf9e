#pragma once

// Builds expressions by SQL's typing rules, with the implicit casts that they need. A cast of a
// constant is folded, and a constant takes the other operand's type where that keeps its value, so
// that a comparison with a column leaves the column bare. Errors carry no position.

#include <string_view>
#include <vector>

#include "compute/expr.h"

namespace starbit {

ExprPtr MakeColumn(ColumnId column, Type type);
ExprPtr MakeConstant(Value value);

// Returns `input` itself if it has the type.
StatusOr<ExprPtr> MakeCast(ExprPtr input, Type type);
StatusOr<ExprPtr> MakeCompare(CompareOp op, ExprPtr left, ExprPtr right);
// A kIn if all items are constants, and otherwise an OR of equalities.
StatusOr<ExprPtr> MakeIn(ExprPtr input, std::vector<ExprPtr> items);
// `args` is when, then, ..., else.
StatusOr<ExprPtr> MakeCase(std::vector<ExprPtr> args);
StatusOr<ExprPtr> MakeCoalesce(std::vector<ExprPtr> args);

// A function by its name in any letter case. The operators are "+", "-" (with one or two
// arguments), "*", "/", "//", "%", "||", "like" and "ilike" (with an optional third, the escape).
// EXTRACT(field FROM x) is the function named as the field. NotFound: there is no such function.
StatusOr<ExprPtr> MakeCall(std::string_view name, std::vector<ExprPtr> args);
std::vector<std::string_view> FunctionNames();

// These require BOOLEAN operands. AND and OR take in the operands of their own kind, and of one or
// no operands return that one, or TRUE and FALSE.
ExprPtr MakeAnd(std::vector<ExprPtr> args);
ExprPtr MakeOr(std::vector<ExprPtr> args);
ExprPtr MakeNot(ExprPtr input);

ExprPtr MakeIsNull(ExprPtr input);

// The type that holds the values of both, as for the branches of a CASE.
StatusOr<Type> CommonType(Type a, Type b);

}  // namespace starbit

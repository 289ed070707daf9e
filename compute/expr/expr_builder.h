#pragma once

// Builds expressions by SQL's typing rules, with the implicit casts that they need. A cast, call
// or comparison of constants is folded. A comparison puts its constant on the right, and adjusts it
// to the type of the other side, so that a column stays bare. Errors carry no position.

#include <string_view>
#include <vector>

#include "compute/expr/expr.h"

namespace starbit {

ExprPtr MakeColumn(ColumnId column, Type type);
// A string or an integer made here is a literal: it adapts to the type of another operand.
ExprPtr MakeConstant(Value value);

// Returns `input` itself if it has the type, except that a literal ceases to be one.
StatusOr<ExprPtr> MakeCast(ExprPtr input, Type type);
// Likewise, with NULL for a value that has no counterpart.
StatusOr<ExprPtr> MakeTryCast(ExprPtr input, Type type);
// What the values of `expr` compare by: the length of an interval, and otherwise themselves.
ExprPtr ComparedForm(ExprPtr expr);
StatusOr<ExprPtr> MakeCompare(CompareOp op, ExprPtr left, ExprPtr right);
// A kIn of the constant items, in an OR with an equality for each of the others.
StatusOr<ExprPtr> MakeIn(ExprPtr input, std::vector<ExprPtr> items);
// `args` is when, then, ..., else.
StatusOr<ExprPtr> MakeCase(std::vector<ExprPtr> args);
StatusOr<ExprPtr> MakeCoalesce(std::vector<ExprPtr> args);

// A function by its name in any letter case. The operators are "+", "-" (with one or two
// arguments), "*", "/", "//", "%", "||", "&", "|", "<<", ">>", "~", "like" and "ilike" (with an
// optional third, the escape). NotFound: there is no such function.
StatusOr<ExprPtr> MakeCall(std::string_view name, std::vector<ExprPtr> args);
std::vector<std::string_view> FunctionNames();

// EXTRACT(field FROM input), which is a call of the function named as the field.
StatusOr<ExprPtr> MakeExtract(std::string_view field, ExprPtr input);
// INTERVAL amount unit, for a unit such as "DAY" or "hours".
StatusOr<ExprPtr> MakeInterval(ExprPtr amount, std::string_view unit);
bool IsIntervalUnit(std::string_view word);

// These require BOOLEAN operands. AND and OR take in the operands of their own kind, and of one or
// no operands return that one, or TRUE and FALSE.
ExprPtr MakeAnd(std::vector<ExprPtr> args);
ExprPtr MakeOr(std::vector<ExprPtr> args);
ExprPtr MakeNot(ExprPtr input);

ExprPtr MakeIsNull(ExprPtr input);

// `value` in the rows that pass `filter`, and NULL in the others. With no filter, `value` itself.
ExprPtr WhereTrue(const ExprPtr& filter, const ExprPtr& value);

// The type that holds the values of both, as for the branches of a CASE.
StatusOr<Type> CommonType(Type a, Type b);

}  // namespace starbit

#pragma once

// The rules by which operands of different types meet, for the builders and the functions.

#include <span>

#include "compute/expr/expr.h"

namespace starbit {

// Stands in for a 128-bit integer: the type of integer sums and of the largest literals.
inline constexpr Type kWideInteger = Type::Decimal(Type::kMaxPrecision, 0);

// The digits before the point that a value may have. Requires: an integer or DECIMAL type.
int WholeDigits(Type type);

// The DECIMAL with that many digits before and after the point, or fewer before if 38 are too few.
Type DecimalWith(int whole_digits, int scale);

// The type of an integer literal: INTEGER, BIGINT or kWideInteger.
Type TypeOfIntegerLiteral(Int128 value);

inline bool IsStringLiteral(const Expr& expr) {
  return expr.is_literal && expr.type.id == TypeId::kVarchar;
}

// Whether `expr` is an integer literal, and `type` an integer type that holds it.
bool IsIntegerLiteralWithin(const Expr& expr, Type type);

// Casts all of `exprs` to the type that holds them, and returns it. Literals adapt to the others.
StatusOr<Type> UnifyTypes(std::span<ExprPtr> exprs);

// A constant that keeps its type.
ExprPtr MakeTypedConstant(Value value);

// The value of `expr` as a constant, if all its operands are constants and it has one. An error is
// left to the evaluator, since no row may need the value.
ExprPtr FoldIfConstant(ExprPtr expr);

}  // namespace starbit

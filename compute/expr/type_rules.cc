#include "compute/expr/type_rules.h"

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

bool Holds(Type wide, Type narrow) {
  const IntegerBounds bounds = BoundsOf(wide);
  return IsWithin(BoundsOf(narrow).min, bounds) && IsWithin(BoundsOf(narrow).max, bounds);
}

Type CommonIntegerType(Type a, Type b) {
  for (const Type type :
       {a, b, Type(TypeId::kSmallInt), Type(TypeId::kInteger), Type(TypeId::kBigInt)}) {
    if (Holds(type, a) && Holds(type, b)) return type;
  }
  return kWideInteger;
}

bool Yields(const Expr& literal, Type type) {
  return (IsStringLiteral(literal) && type.id != TypeId::kNull) ||
         IsIntegerLiteralWithin(literal, type);
}

}  // namespace

int WholeDigits(Type type) {
  if (type.id == TypeId::kDecimal) return type.precision - type.scale;
  const Int128 max = BoundsOf(type).max;
  int digits = 1;
  while (PowerOfTen(digits) <= max) ++digits;
  return digits;
}

Type DecimalWith(int whole_digits, int scale) {
  return Type::Decimal(std::min(whole_digits + scale, Type::kMaxPrecision), scale);
}

Type TypeOfIntegerLiteral(Int128 value) {
  if (IsWithin(value, BoundsOf(TypeId::kInteger))) return TypeId::kInteger;
  return IsWithin(value, BoundsOf(TypeId::kBigInt)) ? TypeId::kBigInt : kWideInteger;
}

bool IsIntegerLiteralWithin(const Expr& expr, Type type) {
  return expr.is_literal && IsExactNumber(expr.type) && type.is_integer() &&
         IsWithin(expr.value.As<Int128>(), BoundsOf(type));
}

StatusOr<Type> CommonType(Type a, Type b) {
  if (a.id > b.id) std::swap(a, b);
  if (a == b || a.id == TypeId::kNull) return b;
  if (a.id == TypeId::kBoolean && b.is_integer()) return b;
  if (IsPointInTime(a) && IsPointInTime(b)) return b;
  if (a.id == TypeId::kVarchar && b.id == TypeId::kJson) return a;
  if (!a.is_numeric() || !b.is_numeric()) {
    return InvalidArgument("cannot mix values of types ", a.ToString(), " and ", b.ToString(),
                           " without a CAST");
  }
  if (b.is_floating()) return b;
  if (a.is_floating()) return a;
  if (b.is_integer()) return CommonIntegerType(a, b);
  return DecimalWith(std::max(WholeDigits(a), WholeDigits(b)), std::max(a.scale, b.scale));
}

StatusOr<Type> UnifyTypes(std::span<ExprPtr> exprs) {
  Type type;
  const Expr* literal = nullptr;  // Set while `type` is only that of this literal.
  for (const ExprPtr& expr : exprs) {
    if (expr->type.id == TypeId::kNull || (IsStringLiteral(*expr) && Yields(*expr, type))) continue;
    if (type.id == TypeId::kNull || (literal != nullptr && Yields(*literal, expr->type))) {
      const bool stays_open = expr->is_literal && (literal == nullptr || IsStringLiteral(*literal));
      type = expr->type;
      literal = stays_open ? expr.get() : nullptr;
    } else {
      if (!Yields(*expr, type)) {
        STARBIT_ASSIGN_OR_RETURN(type, CommonType(type, expr->type));
      }
      literal = nullptr;
    }
  }
  for (ExprPtr& expr : exprs) {
    STARBIT_ASSIGN_OR_RETURN(expr, MakeCast(expr, type));
  }
  return type;
}

}  // namespace starbit

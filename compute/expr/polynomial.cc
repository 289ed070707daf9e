#include "compute/expr/polynomial.h"

#include <utility>

#include "compute/expr/bounds.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

using Term = Polynomial::Term;

// More would unpack the same columns too often.
constexpr size_t kMostTerms = 6;

std::optional<Polynomial> ConstantOf(Int128 value) {
  if (!IsWithin(value, Widen(kAllIntegers))) return std::nullopt;
  return Polynomial{{{static_cast<int64_t>(value), {}}}, {value, value}};
}

std::optional<std::vector<Term>> MultiplyTerms(const Polynomial& a, const Polynomial& b) {
  std::vector<Term> terms;
  for (const Term& left : a.terms) {
    for (const Term& right : b.terms) {
      Term& term = terms.emplace_back(left);
      term.factors.insert(term.factors.end(), right.factors.begin(), right.factors.end());
      if (term.factors.size() > Polynomial::kMostFactors ||
          __builtin_mul_overflow(left.coefficient, right.coefficient, &term.coefficient)) {
        return std::nullopt;
      }
    }
  }
  return terms;
}

// Makes one factor of a constant and a column, so that a product of it stays one term.
bool FoldConstant(const Term& constant, Term& linear) {
  if (!constant.factors.empty() || linear.factors.size() != 1) return false;
  const int64_t sign = linear.coefficient;
  Polynomial::Factor& factor = linear.factors[0];
  if ((sign != 1 && sign != -1) || factor.addend != 0) return false;
  factor = {factor.column, constant.coefficient, factor.negated != (sign < 0)};
  linear.coefficient = 1;
  return true;
}

std::optional<std::vector<Term>> AddTerms(std::vector<Term> a, std::vector<Term> b, int64_t sign) {
  for (Term& term : b) {
    if (__builtin_mul_overflow(term.coefficient, sign, &term.coefficient)) return std::nullopt;
  }
  if (a.size() == 1 && b.size() == 1) {
    if (FoldConstant(a[0], b[0])) return b;
    if (FoldConstant(b[0], a[0])) return a;
  }
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::optional<Polynomial> Combine(ArithmeticOp op, const std::optional<Polynomial>& a,
                                  const std::optional<Polynomial>& b, Type type) {
  if (!a || !b) return std::nullopt;
  const std::optional<IntegerBounds> bounds = BoundsOfArithmetic(op, a->bounds, b->bounds);
  if (!bounds || !Encloses(BoundsOf(type), *bounds) || !Encloses(Widen(kAllIntegers), *bounds)) {
    return std::nullopt;
  }
  std::optional<std::vector<Term>> terms =
      op == ArithmeticOp::kMultiply
          ? MultiplyTerms(*a, *b)
          : AddTerms(a->terms, b->terms, op == ArithmeticOp::kAdd ? 1 : -1);
  if (!terms || terms->size() > kMostTerms) return std::nullopt;
  return Polynomial{*std::move(terms), *bounds};
}

// `expr` as a value of `type`.
std::optional<Polynomial> Rescaled(const Expr& expr, Type type, Polynomial::ColumnBounds bounds) {
  if (type.scale < expr.type.scale) return std::nullopt;
  return Combine(ArithmeticOp::kMultiply, Polynomial::Of(expr, bounds),
                 ConstantOf(PowerOfTen(type.scale - expr.type.scale)), type);
}

}  // namespace

std::optional<Polynomial> Polynomial::Of(const Expr& expr, ColumnBounds bounds_of) {
  const Type type = expr.type;
  if (!IsExactNumber(type)) return std::nullopt;
  if (expr.kind == ExprKind::kConstant) {
    return expr.value.is_null() ? std::nullopt : ConstantOf(expr.value.As<Int128>());
  }
  if (expr.kind == ExprKind::kColumn) {
    const std::optional<IntRange> bounds = bounds_of(expr.column);
    if (!bounds) return std::nullopt;
    return Polynomial{{{1, {{expr.column}}}}, Widen(*bounds)};
  }
  if (expr.kind == ExprKind::kCast) return Rescaled(*expr.args[0], type, bounds_of);

  const std::optional<ArithmeticOp> op = ArithmeticOpOf(expr);
  if (op == ArithmeticOp::kMultiply) {
    return Combine(*op, Of(*expr.args[0], bounds_of), Of(*expr.args[1], bounds_of), type);
  }
  if (op != ArithmeticOp::kAdd && op != ArithmeticOp::kSubtract) return std::nullopt;
  return Combine(*op,
                 expr.args.size() == 1 ? ConstantOf(0) : Rescaled(*expr.args[0], type, bounds_of),
                 Rescaled(*expr.args.back(), type, bounds_of), type);
}

}  // namespace starbit

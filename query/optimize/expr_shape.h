#pragma once

// Questions about the form of an expression that several rules ask.

#include <optional>
#include <span>
#include <utility>

#include "compute/expr/expr.h"
#include "query/plan/column_set.h"
#include "query/plan/plan.h"

namespace starbit {

bool ReadsColumns(const Expr& expr);

// Whether `expr` is the constant `truth`.
bool IsConstant(const Expr& expr, bool truth);

// Whether `expr` may be copied to each of its uses. The bound keeps nested queries that use a
// column twice from growing a plan exponentially.
bool IsSmall(const Expr& expr);

// Whether `conjuncts` has one that is the same as `expr`.
bool HasConjunct(std::span<const ExprPtr> conjuncts, const Expr& expr);

// The column that `expr` reads, if it reads exactly one.
std::optional<ColumnId> OnlyColumn(const Expr& expr);

// `expr` with `replacement`, which has the same type, in place of a column.
ExprPtr ReplaceColumn(const ExprPtr& expr, ColumnId column, const ExprPtr& replacement);

// `expr` with each of these columns replaced by what computes it. Other columns stay.
ExprPtr WithDefinitions(const ExprPtr& expr, std::span<const NamedExpr> columns);

// The operands of an AND, or else the expression itself.
std::span<const ExprPtr> TermsOf(const ExprPtr& expr);

// The columns of `a = b`, if both are bare but for casts that change no stored value.
std::optional<std::pair<ColumnId, ColumnId>> EquatedColumns(const Expr& expr);

// Whether `expr` is a comparison by <, <=, > or >=.
bool IsInequality(const Expr& expr);

// The same inequality, written the other way round.
ExprPtr WithOperandsSwapped(const Expr& inequality);

// The `p` of `p IS DISTINCT FROM FALSE`, or null.
ExprPtr OperandOfIsNotFalse(const Expr& expr);

// If one operand of a comparison is over `left` and the other over `right`, the position of the
// first.
std::optional<size_t> LeftOperandOf(const Expr& comparison, const ColumnSet& left,
                                    const ColumnSet& right);

// If `expr` is an equality with one operand over `left` and the other over `right`, so that it can
// be a hash key, the position of the operand over `left`.
std::optional<size_t> LeftOperandOfKey(const Expr& expr, const ColumnSet& left,
                                       const ColumnSet& right);

}  // namespace starbit

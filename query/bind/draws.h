#pragma once

// Volatile calls and defaults. query/plan/shared_sequence.h says how they are kept from the rules.
//
// Each of these adds its draw to `pending`, to be made for each row. If that is null, it draws
// once, now, and gives a constant.

#include "query/bind/bind_context.h"
#include "query/bind/subqueries.h"

namespace starbit {

// random, uuid, nextval or setval.
bool IsVolatileCall(const ast::Expr& expr);
// Whether it is uuid() by any of its names.
bool IsUuidCall(const ast::Expr& expr);

// Requires: IsVolatileCall(call).
StatusOr<ExprPtr> BindVolatileCall(BindContext& context, const ast::Expr& call,
                                   Subqueries* pending);

// The sequence that an argument names.
StatusOr<const Sequence*> FindNamedSequence(BindContext& context, const ast::Expr& name);
// The last value that was drawn from it.
StatusOr<Value> CurrentValueOf(BindContext& context, const ast::Expr& name);

// What a column takes when no value is given.
StatusOr<ExprPtr> BindDefault(BindContext& context, const ColumnSchema& column,
                              Subqueries* pending);

// The rows that TABLESAMPLE or USING SAMPLE keeps.
StatusOr<PlanPtr> BindSample(BindContext& context, const ast::Sample& sample, PlanPtr rows);

}  // namespace starbit

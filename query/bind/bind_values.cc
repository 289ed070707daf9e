#include "query/bind/bind_values.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/draws.h"
#include "query/bind/expr_binder.h"
#include "query/bind/project_builder.h"
#include "query/bind/set_operation.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

// A string literal takes the type of the other values.
StatusOr<Type> CommonTypeAt(BindContext& context, const ast::Values& values, size_t position) {
  Type type;
  bool has_string = false;
  for (const ast::ExprList row : values.rows) {
    const ast::Expr& expr = *row[position];
    if (expr.kind == ast::ExprKind::kString) {
      has_string = true;
      continue;
    }
    // It is evaluated again later, and must not draw twice.
    STARBIT_ASSIGN_OR_RETURN(const Value value,
                             IsVolatileCall(expr) && SameName(expr.text, "nextval")
                                 ? Value::BigInt(0)
                                 : BindConstant(context, expr, "VALUES"));
    STARBIT_ASSIGN_OR_RETURN(type,
                             context.source.Locate(expr.offset, CommonType(type, value.type())));
  }
  return has_string && type.id == TypeId::kNull ? Type(TypeId::kVarchar) : type;
}

// `target` may be null.
StatusOr<Vector> EvaluateAt(BindContext& context, const ast::Values& values, size_t position,
                            Type type, const ColumnSchema* target) {
  std::vector<Value> column;
  column.reserve(values.rows.size());
  for (const ast::ExprList row : values.rows) {
    const ast::Expr& expr = *row[position];
    if (target != nullptr && expr.kind == ast::ExprKind::kDefault) {
      STARBIT_ASSIGN_OR_RETURN(const ExprPtr value, BindDefault(context, *target, nullptr));
      column.push_back(value->value);
    } else {
      STARBIT_ASSIGN_OR_RETURN(column.emplace_back(), BindConstant(context, expr, "VALUES", type));
    }
  }
  return Vector::Of(type, column);
}

// For a list that reads columns or subqueries, each row is a query of its own.
StatusOr<Relation> BindComputedRow(BindContext& context, ast::ExprList row,
                                   std::span<const ColumnSchema* const> targets,
                                   const Surroundings& surroundings) {
  STARBIT_RETURN_IF_ERROR(context.CountTable(row[0]->offset));
  Scope scope(context, surroundings);
  Subqueries subqueries;
  ExprBinder binder(context, scope, {"VALUES", &subqueries});
  ProjectBuilder projection(context);
  ColumnSet needed;
  Relation relation = {MakeOneRow()};
  for (size_t i = 0; i < row.size(); ++i) {
    ExprPtr value;
    if (!targets.empty() && row[i]->kind == ast::ExprKind::kDefault) {
      STARBIT_ASSIGN_OR_RETURN(value, BindDefault(context, *targets[i], nullptr));
    } else {
      STARBIT_ASSIGN_OR_RETURN(
          value, targets.empty() ? binder.Bind(*row[i]) : binder.BindAs(*row[i], targets[i]->type));
    }
    needed.AddColumnsOf(*value);
    const ExprPtr column = projection.Add(value);
    relation.columns.push_back({context.Keep(StrCat("col", i)),
                                value->type.id == TypeId::kNull ? MakeConstant(Value()) : column});
  }
  subqueries.JoinNeeded(needed, relation.node);
  relation.node = std::move(projection).Build(std::move(relation.node));
  return relation;
}

StatusOr<Relation> BindComputedRows(BindContext& context, const ast::Values& values,
                                    std::span<const ColumnSchema* const> targets,
                                    const Surroundings& surroundings) {
  std::vector<Relation> rows;
  for (const ast::ExprList row : values.rows) {
    STARBIT_ASSIGN_OR_RETURN(rows.emplace_back(),
                             BindComputedRow(context, row, targets, surroundings));
  }
  if (rows.size() == 1) return std::move(rows[0]);
  return MakeUnionAll(context, std::move(rows), values.rows[1][0]->offset);
}

bool ReadsRows(ast::ExprList row) {
  return std::any_of(row.begin(), row.end(),
                     [](const ast::Expr* value) { return value->reads_rows; });
}

}  // namespace

StatusOr<Relation> BindValues(BindContext& context, const ast::Values& values,
                              std::span<const ColumnSchema* const> targets,
                              const Surroundings& surroundings) {
  const ast::ExprList first_row = values.rows[0];
  if (first_row.size() > kMaxColumns) {
    return context.source.Error(first_row[kMaxColumns]->offset, "a row has more than ", kMaxColumns,
                                " columns");
  }
  if (std::any_of(values.rows.begin(), values.rows.end(), ReadsRows)) {
    return BindComputedRows(context, values, targets, surroundings);
  }
  auto node = std::make_unique<ValuesNode>();
  node->rows.rows = values.rows.size();
  std::vector<NamedValue> columns;
  for (size_t i = 0; i < first_row.size(); ++i) {
    const ColumnSchema* target = targets.empty() ? nullptr : targets[i];
    STARBIT_ASSIGN_OR_RETURN(Type type, target != nullptr ? StatusOr<Type>(target->type)
                                                          : CommonTypeAt(context, values, i));
    const bool bare_nulls = type.id == TypeId::kNull;
    if (bare_nulls) type = TypeId::kInteger;
    STARBIT_ASSIGN_OR_RETURN(node->rows.columns.emplace_back(),
                             EvaluateAt(context, values, i, type, target));
    const std::string_view name = context.Keep(StrCat("col", i));
    const ExprPtr column = context.NewColumn(std::string(name), type);
    node->columns.push_back(column->column);
    columns.push_back({name, bare_nulls ? MakeConstant(Value()) : column});
  }
  return Relation{std::move(node), std::move(columns)};
}

}  // namespace starbit

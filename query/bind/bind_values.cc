#include "query/bind/bind_values.h"

#include <memory>
#include <utility>

#include "compute/expr_builder.h"
#include "query/bind/expr_binder.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

StatusOr<Type> CommonTypeAt(BindContext& context, const ast::Values& values, size_t position) {
  Type type;
  for (const ast::ExprList row : values.rows) {
    const ast::Expr& expr = *row[position];
    STARBIT_ASSIGN_OR_RETURN(const Value value, BindConstant(context, expr, "VALUES"));
    STARBIT_ASSIGN_OR_RETURN(type,
                             context.source.Locate(expr.offset, CommonType(type, value.type())));
  }
  return type;
}

// `target` may be null.
StatusOr<Vector> EvaluateAt(BindContext& context, const ast::Values& values, size_t position,
                            Type type, const ColumnSchema* target) {
  std::vector<Value> column;
  column.reserve(values.rows.size());
  for (const ast::ExprList row : values.rows) {
    const ast::Expr& expr = *row[position];
    if (target != nullptr && expr.kind == ast::ExprKind::kDefault) {
      column.push_back(DefaultOf(*target));
    } else {
      STARBIT_ASSIGN_OR_RETURN(column.emplace_back(), BindConstant(context, expr, "VALUES", type));
    }
  }
  return Vector::Of(type, column);
}

}  // namespace

Value DefaultOf(const ColumnSchema& column) {
  return column.default_value.is_null() ? Value::Null(column.type) : column.default_value;
}

StatusOr<Relation> BindValues(BindContext& context, const ast::Values& values,
                              std::span<const ColumnSchema* const> targets) {
  const ast::ExprList first_row = values.rows[0];
  if (first_row.size() > kMaxColumns) {
    return context.source.Error(first_row[kMaxColumns]->offset, "a row has more than ", kMaxColumns,
                                " columns");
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

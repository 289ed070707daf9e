#include "query/bind/project_builder.h"

#include <memory>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/plan/plan_tree.h"

namespace starbit {

ExprPtr WithStorableType(const ExprPtr& expr) {
  return expr->type.id == TypeId::kNull ? MakeConstant(Value::Null(TypeId::kInteger)) : expr;
}

ExprPtr ProjectBuilder::Add(const ExprPtr& expr, std::string_view name) {
  ExprPtr value = WithStorableType(expr);
  ExprPtr column = value;
  if (value->kind == ExprKind::kColumn && !passed_through_.Contains(value->column) &&
      !context_.IsOuterColumn(value->column)) {
    passed_through_.Add(value->column);
  } else {
    column =
        context_.NewColumnFor(name.empty() ? context_.Format(*value) : QuoteName(name), *value);
  }
  columns_.push_back({column->column, std::move(value)});
  return column;
}

ColumnId ProjectBuilder::FindOrAdd(const ExprPtr& expr) {
  for (const NamedExpr& column : columns_) {
    if (SameExpr(*column.expr, *expr)) return column.id;
  }
  return Add(expr)->column;
}

void ProjectBuilder::AddAllOf(const PlanNode& input) {
  ForEachProvidedColumn(
      input, [&](ColumnId column) { Add(MakeColumn(column, context_.plan.columns[column].type)); });
}

PlanPtr ProjectBuilder::Build(PlanPtr input) && {
  auto node = std::make_unique<ProjectNode>();
  node->columns = std::move(columns_);
  node->inputs.push_back(std::move(input));
  return node;
}

}  // namespace starbit

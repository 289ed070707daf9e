#include "query/bind/bind_from.h"

#include <utility>

#include "compute/expr_builder.h"
#include "query/bind/bind_files.h"
#include "query/bind/bind_query.h"
#include "query/bind/expr_binder.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

StatusOr<PlanPtr> BindSystemTable(BindContext& context, const ast::Name& name,
                                  const ast::Name& alias, Scope& scope) {
  STARBIT_ASSIGN_OR_RETURN(
      SystemTable table,
      context.source.Locate(name.offset, context.catalog.ReadSystemTable(name.text)));
  auto values = std::make_unique<ValuesNode>();
  values->rows = std::move(table.rows);
  for (const Field& field : table.fields) {
    const ExprPtr column = context.NewColumn(QuoteName(field.name), field.type);
    values->columns.push_back(column->column);
    scope.AddColumn(alias.empty() ? name.text : alias.text, {context.Keep(field.name), column});
  }
  return values;
}

StatusOr<PlanPtr> BindTable(BindContext& context, const ast::TableRef& ref, Scope& scope) {
  if (const auto* name = std::get_if<ast::TableName>(&ref.source)) {
    if (SameName(name->schema.text, "system")) {
      return BindSystemTable(context, name->name, ref.alias, scope);
    }
    STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(*name));
    return BindScan(*table, ref.alias, scope);
  }
  const auto* files = std::get_if<ast::Files>(&ref.source);
  STARBIT_ASSIGN_OR_RETURN(
      Relation derived, files != nullptr
                            ? BindFileScan(context, *files)
                            : BindQuery(context, *std::get<ast::DerivedTable>(ref.source).query));
  for (NamedValue& column : derived.columns) scope.AddColumn(ref.alias.text, std::move(column));
  return std::move(derived.node);
}

// Returns the equality of the two columns called `name`, and leaves that name one meaning.
StatusOr<ExprPtr> BindUsing(BindContext& context, JoinKind kind, const ast::Name& name,
                            Scope& left_scope, Scope& right_scope) {
  STARBIT_ASSIGN_OR_RETURN(const NamedValue left, left_scope.Resolve("", name));
  STARBIT_ASSIGN_OR_RETURN(const NamedValue right, right_scope.Resolve("", name));
  right_scope.Redefine(name.text, nullptr);
  if (kind == JoinKind::kRight) left_scope.Redefine(name.text, right.value);
  if (kind == JoinKind::kFull) {
    STARBIT_ASSIGN_OR_RETURN(
        ExprPtr either,
        context.source.Locate(name.offset, MakeCoalesce({left.value, right.value})));
    left_scope.Redefine(name.text, std::move(either));
  }
  return context.source.Locate(name.offset,
                               MakeCompare(CompareOp::kEqual, left.value, right.value));
}

StatusOr<PlanPtr> BindJoin(BindContext& context, const ast::Join& join, Scope& scope) {
  Scope right_scope(context);
  STARBIT_ASSIGN_OR_RETURN(PlanPtr left, BindFrom(context, *join.left, scope));
  STARBIT_ASSIGN_OR_RETURN(PlanPtr right, BindFrom(context, *join.right, right_scope));
  std::vector<ExprPtr> conditions;
  for (const ast::Name& name : join.using_columns) {
    STARBIT_ASSIGN_OR_RETURN(conditions.emplace_back(),
                             BindUsing(context, join.kind, name, scope, right_scope));
  }
  scope.Append(std::move(right_scope));
  if (join.on != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(conditions, ExprBinder(context, scope, {"ON"}).BindConjuncts(join.on));
  }
  return MakeJoin(join.kind, std::move(left), std::move(right), std::move(conditions));
}

}  // namespace

std::unique_ptr<ScanNode> BindScan(const Table& table, const ast::Name& alias, Scope& scope) {
  const std::string_view name = alias.empty() ? table.schema.name : alias.text;
  auto scan = std::make_unique<ScanNode>();
  scan->table = table.id;
  scan->alias = name;
  scope.AddScan(name, table.schema, *scan);
  return scan;
}

StatusOr<PlanPtr> BindFrom(BindContext& context, const ast::TableRef& from, Scope& scope) {
  if (const auto* join = std::get_if<ast::Join>(&from.source)) {
    return BindJoin(context, *join, scope);
  }
  STARBIT_ASSIGN_OR_RETURN(PlanPtr node, BindTable(context, from, scope));
  STARBIT_RETURN_IF_ERROR(scope.Rename(from.column_aliases));
  return node;
}

}  // namespace starbit

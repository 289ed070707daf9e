#include "query/bind/common_tables.h"

#include <memory>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/project_builder.h"
#include "query/bind/set_operation.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// Makes `table` a working table with columns like those of `first`, and returns its node.
std::unique_ptr<RecursionNode> BeginRecursion(BindContext& context, const Relation& first,
                                              CommonTable& table) {
  auto node = std::make_unique<RecursionNode>();
  auto placeholder = std::make_unique<ValuesNode>();
  for (const NamedValue& column : first.columns) {
    const ExprPtr value = WithStorableType(column.value);
    table.columns.push_back({column.name, context.NewColumnFor(QuoteName(column.name), *value)});
    node->columns.push_back(context.NewColumnFor(QuoteName(column.name), *value)->column);
    node->working_columns.push_back(table.columns.back().value->column);
    placeholder->rows.columns.emplace_back(value->type, 0);
  }
  placeholder->columns = node->working_columns;
  table.shared = static_cast<uint32_t>(context.plan.shared.size());
  context.plan.shared.push_back({.name = StrCat("last round of ", table.definition.name.text),
                                 .root = std::move(placeholder),
                                 .is_materialized = true,
                                 .recursion = node->columns[0]});
  return node;
}

// The first of the two inputs gives the names and the types.
StatusOr<Relation> FinishRecursion(BindContext& context, std::unique_ptr<RecursionNode> node,
                                   std::vector<Relation> inputs) {
  std::vector<NamedValue> columns = inputs[0].columns;
  for (size_t i = 0; i < columns.size(); ++i)
    columns[i].value = MakeColumn(node->columns[i], context.plan.columns[node->columns[i]].type);
  for (Relation& input : inputs) {
    for (size_t i = 0; i < columns.size(); ++i) {
      ExprPtr& value = input.columns[i].value;
      STARBIT_ASSIGN_OR_RETURN(value, MakeCast(value, columns[i].value->type));
    }
    node->inputs.push_back(Projected(context, std::move(input)).node);
    node->sources.push_back(node->inputs.back()->Outputs());
  }
  return Relation{std::move(node), std::move(columns)};
}

// A UNION under RECURSIVE, whose last query may read `self`.
StatusOr<Relation> BindRecursiveUnion(BindContext& context, CommonTable& self,
                                      const ast::SetOperation& operation) {
  const ast::CommonTable& definition = self.definition;
  const BindContext::Descent descent(context, 5);
  STARBIT_RETURN_IF_ERROR(descent.Check(definition.name.offset));
  const size_t outer_references = context.outer_references.size();
  WithClause with;
  STARBIT_ASSIGN_OR_RETURN(const Surroundings inner, with.Bind(context, definition.query->with,
                                                               {self.surroundings.outer, &self}));
  const std::span queries = operation.inputs;
  std::vector<Relation> inputs;
  STARBIT_RETURN_IF_ERROR(
      BindSetInputs(context, operation, queries.first(queries.size() - 1), inner, inputs));
  if (inputs.size() > 1) {
    STARBIT_ASSIGN_OR_RETURN(Relation first,
                             MakeUnionAll(context, std::exchange(inputs, {}), queries[1].start));
    inputs.push_back(std::move(first));
  }
  STARBIT_RETURN_IF_ERROR(RenameColumns(context, definition.column_aliases, inputs[0]));
  std::unique_ptr<RecursionNode> node = BeginRecursion(context, inputs[0], self);
  STARBIT_RETURN_IF_ERROR(BindSetInputs(context, operation, queries.last(1), inner, inputs));
  if (!self.is_read) return CombineSetInputs(context, operation, std::move(inputs));
  if (context.outer_references.size() > outer_references) {
    return context.source.Error(
        definition.name.offset,
        "a recursive query that reads a column of an outer query is not supported");
  }
  node->is_distinct = !operation.all;
  return context.source.Locate(queries.back().start,
                               FinishRecursion(context, std::move(node), std::move(inputs)));
}

StatusOr<Relation> BindDefinition(BindContext& context, const ast::CommonTable& definition,
                                  Surroundings surroundings) {
  CommonTable self(definition, surroundings, context);
  self.is_working_table = true;
  if (definition.recursive) surroundings.common_tables = &self;
  const auto* operation = std::get_if<ast::SetOperation>(&definition.query->body);
  if (definition.recursive && operation != nullptr &&
      operation->kind == ast::SetOperation::Kind::kUnion && !operation->by_name) {
    return BindRecursiveUnion(context, self, *operation);
  }
  STARBIT_ASSIGN_OR_RETURN(Relation relation, BindQuery(context, *definition.query, surroundings));
  STARBIT_RETURN_IF_ERROR(RenameColumns(context, definition.column_aliases, relation));
  return relation;
}

PlanPtr InPlaceOf(const SharedScanNode& scan, PlanPtr shared, const Plan& plan) {
  auto project = std::make_unique<ProjectNode>();
  for (const ScanColumn& column : scan.columns) {
    project->columns.push_back(
        {column.id, MakeColumn(column.source, plan.columns[column.source].type)});
  }
  project->inputs.push_back(std::move(shared));
  return project;
}

}  // namespace

Status CommonTable::Define(BindContext& context) {
  const size_t outer_references = context.outer_references.size();
  const size_t draws = context.draws;
  STARBIT_ASSIGN_OR_RETURN(Relation relation, BindDefinition(context, definition, surroundings));
  if (context.outer_references.size() > outer_references || definition.materialized == false) {
    return OkStatus();
  }
  shared = static_cast<uint32_t>(context.plan.shared.size());
  context.plan.shared.push_back({std::string(definition.name.text), std::move(relation.node)});
  context.plan.shared.back().is_materialized =
      definition.materialized.value_or(false) || context.draws > draws;
  columns = std::move(relation.columns);
  return OkStatus();
}

StatusOr<Relation> CommonTable::Read(BindContext& context, uint32_t offset) const {
  const bool is_at_hand = shared && owner == &context;
  if (is_working_table && !is_at_hand) {
    return context.source.Error(offset,
                                "a recursive query must be a UNION with no ORDER BY or LIMIT, and "
                                "only the last of its queries may read it");
  }
  is_read = true;
  if (!is_at_hand) return BindDefinition(context, definition, surroundings);
  auto scan = std::make_unique<SharedScanNode>();
  scan->shared = *shared;
  std::vector<NamedValue> own = columns;
  for (NamedValue& column : own) {
    if (column.value->kind != ExprKind::kColumn) continue;
    const ColumnId source = column.value->column;
    column.value = context.NewColumnFor(QuoteName(column.name), *column.value);
    scan->columns.push_back({column.value->column, source});
  }
  return Relation{std::move(scan), std::move(own)};
}

StatusOr<Surroundings> WithClause::Bind(BindContext& context,
                                        std::span<const ast::CommonTable> definitions,
                                        Surroundings around) {
  for (const ast::CommonTable& definition : definitions) {
    CommonTable& table = tables_.emplace_front(definition, around, context);
    STARBIT_RETURN_IF_ERROR(table.Define(context));
    around.common_tables = &table;
  }
  return around;
}

void InlineSharedPlansReadOnce(Plan& plan) {
  if (plan.shared.empty()) return;
  std::vector<std::vector<PlanPtr*>> readers(plan.shared.size());
  const auto find_readers = [&](PlanPtr& root) {
    ForEachNode(root, [&](PlanPtr& node) {
      if (const auto* scan = node->As<SharedScanNode>()) readers[scan->shared].push_back(&node);
    });
  };
  find_readers(plan.root);
  for (size_t i = plan.shared.size(); i-- > 0;) {
    if (!readers[i].empty()) find_readers(plan.shared[i].root);
  }

  std::vector<SharedPlan> kept;
  for (size_t i = 0; i < plan.shared.size(); ++i) {
    if (readers[i].size() == 1 && !plan.shared[i].recursion) {
      PlanPtr& reader = *readers[i][0];
      reader = InPlaceOf(*reader->As<SharedScanNode>(), std::move(plan.shared[i].root), plan);
    } else if (!readers[i].empty()) {
      for (PlanPtr* reader : readers[i]) {
        (*reader)->As<SharedScanNode>()->shared = static_cast<uint32_t>(kept.size());
      }
      kept.push_back(std::move(plan.shared[i]));
    }
  }
  plan.shared = std::move(kept);
}

}  // namespace starbit

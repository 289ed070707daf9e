#include "query/bind/common_tables.h"

#include <memory>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

StatusOr<Relation> BindDefinition(BindContext& context, const ast::CommonTable& definition,
                                  const Surroundings& surroundings) {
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
  // Under RECURSIVE its own name means itself, which Read refuses.
  const Surroundings own = {surroundings.outer,
                            definition.recursive ? this : surroundings.common_tables};
  STARBIT_ASSIGN_OR_RETURN(Relation relation, BindDefinition(context, definition, own));
  is_defined = true;
  if (context.outer_references.size() > outer_references || definition.materialized == false) {
    return OkStatus();
  }
  shared = static_cast<uint32_t>(context.plan.shared.size());
  context.plan.shared.push_back({std::string(definition.name.text), std::move(relation.node)});
  context.plan.shared.back().is_materialized = definition.materialized.value_or(false);
  columns = std::move(relation.columns);
  return OkStatus();
}

StatusOr<Relation> CommonTable::Read(BindContext& context, uint32_t offset) const {
  if (!is_defined) return context.source.Error(offset, "a recursive query is not supported");
  if (!shared) return BindDefinition(context, definition, surroundings);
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
    CommonTable& table = tables_.emplace_front(definition, around);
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
    if (readers[i].size() == 1) {
      PlanPtr& reader = *readers[i][0];
      reader = InPlaceOf(*reader->As<SharedScanNode>(), std::move(plan.shared[i].root), plan);
    } else if (readers[i].size() > 1) {
      for (PlanPtr* reader : readers[i]) {
        (*reader)->As<SharedScanNode>()->shared = static_cast<uint32_t>(kept.size());
      }
      kept.push_back(std::move(plan.shared[i]));
    }
  }
  plan.shared = std::move(kept);
}

}  // namespace starbit

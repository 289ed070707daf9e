// PIVOT is a grouping whose aggregates each have a filter on the keys.

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "compute/text/text.h"
#include "query/bind/bind_from.h"
#include "query/bind/expr_binder.h"
#include "query/bind/project_builder.h"
#include "query/bind/reshape.h"
#include "query/plan/plan_tree.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

// The rows that have some values of the keys.
struct PivotSlice {
  std::string name;
  std::vector<ExprPtr> conditions;
};

std::string JoinedByUnderscore(const std::string& first, std::string_view second) {
  return StrCat(first, first.empty() ? "" : "_", second);
}

// The distinct values of the first column but NULL, in the order of their texts.
StatusOr<Relation> DistinctValuesOf(BindContext& context, Relation rows) {
  ExprPtr value = WithStorableType(rows.columns[0].value);
  Grouping distinct(context);
  distinct.AddGroup(value);
  PlanPtr node = MakeFilter(std::move(rows.node), {MakeNot(MakeIsNull(value))});
  std::optional<ColumnId> ungrouped;
  value = distinct.Rewrite(value, {}, ungrouped);
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr text, MakeCast(value, TypeId::kVarchar));
  Relation values = Projected(
      context, {std::move(distinct).Build(std::move(node)), {{"value", value}, {"text", text}}});
  values.node = MakeFirstRows(std::move(values.node), kMaxColumns + 1,
                              {{values.columns[1].value->column, {}}});
  return values;
}

class PivotBinder {
 public:
  PivotBinder(BindContext& context, const ast::Pivot& pivot, const Surroundings& surroundings)
      : context_(context), pivot_(pivot), scope_(context, surroundings), grouping_(context) {}

  StatusOr<Relation> Bind() && {
    STARBIT_ASSIGN_OR_RETURN(PlanPtr node, BindFrom(context_, *pivot_.source, scope_));
    std::vector<PivotSlice> slices(1);
    for (const ast::Pivot::Key& key : pivot_.keys) {
      STARBIT_ASSIGN_OR_RETURN(slices, Subdivide(slices, key));
    }
    std::vector<NamedValue> cells;
    for (const PivotSlice& slice : slices) STARBIT_RETURN_IF_ERROR(AddCells(slice, cells));
    STARBIT_ASSIGN_OR_RETURN(std::vector<NamedValue> columns, BindGroups());
    for (const NamedValue& group : columns) grouping_.AddGroup(group.value);
    columns.insert(columns.end(), cells.begin(), cells.end());
    if (columns.empty()) return context_.source.Error(pivot_.offset, "this PIVOT has no columns");
    const ColumnSet input = ProvidedColumns(*node);
    std::optional<ColumnId> ungrouped;
    for (NamedValue& column : columns)
      column.value = grouping_.Rewrite(column.value, input, ungrouped);
    if (ungrouped) {
      return context_.source.Error(pivot_.offset, "column ", context_.plan.columns[*ungrouped].name,
                                   " must be inside an aggregate of the PIVOT");
    }
    return Projected(context_, {std::move(grouping_).Build(std::move(node)), std::move(columns)});
  }

 private:
  StatusOr<std::vector<PivotSlice>> Subdivide(const std::vector<PivotSlice>& slices,
                                              const ast::Pivot::Key& key) {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<ExprPtr> operands,
                             ExprBinder(context_, scope_, {"a key of PIVOT"}).BindRow(*key.expr));
    for (const ExprPtr& operand : operands) read_.AddColumnsOf(*operand);
    STARBIT_ASSIGN_OR_RETURN(const std::vector<PivotSlice> parts, key.values.empty()
                                                                      ? FindValues(key, operands)
                                                                      : ListValues(key, operands));
    if (slices.size() * parts.size() * std::max<size_t>(pivot_.aggregates.size(), 1) > kMaxColumns)
      return context_.source.Error(key.expr->offset, "this PIVOT has more than ", kMaxColumns,
                                   " columns");
    std::vector<PivotSlice> product;
    for (const PivotSlice& slice : slices) {
      for (const PivotSlice& part : parts) {
        std::vector<ExprPtr> both = slice.conditions;
        both.insert(both.end(), part.conditions.begin(), part.conditions.end());
        product.push_back({JoinedByUnderscore(slice.name, part.name), std::move(both)});
      }
    }
    return product;
  }

  Status Narrow(PivotSlice& slice, const ExprPtr& operand, const Value& value,
                uint32_t offset) const {
    StatusOr<ExprPtr> test = MakeConstant(value);
    if (operand->type.is_string()) test = MakeCast(*test, operand->type);
    if (test.ok() && !value.is_null()) test = MakeCompare(CompareOp::kEqual, operand, *test);
    if (!test.ok()) return context_.source.Locate(offset, test.status());
    slice.conditions.push_back(value.is_null() ? MakeIsNull(operand) : *test);
    return OkStatus();
  }

  StatusOr<std::vector<PivotSlice>> ListValues(const ast::Pivot::Key& key,
                                               std::span<const ExprPtr> operands) {
    std::vector<PivotSlice> slices;
    for (const ast::SelectItem& item : key.values) {
      const ast::ExprList row =
          item.expr->kind == ast::ExprKind::kRow ? item.expr->args : ast::ExprList(&item.expr, 1);
      if (row.size() != operands.size())
        return context_.source.Error(item.expr->offset, "this key has ", operands.size(),
                                     " values, not ", row.size());
      PivotSlice& slice = slices.emplace_back();
      for (size_t i = 0; i < row.size(); ++i) {
        // A bare word stands for its text.
        STARBIT_ASSIGN_OR_RETURN(const Value value, row[i]->kind == ast::ExprKind::kColumn
                                                        ? Value::Varchar(row[i]->text)
                                                        : BindConstant(context_, *row[i], "PIVOT"));
        STARBIT_RETURN_IF_ERROR(Narrow(slice, operands[i], value, row[i]->offset));
        slice.name = JoinedByUnderscore(slice.name, ToText(value));
      }
      if (!item.alias.empty()) slice.name = item.alias.text;
    }
    return slices;
  }

  StatusOr<std::vector<PivotSlice>> FindValues(const ast::Pivot::Key& key,
                                               std::span<const ExprPtr> operands) {
    const uint32_t offset = key.expr->offset;
    if (operands.size() > 1)
      return context_.source.Error(offset, "a key of several values needs a list of them");
    const auto bind = [&](BindContext& aside) -> StatusOr<Relation> {
      Scope scope(aside, {.common_tables = scope_.surroundings().common_tables});
      Relation rows;
      if (key.query != nullptr) {
        STARBIT_ASSIGN_OR_RETURN(rows, BindQuery(aside, *key.query, scope.surroundings()));
        if (rows.columns.size() != 1)
          return aside.source.Error(key.query->start, "this subquery must have one column");
      } else {
        STARBIT_ASSIGN_OR_RETURN(rows.node, BindFrom(aside, *pivot_.source, scope));
        STARBIT_ASSIGN_OR_RETURN(rows.columns.emplace_back().value,
                                 ExprBinder(aside, scope, {"PIVOT"}).Bind(*key.expr));
      }
      return DistinctValuesOf(aside, std::move(rows));
    };
    STARBIT_ASSIGN_OR_RETURN(const Chunk values, RunAside(context_, offset, bind));
    std::vector<PivotSlice> slices;
    for (size_t row = 0; row < values.rows; ++row) {
      slices.push_back({ToText(values.columns[1].Get(row))});
      STARBIT_RETURN_IF_ERROR(
          Narrow(slices.back(), operands[0], values.columns[0].Get(row), offset));
    }
    return slices;
  }

  Status AddCells(const PivotSlice& slice, std::vector<NamedValue>& cells) {
    const ExprPtr filter = slice.conditions.empty() ? nullptr : MakeAnd(slice.conditions);
    if (pivot_.aggregates.empty()) {
      cells.push_back({context_.Keep(pivot_.keys.empty() ? "count_star()" : slice.name),
                       grouping_.AddAggregate({.kind = AggregateKind::kCount, .filter = filter},
                                              TypeId::kBigInt)});
    }
    for (const ast::SelectItem& item : pivot_.aggregates) {
      ExprBinder binder(context_, scope_,
                        {.name = "PIVOT", .grouping = &grouping_, .aggregate_filter = filter});
      STARBIT_ASSIGN_OR_RETURN(ExprPtr value, binder.Bind(*item.expr));
      const bool is_named =
          pivot_.aggregates.size() > 1 || !item.alias.empty() || pivot_.keys.empty();
      const std::string_view own = item.alias.empty() ? item.text : item.alias.text;
      cells.push_back({context_.Keep(is_named ? JoinedByUnderscore(slice.name, own) : slice.name),
                       std::move(value)});
    }
    return OkStatus();
  }

  StatusOr<std::vector<NamedValue>> BindGroups() {
    std::vector<NamedValue> groups;
    ExprBinder binder(context_, scope_, {"PIVOT"});
    for (const ast::Expr* group : pivot_.groups) {
      if (group->kind != ast::ExprKind::kColumn)
        return context_.source.Error(group->offset, "the GROUP BY of a PIVOT takes only columns");
      STARBIT_ASSIGN_OR_RETURN(groups.emplace_back(), binder.BindColumn(*group));
    }
    if (!groups.empty()) return groups;
    // Even if no row has a key, and there are thus no cells.
    Grouping probe(context_);
    for (const ast::SelectItem& item : pivot_.aggregates)
      STARBIT_RETURN_IF_ERROR(ExprBinder(context_, scope_, {.name = "PIVOT", .grouping = &probe})
                                  .Bind(*item.expr)
                                  .status());
    read_.AddAll(probe.Needs());
    STARBIT_RETURN_IF_ERROR(scope_.Expand({.kind = ast::ExprKind::kStar}, groups));
    std::erase_if(groups, [&](const NamedValue& column) {
      return read_.Intersects(ColumnSet(*column.value));
    });
    return groups;
  }

  BindContext& context_;
  const ast::Pivot& pivot_;
  Scope scope_;
  Grouping grouping_;
  ColumnSet read_;  // By the keys and the aggregates.
};

}  // namespace

StatusOr<Relation> BindPivot(BindContext& context, const ast::Pivot& pivot,
                             const Surroundings& surroundings) {
  const BindContext::Descent descent(context, 5);
  STARBIT_RETURN_IF_ERROR(descent.Check(pivot.offset));
  return PivotBinder(context, pivot, surroundings).Bind();
}

}  // namespace starbit

// UNPIVOT and SUMMARIZE turn columns into rows: each row is joined to the numbers of the columns,
// and a CASE picks its values by that number.

#include <memory>
#include <string>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "query/bind/bind_from.h"
#include "query/bind/expr_binder.h"
#include "query/bind/project_builder.h"
#include "query/bind/reshape.h"
#include "query/bind/select_list.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

using ExprRow = std::vector<ExprPtr>;

// Gives each row of `node` once for each of `rows`. Returns the values of that one, and then its
// position. Requires: they are of equal width, and there is one.
StatusOr<ExprRow> RepeatForEach(BindContext& context, PlanPtr& node,
                                const std::vector<ExprRow>& rows) {
  const ExprPtr position = context.NewColumn("position", TypeId::kBigInt);
  auto numbers = std::make_unique<NumbersNode>();
  numbers->column = position->column;
  numbers->count = rows.size();
  node = MakeJoin(JoinKind::kInner, std::move(node), std::move(numbers), {});
  ExprRow picked;
  for (size_t column = 0; column < rows[0].size(); ++column) {
    ExprRow branches;
    for (size_t row = 0; row + 1 < rows.size(); ++row) {
      STARBIT_ASSIGN_OR_RETURN(branches.emplace_back(),
                               MakeCompare(CompareOp::kEqual, position,
                                           MakeConstant(Value::BigInt(static_cast<int64_t>(row)))));
      branches.push_back(rows[row][column]);
    }
    branches.push_back(rows.back()[column]);
    STARBIT_ASSIGN_OR_RETURN(picked.emplace_back(),
                             rows.size() == 1 ? branches[0] : MakeCase(branches));
  }
  picked.push_back(position);
  return picked;
}

ExprPtr TextConstant(std::string_view text) { return MakeTypedConstant(Value::Varchar(text)); }

// Adds the label and the values of each row that `item` stands for.
Status ListUnpivoted(BindContext& context, Scope& scope, const ast::SelectItem& item,
                     std::vector<ExprRow>& rows) {
  const Clause clause = {"UNPIVOT"};
  if (item.expr->kind != ast::ExprKind::kRow) {
    STARBIT_ASSIGN_OR_RETURN(const auto terms, BindSelectList(context, scope, {&item, 1}, clause));
    for (const Term& term : terms) {
      const bool is_cast = item.expr->kind == ast::ExprKind::kCast &&
                           item.expr->args[0]->kind == ast::ExprKind::kColumn;
      rows.push_back(
          {TextConstant(is_cast && !term.is_alias ? item.expr->args[0]->text : term.name),
           term.value});
    }
    return OkStatus();
  }
  std::string label;
  for (const ast::Expr* part : item.expr->args)
    label += StrCat(label.empty() ? "" : "_", part->text);
  STARBIT_ASSIGN_OR_RETURN(ExprRow row, ExprBinder(context, scope, clause).BindRow(*item.expr));
  row.insert(row.begin(), TextConstant(item.alias.empty() ? label : item.alias.text));
  rows.push_back(std::move(row));
  return OkStatus();
}

// The row of SUMMARIZE for one column.
StatusOr<ExprRow> SummaryOf(Grouping& grouping, const NamedValue& column) {
  using enum AggregateKind;
  const ExprPtr value = WithStorableType(column.value);
  const Type type = value->type;
  // NULL if the type has no such aggregate.
  const auto as_text = [&](AggregateKind kind, bool applies, ExprRow more = {}) {
    more.insert(more.begin(), value);
    const StatusOr<Type> result = ResolveAggregate(kind, more);
    if (!applies || !result.ok()) return MakeTypedConstant(Value::Null(TypeId::kVarchar));
    return *MakeCast(
        grouping.AddAggregate({0, kind, more[0], false, {more.begin() + 1, more.end()}}, *result),
        TypeId::kVarchar);
  };
  const auto quartile = [&](double fraction) {
    return as_text(kPercentileDisc, type.is_numeric() || type.traits().family == TypeFamily::kTime,
                   {MakeConstant(Value::Of(TypeId::kDouble, fraction))});
  };
  const ExprPtr rows = grouping.AddAggregate({.kind = kCount}, TypeId::kBigInt);
  STARBIT_ASSIGN_OR_RETURN(
      ExprPtr nulls,
      MakeCall("-", {rows, grouping.AddAggregate({0, kCount, value}, TypeId::kBigInt)}));
  STARBIT_ASSIGN_OR_RETURN(nulls,
                           MakeCall("*", {nulls, MakeConstant(Value::Of(TypeId::kDouble, 100.0))}));
  STARBIT_ASSIGN_OR_RETURN(nulls, MakeCall("/", {nulls, rows}));
  STARBIT_ASSIGN_OR_RETURN(nulls, MakeTryCast(nulls, Type::Decimal(9, 2)));
  return ExprRow{TextConstant(column.name),
                 TextConstant(type.ToString()),
                 as_text(kMin, true),
                 as_text(kMax, true),
                 grouping.AddAggregate({0, kCount, value, /*distinct=*/true}, TypeId::kBigInt),
                 as_text(kAvg, type.is_numeric()),
                 as_text(kStddevSamp, type.is_numeric()),
                 quartile(0.25),
                 quartile(0.5),
                 quartile(0.75),
                 rows,
                 nulls};
}

}  // namespace

StatusOr<Relation> BindUnpivot(BindContext& context, const ast::Unpivot& unpivot,
                               const Surroundings& surroundings) {
  const BindContext::Descent descent(context, 5);
  STARBIT_RETURN_IF_ERROR(descent.Check(unpivot.offset));
  Scope scope(context, surroundings);
  Relation result;
  STARBIT_ASSIGN_OR_RETURN(result.node, BindFrom(context, *unpivot.source, scope));
  std::vector<ExprRow> rows;
  ColumnSet read;
  for (const ast::SelectItem& item : unpivot.columns) {
    STARBIT_RETURN_IF_ERROR(ListUnpivoted(context, scope, item, rows));
    if (rows.back().size() == unpivot.value_names.size() + 1) continue;
    return context.source.Error(item.expr->offset, "UNPIVOT needs ", unpivot.value_names.size(),
                                " columns here, not ", rows.back().size() - 1);
  }
  for (const ExprRow& row : rows) {
    for (const ExprPtr& value : row) read.AddColumnsOf(*value);
  }
  STARBIT_RETURN_IF_ERROR(scope.Expand({.kind = ast::ExprKind::kStar}, result.columns));
  std::erase_if(result.columns, [&](const NamedValue& column) {
    return read.Intersects(ColumnSet(*column.value));
  });

  STARBIT_ASSIGN_OR_RETURN(
      const ExprRow picked,
      context.source.Locate(unpivot.offset, RepeatForEach(context, result.node, rows)));
  result.columns.push_back({unpivot.label_name.text, picked[0]});
  for (size_t i = 0; i < unpivot.value_names.size(); ++i)
    result.columns.push_back({unpivot.value_names[i].text, picked[i + 1]});
  result = Projected(context, std::move(result));
  ExprRow present;
  for (const NamedValue& column :
       std::span(result.columns).last(unpivot.keeps_nulls ? 0 : unpivot.value_names.size()))
    present.push_back(MakeNot(MakeIsNull(column.value)));
  result.node = MakeFilter(std::move(result.node), std::move(present));
  return result;
}

StatusOr<Relation> BindSummary(BindContext& context, const ast::Summary& summary) {
  STARBIT_ASSIGN_OR_RETURN(Relation source, BindQuery(context, *summary.query));
  Grouping grouping(context);
  std::vector<ExprRow> rows;
  for (const NamedValue& column : source.columns) {
    STARBIT_ASSIGN_OR_RETURN(rows.emplace_back(), SummaryOf(grouping, column));
    for (size_t call = 0; call < rows.back().size(); ++call)
      STARBIT_RETURN_IF_ERROR(context.CountCall(summary.query->start));
  }
  Relation result = {std::move(grouping).Build(std::move(source.node))};
  STARBIT_ASSIGN_OR_RETURN(const ExprRow picked, RepeatForEach(context, result.node, rows));
  for (const char* name : {"column_name", "column_type", "min", "max", "approx_unique", "avg",
                           "std", "q25", "q50", "q75", "count", "null_percentage", "position"}) {
    result.columns.push_back({name, picked[result.columns.size()]});
  }
  result = Projected(context, std::move(result));
  result.node = MakeFirstRows(std::move(result.node), rows.size(),
                              {{result.columns.back().value->column, {}}});
  result.columns.pop_back();
  return result;
}

}  // namespace starbit

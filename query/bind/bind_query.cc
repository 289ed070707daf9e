#include "query/bind/bind_query.h"

#include <memory>
#include <optional>
#include <utility>

#include <absl/strings/numbers.h>

#include "compute/expr_builder.h"
#include "query/bind/bind_from.h"
#include "query/bind/bind_values.h"
#include "query/bind/expr_binder.h"
#include "query/bind/grouping.h"
#include "query/bind/project_builder.h"
#include "query/plan/plan_tree.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

using Kind = ast::ExprKind;

StatusOr<std::optional<uint64_t>> BindRowCount(BindContext& context, const ast::Expr* expr,
                                               std::string_view clause) {
  if (expr == nullptr) return std::nullopt;
  STARBIT_ASSIGN_OR_RETURN(const Value count,
                           BindConstant(context, *expr, clause, TypeId::kBigInt));
  if (count.is_null()) return std::nullopt;
  if (count.As<int64_t>() < 0)
    return context.source.Error(expr->offset, clause, " cannot be negative");
  return count.As<uint64_t>();
}

// Binds the clauses of one SELECT over its input rows, and then stacks its nodes in SQL's order of
// evaluation, rewriting what is left to compute at each step that changes the rows' columns.
class SelectBinder {
 public:
  SelectBinder(BindContext& context, const ast::Query& query)
      : context_(context),
        query_(query),
        select_(std::get<ast::Select>(query.body)),
        scope_(context),
        grouping_(context) {}

  StatusOr<Relation> Bind() && {
    STARBIT_RETURN_IF_ERROR(BindInput());
    STARBIT_RETURN_IF_ERROR(BindItems());
    STARBIT_RETURN_IF_ERROR(BindWhere());
    STARBIT_RETURN_IF_ERROR(BindGroups());
    STARBIT_RETURN_IF_ERROR(BindOrder());
    STARBIT_RETURN_IF_ERROR(AddAggregation());
    STARBIT_RETURN_IF_ERROR(AddDistinct());
    std::vector<NamedValue> columns = AddProjectionAndSort();
    STARBIT_RETURN_IF_ERROR(AddLimit());
    return Relation{std::move(node_), std::move(columns)};
  }

 private:
  // An expression of the select list or of ORDER BY.
  struct Term {
    ExprPtr value;
    uint32_t offset = 0;
    std::string_view name;
    bool is_alias = false;
  };

  ExprBinder BinderOf(const Clause& clause) { return {context_, scope_, clause}; }

  Status BindInput() {
    if (select_.from != nullptr) {
      STARBIT_ASSIGN_OR_RETURN(node_, BindFrom(context_, *select_.from, scope_));
      return OkStatus();
    }
    auto one_row = std::make_unique<ValuesNode>();
    one_row->rows.rows = 1;
    node_ = std::move(one_row);
    return OkStatus();
  }

  Status BindItem(const ast::SelectItem& item) {
    const ast::Expr& expr = *item.expr;
    if (expr.kind == Kind::kStar) {
      std::vector<NamedValue> columns;
      STARBIT_RETURN_IF_ERROR(scope_.Expand(expr, columns));
      for (const NamedValue& column : columns) {
        items_.push_back({column.value, expr.offset, column.name});
      }
      return OkStatus();
    }
    NamedValue bound = {item.text};
    if (expr.kind == Kind::kColumn) {
      STARBIT_ASSIGN_OR_RETURN(bound, scope_.Resolve(expr.qualifier, {expr.text, expr.offset}));
    } else {
      STARBIT_ASSIGN_OR_RETURN(bound.value, BinderOf({"SELECT", &grouping_}).Bind(expr));
    }
    const bool is_alias = !item.alias.empty();
    items_.push_back(
        {std::move(bound.value), expr.offset, is_alias ? item.alias.text : bound.name, is_alias});
    return OkStatus();
  }

  Status BindItems() {
    items_.reserve(select_.items.size());
    for (const ast::SelectItem& item : select_.items) {
      STARBIT_RETURN_IF_ERROR(BindItem(item));
      if (items_.size() > kMaxColumns) {
        return context_.source.Error(item.expr->offset, "the result has more than ", kMaxColumns,
                                     " columns");
      }
    }
    return OkStatus();
  }

  Status BindWhere() {
    STARBIT_ASSIGN_OR_RETURN(
        std::vector<ExprPtr> conjuncts,
        BinderOf({"WHERE", nullptr, select_.items}).BindConjuncts(select_.where));
    node_ = MakeFilter(std::move(node_), std::move(conjuncts));
    return OkStatus();
  }

  // The item that a number in GROUP BY or ORDER BY stands for.
  StatusOr<ExprPtr> ItemAt(const ast::Expr& number) const {
    size_t position = 0;
    if (number.negative || !absl::SimpleAtoi(ToAbsl(number.text), &position) || position < 1 ||
        position > items_.size()) {
      return context_.source.Error(
          number.offset, "a position in the select list must be from 1 to ", items_.size());
    }
    return items_[position - 1].value;
  }

  Status BindGroups() {
    ExprBinder binder = BinderOf({"GROUP BY", nullptr, select_.items});
    for (const ast::Expr* expr : select_.group_by) {
      const bool is_position = expr->kind == Kind::kNumber;
      STARBIT_ASSIGN_OR_RETURN(const ExprPtr group,
                               is_position ? ItemAt(*expr) : binder.Bind(*expr));
      if (is_position && grouping_.ReadsAggregate(*group)) {
        return context_.source.Error(expr->offset, "an aggregate is not allowed in GROUP BY");
      }
      grouping_.AddGroup(group);
    }
    return OkStatus();
  }

  // The item that a bare name in ORDER BY stands for, or null. An alias comes before a column.
  StatusOr<ExprPtr> ItemNamed(const ast::Expr& name) const {
    for (const bool aliases : {true, false}) {
      ExprPtr found;
      for (const Term& item : items_) {
        if (item.is_alias != aliases || !SameName(item.name, name.text)) continue;
        if (found != nullptr && !SameExpr(*found, *item.value)) {
          return context_.source.Error(name.offset, "ORDER BY ", QuoteName(name.text),
                                       " is ambiguous: two columns of the result have that name");
        }
        found = item.value;
      }
      if (found != nullptr) return found;
    }
    return ExprPtr();
  }

  StatusOr<ExprPtr> BindSortKey(const ast::Expr& expr) {
    if (expr.kind == Kind::kNumber) return ItemAt(expr);
    if (expr.kind == Kind::kString) {
      return context_.source.Error(expr.offset,
                                   "ORDER BY a string has no effect; a name takes double quotes");
    }
    if (expr.kind == Kind::kColumn && expr.qualifier.empty()) {
      StatusOr<ExprPtr> item = ItemNamed(expr);
      if (!item.ok() || *item != nullptr) return item;
    }
    return BinderOf({"ORDER BY", &grouping_, select_.items}).Bind(expr);
  }

  Status BindOrder() {
    sort_keys_.reserve(query_.order_by.size());
    for (const ast::OrderItem& item : query_.order_by) {
      STARBIT_ASSIGN_OR_RETURN(ExprPtr key, BindSortKey(*item.expr));
      sort_keys_.push_back({std::move(key), item.expr->offset});
    }
    return OkStatus();
  }

  // `complaint` is about a column that `grouping` does not keep.
  Status Regroup(const Grouping& grouping, ExprPtr& value, uint32_t offset,
                 std::string_view complaint) const {
    std::optional<ColumnId> ungrouped;
    value = grouping.Rewrite(value, ungrouped);
    if (!ungrouped) return OkStatus();
    return context_.source.Error(offset, "column ", context_.plan.columns[*ungrouped].name, " ",
                                 complaint);
  }

  Status RegroupTerms(const Grouping& grouping, std::string_view complaint) {
    for (std::vector<Term>* terms : {&items_, &sort_keys_}) {
      for (Term& term : *terms) {
        STARBIT_RETURN_IF_ERROR(Regroup(grouping, term.value, term.offset, complaint));
      }
    }
    return OkStatus();
  }

  Status AddAggregation() {
    if (select_.group_by.empty() && select_.having == nullptr && !grouping_.has_aggregates()) {
      return OkStatus();
    }
    constexpr std::string_view kComplaint = "must be in GROUP BY or inside an aggregate";
    std::vector<ExprPtr> having;
    if (select_.having != nullptr) {
      // It is split only after the rewrite, as an AND may itself be a group.
      STARBIT_ASSIGN_OR_RETURN(ExprPtr predicate,
                               BinderOf({"HAVING", &grouping_, select_.items, true})
                                   .BindAs(*select_.having, TypeId::kBoolean));
      STARBIT_RETURN_IF_ERROR(Regroup(grouping_, predicate, select_.having->offset, kComplaint));
      AppendConjuncts(predicate, having);
    }
    STARBIT_RETURN_IF_ERROR(RegroupTerms(grouping_, kComplaint));
    // A HAVING with no group and no aggregate still makes one row of any input.
    if (select_.group_by.empty() && !grouping_.has_aggregates()) {
      STARBIT_RETURN_IF_ERROR(
          grouping_.AddAggregate(AggregateKind::kCount, nullptr, false).status());
    }
    node_ = MakeFilter(std::move(grouping_).Build(std::move(node_)), std::move(having));
    return OkStatus();
  }

  Status AddDistinct() {
    if (!select_.distinct) return OkStatus();
    Grouping distinct(context_);
    for (const Term& item : items_) distinct.AddGroup(item.value);
    STARBIT_RETURN_IF_ERROR(
        RegroupTerms(distinct, "must be in the select list to order a SELECT DISTINCT"));
    node_ = std::move(distinct).Build(std::move(node_));
    return OkStatus();
  }

  std::vector<NamedValue> AddProjectionAndSort() {
    ProjectBuilder projection(context_);
    std::vector<NamedValue> columns;
    columns.reserve(items_.size());
    for (const Term& item : items_) {
      ExprPtr column = projection.Add(item.value, item.is_alias ? item.name : "");
      if (item.value->type.id == TypeId::kNull) column = MakeConstant(Value());
      columns.push_back({item.name, std::move(column)});
    }
    std::vector<SortKey> keys;
    for (size_t i = 0; i < sort_keys_.size(); ++i) {
      keys.push_back({projection.FindOrAdd(sort_keys_[i].value), query_.order_by[i].direction});
    }
    node_ = std::move(projection).Build(std::move(node_));
    if (!keys.empty()) Stack<SortNode>().keys = std::move(keys);
    return columns;
  }

  Status AddLimit() {
    STARBIT_ASSIGN_OR_RETURN(const auto limit, BindRowCount(context_, query_.limit, "LIMIT"));
    STARBIT_ASSIGN_OR_RETURN(const auto offset, BindRowCount(context_, query_.offset, "OFFSET"));
    if (limit || offset) {
      auto& node = Stack<LimitNode>();
      node.limit = limit;
      node.offset = offset.value_or(0);
    }
    return OkStatus();
  }

  template <typename Node>
  Node& Stack() {
    PlanPtr input = std::exchange(node_, std::make_unique<Node>());
    node_->inputs.push_back(std::move(input));
    return static_cast<Node&>(*node_);
  }

  BindContext& context_;
  const ast::Query& query_;
  const ast::Select& select_;
  Scope scope_;
  Grouping grouping_;
  std::vector<Term> items_;
  std::vector<Term> sort_keys_;
  PlanPtr node_;
};

}  // namespace

StatusOr<Relation> BindQuery(BindContext& context, const ast::Query& query) {
  if (const auto* values = std::get_if<ast::Values>(&query.body)) {
    return BindValues(context, *values, {});
  }
  return SelectBinder(context, query).Bind();
}

}  // namespace starbit

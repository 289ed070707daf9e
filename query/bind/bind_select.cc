#include <memory>
#include <optional>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/bind_from.h"
#include "query/bind/bind_query.h"
#include "query/bind/draws.h"
#include "query/bind/expr_binder.h"
#include "query/bind/grouping_sets.h"
#include "query/bind/project_builder.h"
#include "query/bind/select_list.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

using Kind = ast::ExprKind;

StatusOr<std::optional<uint64_t>> BindRowCount(BindContext& context, const ast::Expr* expr,
                                               std::string_view clause,
                                               const Surroundings& surroundings) {
  if (expr == nullptr) return std::nullopt;
  STARBIT_ASSIGN_OR_RETURN(const Value count,
                           BindEarly(context, *expr, clause, TypeId::kBigInt, surroundings));
  if (count.is_null()) return std::nullopt;
  if (count.As<int64_t>() < 0) {
    return context.source.Error(expr->offset, clause, " cannot be negative");
  }
  return count.As<uint64_t>();
}

// Binds the clauses of one SELECT over its input rows, and then stacks its nodes in SQL's order of
// evaluation, rewriting what is left to compute at each step that changes the rows' columns.
class SelectBinder {
 public:
  SelectBinder(BindContext& context, const ast::Query& query, const Surroundings& surroundings)
      : context_(context),
        query_(query),
        select_(std::get<ast::Select>(query.body)),
        scope_(context, surroundings),
        grouping_(context),
        windows_(context, select_.windows) {}

  StatusOr<Relation> Bind() && {
    STARBIT_ASSIGN_OR_RETURN(
        node_, select_.from != nullptr ? BindFrom(context_, *select_.from, scope_) : MakeOneRow());
    STARBIT_ASSIGN_OR_RETURN(node_, BindSample(context_, select_.sample, std::move(node_)));
    STARBIT_ASSIGN_OR_RETURN(
        items_, BindSelectList(context_, scope_, select_.items, ClauseOverWindows("SELECT")));
    STARBIT_RETURN_IF_ERROR(AddWhere());
    STARBIT_RETURN_IF_ERROR(BindGroups());
    STARBIT_RETURN_IF_ERROR(BindConditions());
    STARBIT_RETURN_IF_ERROR(BindOrder());

    STARBIT_RETURN_IF_ERROR(AddAggregation());
    AddFilter(having_);
    STARBIT_RETURN_IF_ERROR(AddWindows());
    AddFilter(qualify_);
    if (!subqueries_.empty()) {
      ColumnSet needed;
      ForEachResultTerm([&](Term& term) { needed.AddColumnsOf(*term.value); });
      subqueries_.JoinNeeded(needed, node_);
    }
    STARBIT_RETURN_IF_ERROR(AddDistinctOn());
    STARBIT_RETURN_IF_ERROR(AddDistinct());
    std::vector<NamedValue> columns = AddProjectionAndSort();
    STARBIT_RETURN_IF_ERROR(AddLimit());
    return Relation{std::move(node_), std::move(columns)};
  }

 private:
  Clause ClauseOverWindows(std::string_view name) {
    return {name, &subqueries_, &grouping_, &windows_, select_.items};
  }

  void ForEachResultTerm(absl::FunctionRef<void(Term&)> visit) {
    for (std::vector<Term>* terms : {&items_, &sort_keys_, &distinct_keys_}) {
      for (Term& term : *terms) visit(term);
    }
  }

  Status AddWhere() {
    Subqueries subqueries;
    ExprBinder binder(context_, scope_,
                      {.name = "WHERE", .subqueries = &subqueries, .aliases = select_.items});
    STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> conjuncts, binder.BindConjuncts(select_.where));
    node_ = subqueries.Filter(std::move(node_), std::move(conjuncts));
    return OkStatus();
  }

  StatusOr<uint32_t> BindGroup(const ast::Expr& expr) {
    ExprBinder binder(context_, scope_,
                      {.name = "GROUP BY", .subqueries = &subqueries_, .aliases = select_.items});
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr group, expr.kind == Kind::kNumber
                                                      ? ItemAt(context_.source, items_, expr)
                                                      : binder.Bind(expr));
    const ColumnSet reads = subqueries_.WithWhatTheyRead(ColumnSet(*group));
    if (grouping_.results().Intersects(reads)) {
      return context_.source.Error(expr.offset, "an aggregate is not allowed in GROUP BY");
    }
    if (windows_.results().Intersects(reads)) {
      return context_.source.Error(expr.offset, "a window function is not allowed in GROUP BY");
    }
    STARBIT_RETURN_IF_ERROR(context_.CountCall(expr.offset));
    return grouping_.AddGroup(group);
  }

  Status BindGroups() {
    if (select_.group_by.empty()) return OkStatus();
    if (select_.group_by[0]->kind == Kind::kStar && select_.group_by[0]->qualifier.empty()) {
      for (const Term& item : items_) {
        const ColumnSet reads = subqueries_.WithWhatTheyRead(ColumnSet(*item.value));
        if (reads.empty() || grouping_.results().Intersects(reads) ||
            windows_.results().Intersects(reads))
          continue;
        grouping_.AddGroup(item.value);
      }
      return OkStatus();
    }
    STARBIT_ASSIGN_OR_RETURN(std::vector<GroupingSet> sets,
                             ExpandGroupBy(context_.source, select_.group_by,
                                           [&](const ast::Expr& expr) { return BindGroup(expr); }));
    grouping_.SetGroupingSets(std::move(sets));
    return OkStatus();
  }

  Status BindCondition(const ast::Expr* expr, const Clause& clause, Term& condition) {
    if (expr == nullptr) return OkStatus();
    condition.offset = expr->offset;
    STARBIT_ASSIGN_OR_RETURN(condition.value,
                             ExprBinder(context_, scope_, clause).BindAs(*expr, TypeId::kBoolean));
    return OkStatus();
  }

  Status BindConditions() {
    STARBIT_RETURN_IF_ERROR(
        BindCondition(select_.having,
                      {"HAVING", &subqueries_, &grouping_, nullptr, select_.items, true}, having_));
    return BindCondition(select_.qualify, ClauseOverWindows("QUALIFY"), qualify_);
  }

  StatusOr<ExprPtr> BindSortKey(const ast::Expr& expr, std::string_view clause) {
    if (expr.kind == Kind::kNumber) return ItemAt(context_.source, items_, expr);
    if (expr.kind == Kind::kString) {
      return context_.source.Error(expr.offset, clause,
                                   " a string has no effect; a name takes double quotes");
    }
    if (expr.kind == Kind::kColumn && expr.qualifier.empty()) {
      StatusOr<ExprPtr> item = ItemNamed(context_.source, items_, expr);
      if (!item.ok() || *item != nullptr) return item;
    }
    return ExprBinder(context_, scope_, ClauseOverWindows(clause)).Bind(expr);
  }

  Status BindOrder() {
    for (const ast::OrderItem& item : query_.order_by) {
      if (item.expr->kind == Kind::kStar && item.expr->qualifier.empty()) {
        sort_keys_.insert(sort_keys_.end(), items_.begin(), items_.end());
      } else {
        STARBIT_ASSIGN_OR_RETURN(ExprPtr key, BindSortKey(*item.expr, "ORDER BY"));
        sort_keys_.push_back({std::move(key), item.expr->offset});
      }
      directions_.resize(sort_keys_.size(), item.direction);
    }
    for (const ast::Expr* expr : select_.distinct_on) {
      STARBIT_ASSIGN_OR_RETURN(ExprPtr key, BindSortKey(*expr, "DISTINCT ON"));
      distinct_keys_.push_back({std::move(key), expr->offset});
    }
    return OkStatus();
  }

  // Visits all that is still to be computed after the groups.
  void ForEachLaterExpr(absl::FunctionRef<void(ExprPtr&, uint32_t offset)> visit) {
    ForEachResultTerm([&](Term& term) { visit(term.value, term.offset); });
    for (Term* condition : {&having_, &qualify_}) {
      if (condition->value != nullptr) visit(condition->value, condition->offset);
    }
    windows_.ForEachExpr(visit);
    subqueries_.ForEachOuterExpr(visit);
  }

  // Stacks `grouping`. `complaint` is about a column that it does not keep.
  Status AddGrouping(Grouping& grouping, std::string_view complaint) {
    const ColumnSet input = ProvidedColumns(*node_);
    Status status;
    ForEachResultTerm([&](Term& term) { term.value = grouping.RewriteConstant(term.value); });
    ForEachLaterExpr([&](ExprPtr& expr, uint32_t offset) {
      std::optional<ColumnId> ungrouped;
      expr = grouping.Rewrite(expr, input, ungrouped);
      if (!ungrouped || !status.ok()) return;
      status = context_.source.Error(offset, "column ", context_.plan.columns[*ungrouped].name, " ",
                                     complaint);
    });
    node_ = std::move(grouping).Build(std::move(node_));
    return status;
  }

  Status AddAggregation() {
    if (select_.group_by.empty() && select_.having == nullptr && grouping_.results().empty()) {
      return OkStatus();
    }
    STARBIT_RETURN_IF_ERROR(grouping_.ResolveGroupingCalls());
    if (!subqueries_.empty()) subqueries_.JoinNeeded(grouping_.Needs(), node_);
    return AddGrouping(grouping_, "must be in GROUP BY or inside an aggregate");
  }

  // It is split only now, after the rewrite, as an AND may itself be a group.
  void AddFilter(Term& condition) {
    if (condition.value == nullptr) return;
    std::vector<ExprPtr> conjuncts;
    AppendConjuncts(std::exchange(condition.value, nullptr), conjuncts);
    node_ = subqueries_.Filter(std::move(node_), std::move(conjuncts));
  }

  Status AddWindows() {
    for (const ast::NamedWindow& named : select_.windows) {
      STARBIT_RETURN_IF_ERROR(windows_.Resolve(named.window).status());
    }
    if (windows_.results().empty()) {
      if (select_.qualify == nullptr) return OkStatus();
      return context_.source.Error(select_.qualify->offset, "QUALIFY needs a window function");
    }
    ColumnSet needed;
    windows_.ForEachExpr([&](ExprPtr& expr, uint32_t /*offset*/) { needed.AddColumnsOf(*expr); });
    subqueries_.JoinNeeded(needed, node_);
    node_ = std::move(windows_).Build(std::move(node_));
    return OkStatus();
  }

  // Keeps the first row for each key, in the order of ORDER BY.
  Status AddDistinctOn() {
    if (distinct_keys_.empty()) return OkStatus();
    const ExprPtr number = context_.NewColumn("row_number()", TypeId::kBigInt);
    auto& window = Stack<WindowNode>();
    window.calls.push_back({number->column, WindowFunction::kRowNumber});
    for (const Term& key : distinct_keys_)
      window.partition_by.push_back(ComparedForm(WithStorableType(key.value)));
    for (size_t i = 0; i < sort_keys_.size(); ++i) {
      window.order_by.push_back(
          {ComparedForm(WithStorableType(sort_keys_[i].value)), directions_[i]});
    }
    STARBIT_ASSIGN_OR_RETURN(
        ExprPtr is_first, MakeCompare(CompareOp::kEqual, number, MakeConstant(Value::BigInt(1))));
    node_ = MakeFilter(std::move(node_), {std::move(is_first)});
    return OkStatus();
  }

  Status AddDistinct() {
    if (!select_.distinct) return OkStatus();
    subqueries_ = {};
    Grouping distinct(context_);
    for (const Term& item : items_) distinct.AddGroup(item.value);
    return AddGrouping(distinct, "must be in the select list to order a SELECT DISTINCT");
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
      keys.push_back({projection.FindOrAdd(ComparedForm(sort_keys_[i].value)), directions_[i]});
    }
    node_ = std::move(projection).Build(std::move(node_));
    if (!keys.empty()) Stack<SortNode>().keys = std::move(keys);
    return columns;
  }

  Status AddLimit() {
    STARBIT_ASSIGN_OR_RETURN(const auto limit,
                             BindRowCount(context_, query_.limit, "LIMIT", scope_.surroundings()));
    STARBIT_ASSIGN_OR_RETURN(
        const auto offset, BindRowCount(context_, query_.offset, "OFFSET", scope_.surroundings()));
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
  Windows windows_;
  Subqueries subqueries_;

  std::vector<Term> items_;
  Term having_;
  Term qualify_;
  std::vector<Term> distinct_keys_;
  std::vector<Term> sort_keys_;
  std::vector<SortDirection> directions_;  // One for each sort key.
  PlanPtr node_;
};

}  // namespace

StatusOr<Relation> BindSelect(BindContext& context, const ast::Query& query,
                              const Surroundings& surroundings) {
  return SelectBinder(context, query, surroundings).Bind();
}

}  // namespace starbit

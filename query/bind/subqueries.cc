#include "query/bind/subqueries.h"

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

bool GivesAnyOf(const Subquery& subquery, const ColumnSet& columns) {
  return std::any_of(subquery.results.begin(), subquery.results.end(), [&](const ExprPtr& result) {
    return result->kind == ExprKind::kColumn && columns.Contains(result->column);
  });
}

bool IsDraw(const Subquery& subquery) { return subquery.syntax->query == nullptr; }

void Guard(Subquery& draw, std::vector<ExprPtr> conditions) {
  for (const ExprPtr& condition : conditions) draw.reads.AddColumnsOf(*condition);
  ExprPtr& filter = draw.plan->As<WindowNode>()->calls[0].filter;
  if (filter != nullptr) conditions.push_back(filter);
  filter = MakeAnd(std::move(conditions));
  draw.dependent = true;
}

}  // namespace

bool SameExprs(std::span<const ExprPtr> a, std::span<const ExprPtr> b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const ExprPtr& x, const ExprPtr& y) {
    return x != nullptr && y != nullptr ? SameExpr(*x, *y) : x == y;
  });
}

const Subquery* Subqueries::Find(const ast::Expr& syntax,
                                 const std::vector<ExprPtr>& operands) const {
  // Each `?` is another value.
  const bool text_decides =
      syntax.query != nullptr && syntax.text.find('?') == std::string_view::npos;
  for (const Subquery& subquery : pending_) {
    const ast::Expr& other = *subquery.syntax;
    const bool same_syntax =
        &other == &syntax || (text_decides && other.kind == syntax.kind && other.op == syntax.op &&
                              other.text == syntax.text);
    if (same_syntax && !subquery.uses_alias && SameExprs(subquery.operands, operands))
      return &subquery;
  }
  return nullptr;
}

void Subqueries::DrawOnlyWhere(const ExprPtr& condition) {
  for (Subquery& subquery : pending_) {
    if (IsDraw(subquery)) Guard(subquery, {condition});
  }
}

void Subqueries::DrawOnlyInBranchesOf(const Expr& choice, size_t first) {
  const bool is_case = choice.kind == ExprKind::kCase;
  if (!is_case && choice.kind != ExprKind::kCoalesce) return;
  const std::vector<ExprPtr>& args = choice.args;
  for (Subquery& draw : std::span(pending_).subspan(first)) {
    if (!IsDraw(draw)) continue;
    std::vector<ExprPtr> guard;
    size_t place = 0;
    for (; place < args.size() && !GivesAnyOf(draw, ColumnSet(*args[place])); ++place) {
      if (!is_case) guard.push_back(MakeIsNull(args[place]));
      if (is_case && place % 2 == 1)
        guard.push_back(
            MakeNot(*MakeCoalesce({args[place - 1], MakeConstant(Value::Boolean(false))})));
    }
    if (is_case && place % 2 == 1 && place < args.size()) guard.push_back(args[place - 1]);
    if (!guard.empty()) Guard(draw, std::move(guard));
  }
}

bool Subqueries::IsReadBy(const Expr& expr) const {
  if (pending_.empty()) return false;
  const ColumnSet columns(expr);
  return std::any_of(pending_.begin(), pending_.end(),
                     [&](const Subquery& subquery) { return GivesAnyOf(subquery, columns); });
}

void Subqueries::JoinIf(absl::FunctionRef<bool(const Subquery&)> wanted, PlanPtr& rows) {
  for (Subquery& subquery : pending_) {
    if (!wanted(subquery)) continue;
    if (IsDraw(subquery)) {
      subquery.plan->inputs.push_back(std::move(rows));
      rows = std::move(subquery.plan);
      continue;
    }
    rows = MakeJoin(subquery.kind, std::move(rows), std::move(subquery.plan), {});
    JoinNode& join = *rows->As<JoinNode>();
    join.dependent = subquery.dependent;
    join.mark_test = std::move(subquery.test);
    if (subquery.kind == JoinKind::kMark) join.mark = subquery.results[0]->column;
  }
  std::erase_if(pending_, [](const Subquery& subquery) { return subquery.plan == nullptr; });
}

ColumnSet Subqueries::WithWhatTheyRead(ColumnSet columns) const {
  for (auto subquery = pending_.rbegin(); subquery != pending_.rend(); ++subquery) {
    if (GivesAnyOf(*subquery, columns)) columns.AddAll(subquery->reads);
  }
  return columns;
}

void Subqueries::ForEachOuterExpr(absl::FunctionRef<void(ExprPtr&, uint32_t offset)> visit) {
  for (Subquery& subquery : pending_) {
    const auto visit_expr = [&](ExprPtr& expr) { visit(expr, subquery.syntax->offset); };
    if (subquery.test != nullptr) visit_expr(subquery.test);
    if (!subquery.dependent) continue;
    ForEachNode(subquery.plan, [&](PlanPtr& node) { ForEachExpr(*node, visit_expr); });
  }
}

void Subqueries::JoinNeeded(const ColumnSet& needed, PlanPtr& rows) {
  const ColumnSet all = WithWhatTheyRead(needed);
  JoinIf([&](const Subquery& subquery) { return GivesAnyOf(subquery, all); }, rows);
}

void Subqueries::JoinNeeded(std::span<const ExprPtr> exprs, PlanPtr& rows) {
  ColumnSet needed;
  for (const ExprPtr& expr : exprs) needed.AddColumnsOf(*expr);
  JoinNeeded(needed, rows);
}

void Subqueries::JoinPossible(PlanPtr& rows) {
  JoinIf(
      [&](const Subquery& subquery) { return ProvidedColumns(*rows).ContainsAll(subquery.reads); },
      rows);
}

PlanPtr Subqueries::Filter(PlanPtr rows, std::vector<ExprPtr> conjuncts) {
  if (pending_.empty()) return MakeFilter(std::move(rows), std::move(conjuncts));
  std::vector<ExprPtr> step;
  std::vector<ExprPtr> later;
  for (ExprPtr& conjunct : conjuncts) {
    const bool waits = IsReadBy(*conjunct) || (!later.empty() && CanFail(*conjunct));
    (waits ? later : step).push_back(std::move(conjunct));
  }
  for (ExprPtr& conjunct : later) {
    if (IsReadBy(*conjunct)) {
      rows = MakeFilter(std::move(rows), std::exchange(step, {}));
      JoinNeeded(ColumnSet(*conjunct), rows);
    }
    step.push_back(std::move(conjunct));
  }
  return MakeFilter(std::move(rows), std::move(step));
}

}  // namespace starbit

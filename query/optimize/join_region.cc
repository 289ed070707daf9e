#include "query/optimize/join_region.h"

#include <algorithm>

#include <absl/algorithm/container.h>

#include "compute/expr/expr_builder.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// A class has an equality for every pair of its columns.
constexpr size_t kMaxEqualColumns = 8;

using EqualColumns = std::vector<ColumnId>;

// Merges the classes of the two columns.
void Equate(std::pair<ColumnId, ColumnId> columns, std::vector<EqualColumns>& classes) {
  EqualColumns merged = {columns.first, columns.second};
  std::erase_if(classes, [&](const EqualColumns& other) {
    const bool overlaps =
        absl::c_linear_search(other, columns.first) || absl::c_linear_search(other, columns.second);
    if (overlaps) merged.insert(merged.end(), other.begin(), other.end());
    return overlaps;
  });
  absl::c_sort(merged);
  merged.erase(std::unique(merged.begin(), merged.end()), merged.end());
  classes.push_back(std::move(merged));
}

}  // namespace

bool IsInnerJoin(const PlanNode& node) {
  const auto* join = node.As<JoinNode>();
  return join != nullptr && join->join_kind == JoinKind::kInner;
}

JoinRegion::JoinRegion(PlanPtr root, const PlanContext& context) {
  inputs.reserve(8);
  conditions.reserve(8);
  Add(std::move(root), context);
}

void JoinRegion::Add(PlanPtr node, const PlanContext& context) {
  if (!IsInnerJoin(*node) && node->kind != PlanKind::kFilter) {
    ColumnSet columns = ProvidedColumns(*node);
    inputs.push_back({std::move(node), std::move(columns)});
    return;
  }
  for (PlanPtr& input : node->inputs) Add(std::move(input), context);
  for (const ExprPtr& expr : *ConjunctsOf(*node)) {
    conditions.push_back({expr, ColumnSet(*expr), MayFail(expr, context)});
  }
}

void JoinRegion::AddImpliedEqualities(const PlanContext& context) {
  std::vector<EqualColumns> classes;
  for (const Condition& condition : conditions) {
    if (const auto columns = EquatedColumns(*condition.expr)) Equate(*columns, classes);
  }
  for (size_t number = 1; number <= classes.size(); ++number) {
    const EqualColumns& columns = classes[number - 1];
    // With two columns in one input, one equality would no longer do for all.
    const auto has_two = [&](const Input& input) {
      return absl::c_count_if(columns, [&](ColumnId id) { return input.columns.Contains(id); }) > 1;
    };
    if (columns.size() < 3 || columns.size() > kMaxEqualColumns ||
        absl::c_any_of(inputs, has_two)) {
      continue;
    }
    std::erase_if(conditions, [&](const Condition& condition) {
      const auto pair = EquatedColumns(*condition.expr);
      return pair && pair->first != pair->second && absl::c_linear_search(columns, pair->first);
    });
    std::vector<Condition> equalities;
    for (size_t i = 0; i < columns.size(); ++i) {
      for (size_t j = i + 1; j < columns.size(); ++j) {
        const ExprPtr equality =
            *MakeCompare(CompareOp::kEqual, context.Column(columns[i]), context.Column(columns[j]));
        equalities.push_back({equality, ColumnSet(*equality), false, number});
      }
    }
    conditions.insert(conditions.begin(), equalities.begin(), equalities.end());
  }
}

std::optional<JoinRegion::Pair> JoinRegion::LinkOf(const Condition& condition) const {
  Pair pair;
  size_t found = 0;
  for (size_t i = 0; i < inputs.size() && found <= 2; ++i) {
    if (inputs[i].columns.Intersects(condition.columns))
      (found++ == 0 ? pair.first : pair.second) = i;
  }
  if (found != 2) return std::nullopt;
  return pair;
}

bool JoinRegion::IsKey(const Condition& condition, Pair pair) const {
  return LeftOperandOfKey(*condition.expr, inputs[pair.first].columns, inputs[pair.second].columns)
      .has_value();
}

std::vector<ExprPtr> JoinRegion::TakeConditions(const ColumnSet& columns, bool even_if_may_fail) {
  std::vector<ExprPtr> taken;
  absl::InlinedVector<size_t, 8> classes;
  std::erase_if(conditions, [&](const Condition& condition) {
    const bool take =
        (even_if_may_fail || !condition.may_fail) && columns.ContainsAll(condition.columns);
    if (take &&
        (condition.equal_class == 0 || !absl::c_linear_search(classes, condition.equal_class))) {
      taken.push_back(condition.expr);
      classes.push_back(condition.equal_class);
    }
    return take;
  });
  return taken;
}

void JoinRegion::ApplyFilters(size_t input) {
  Input& target = inputs[input];
  target.node =
      MakeFilter(std::move(target.node), TakeConditions(target.columns, inputs.size() == 1));
}

JoinNode& JoinRegion::Join(Pair pair) {
  ApplyFilters(pair.first);
  ApplyFilters(pair.second);
  const auto has_key = [&](bool may_fail) {
    return std::any_of(conditions.begin(), conditions.end(), [&](const Condition& condition) {
      return condition.may_fail == may_fail && IsKey(condition, pair);
    });
  };
  const bool take_all = inputs.size() == 2 || (has_key(true) && !has_key(false));

  Input right = std::move(inputs[pair.second]);
  inputs.erase(inputs.begin() + static_cast<ptrdiff_t>(pair.second));
  Input& left = inputs[pair.first];
  left.columns.AddAll(right.columns);
  left.node = MakeJoin(JoinKind::kInner, std::move(left.node), std::move(right.node),
                       TakeConditions(left.columns, take_all));
  return *left.node->As<JoinNode>();
}

size_t JoinRegion::NextInWrittenOrder() const {
  size_t next = inputs.size();
  for (const Condition& condition : conditions) {
    const std::optional<Pair> link = LinkOf(condition);
    if (link && link->first == 0 && IsKey(condition, *link)) next = std::min(next, link->second);
  }
  return next == inputs.size() ? 1 : next;
}

PlanPtr JoinRegion::Finish() && {
  while (inputs.size() > 1) Join({0, NextInWrittenOrder()});
  ApplyFilters(0);
  return std::move(inputs[0].node);
}

}  // namespace starbit

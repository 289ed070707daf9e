#include "query/optimize/optimizer.h"

#include <algorithm>
#include <array>

#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

using Pass = void (*)(PlanPtr&, const PlanContext&);

struct Rule {
  std::string_view name;
  Pass apply;
  Pass if_disabled = nullptr;
};

constexpr auto kRules = std::to_array<Rule>({
    {"merge_projections", MergeProjections},
    {"fold_constants", FoldConstants},
    {"split_conjuncts", SplitConjuncts},
    {"factor_disjunctions", FactorDisjunctions},
    {"simplify_outer_joins", SimplifyOuterJoins},
    {"push_down_filters", PushDownFilters, ConnectCommaJoins},
    {"absorb_dimensions", AbsorbDimensions},
    {"order_joins", OrderJoins},
    {"limit_sorts", LimitSorts},
    {"prune_columns", PruneColumns,
     [](PlanPtr& root, const PlanContext&) { OutputAllColumns(root); }},
});

bool IsEnabled(const Rule& rule, const Settings& settings) {
  const std::vector<std::string>& disabled = settings.disabled_rules;
  return settings.optimizer &&
         std::find(disabled.begin(), disabled.end(), rule.name) == disabled.end();
}

}  // namespace

Status Optimize(Plan& plan, const Catalog& catalog, const Settings& settings) {
  const PlanContext context(plan, catalog, settings);
  for (const Rule& rule : kRules) {
    const Pass pass = IsEnabled(rule, settings) ? rule.apply : rule.if_disabled;
    if (pass != nullptr) pass(plan.root, context);
  }
  if (settings.join_strategy != JoinStrategy::kNestedLoop) ChooseJoinKeys(plan.root, context);
  return OkStatus();
}

std::vector<std::string_view> RuleNames() {
  std::vector<std::string_view> names;
  names.reserve(kRules.size());
  for (const Rule& rule : kRules) names.push_back(rule.name);
  return names;
}

}  // namespace starbit

#include "query/optimize/optimizer.h"

#include <array>
#include <cstdlib>
#include <functional>
#include <utility>

#include <absl/algorithm/container.h>

#include "base/fork.h"
#include "query/optimize/estimate.h"
#include "query/optimize/plan_context.h"
#include "query/optimize/rules.h"
#include "query/plan/check_tree.h"
#include "query/plan/describe_node.h"
#include "query/plan/plan_tree.h"
#include "query/plan/shared_plans.h"

namespace starbit {
namespace {

using Pass = void (*)(PlanPtr&, PlanContext&);

// What a plan has, so that a simple one is spared the passes that would find nothing.
enum PlanTrait : uint8_t {
  kAnyPlan = 1,
  kHasJoin = 2,
  kHasOuterJoin = 4,
  kHasSubquery = 8,
  kHasSharedPlan = 16,
  kHasUnion = 32,
};

struct Rule {
  std::string_view name;  // Empty if it cannot be switched off.
  Pass apply;
  uint8_t applies_to = kAnyPlan;  // Any of these traits.
  Pass if_disabled = nullptr;
};

// These go through the readers of a shared plan before the plan itself.
constexpr auto kRewrites = std::to_array<Rule>({
    {"merge_projections", MergeProjections},
    {"fold_constants", FoldConstants},
    {"split_conjuncts", SplitConjuncts},
    {"factor_disjunctions", FactorDisjunctions},
    {"simplify_outer_joins", SimplifyOuterJoins, kHasOuterJoin | kHasSubquery},
    {"push_down_filters", PushDownFilters, kAnyPlan, ConnectCommaJoins},
    {"simplify_join_keys", SimplifyJoinKeys, kHasJoin},
    {"simplify_subquery_joins", SimplifySubqueryJoins, kHasSubquery},
    {"filter_shared_plans", FilterSharedPlans, kHasSharedPlan},
    // Conjuncts that have passed projections, groups and unions can now reach more joins.
    {"simplify_outer_joins", SimplifyOuterJoins, kHasOuterJoin | kHasSubquery},
    {"push_down_filters", PushDownFilters, kHasOuterJoin | kHasSubquery},
    {"derive_from_disjunctions", DeriveFromDisjunctions, kHasJoin},
    {"infer_predicates", InferPredicates, kHasJoin},
    {"prune_columns", PruneColumns, kHasOuterJoin | kHasSubquery},
    {"remove_unused_joins", RemoveUnusedJoins, kHasOuterJoin | kHasSubquery},
    {"push_joins_into_unions", PushJoinsIntoUnions, kHasUnion},
    {"absorb_dimensions", AbsorbDimensions, kHasJoin},
    {"hash_large_dimensions", HashLargeDimensions, kHasJoin},
    {"push_aggregates_into_unions", PushAggregatesIntoUnions, kHasUnion},
    {"seek_extremes", SeekExtremes},
    {"split_conditional_aggregates", SplitConditionalAggregates},
    {"limit_windows", LimitWindows},
    {"limit_sorts", LimitSorts},
});

constexpr Rule kInlining = {"inline_shared_plans", InlineSharedPlans, kHasSharedPlan};

constexpr auto kUnnesting = std::to_array<Rule>({
    {"hash_row_lists", HashRowLists},
    {"", FilterBeforeSubqueries, kHasSubquery},
    {"convert_marks", ConvertMarks, kHasSubquery},
    {"", Decorrelate, kHasSubquery},
    {"reduce_to_extremes", ReduceToExtremes, kHasSubquery},
});

constexpr auto kJoinMethods = std::to_array<Rule>({
    {"hash_null_aware_tests", HashNullAwareTests, kHasSubquery},
    {"sort_range_joins", SortRangeJoins, kHasJoin},
    {"look_up_keys", LookUpKeys, kHasJoin},
});

constexpr auto kEarlyAggregation = std::to_array<Rule>({
    {"group_by_cells_first", GroupByCellsFirst},
    {"group_by_values_first", GroupByValuesFirst},
    {"aggregate_below_joins", AggregateBelowJoins, kHasJoin},
    {"group_by_keys_first", GroupByKeysFirst},
});

constexpr Rule kOrdering = {"order_joins", OrderJoins, kHasJoin};
constexpr Rule kScanFilters = {"absorb_filters", AbsorbFilters, kHasJoin};
constexpr Rule kCounting = {"count_from_indexes", CountFromIndexes};
constexpr Rule kPruning = {"prune_columns", PruneColumns, kAnyPlan,
                           [](PlanPtr& root, PlanContext&) { OutputAllColumns(root); }};

constexpr Rule kDuplicates = {"ignore_duplicates", IgnoreDuplicates, kHasJoin};
constexpr Rule kDistinct = {"limit_distinct", LimitDistinct};

uint8_t TraitsOf(const PlanNode& node) {
  uint8_t traits = node.kind == PlanKind::kUnionAll ? kAnyPlan | kHasUnion : kAnyPlan;
  for (const PlanPtr& input : node.inputs) traits |= TraitsOf(*input);
  const auto* join = node.As<JoinNode>();
  if (join == nullptr) return traits;
  const JoinKind kind = join->join_kind;
  if (PadsSide(kind, 0) || PadsSide(kind, 1)) traits |= kHasOuterJoin;
  if (join->dependent || kind == JoinKind::kSingle || !ShowsSide(kind, 1)) traits |= kHasSubquery;
  return traits | kHasJoin;
}

size_t CountNodes(const PlanNode& node) {
  size_t count = 1;
  for (const PlanPtr& input : node.inputs) count += CountNodes(*input);
  return count;
}

// Rules rename and drop the columns of any other node, and the root must keep its own.
void EndWithProjection(PlanPtr& root, const PlanContext& context) {
  if (root->kind == PlanKind::kProject) return;
  std::vector<NamedExpr> columns;
  ForEachProvidedColumn(*root, [&](ColumnId id) { columns.push_back({id, context.Column(id)}); });
  root = MakeProject(std::move(root), std::move(columns));
}

bool ChecksPlans() {
  return MadeOnce<[] {
    const char* value = secure_getenv("STARBIT_CHECK_PLANS");
    return value != nullptr && std::string_view(value) == "1";
  }>();
}

class Optimizer {
 public:
  Optimizer(Plan& plan, const Catalog& catalog, const Settings& settings)
      : plan_(plan), catalog_(catalog), settings_(settings), context_(plan, catalog, settings) {}

  Status Run() {
    if (!plan_.shared.empty()) traits_ |= kHasSharedPlan;
    for (const uint32_t shared : SharedPlansInUse(plan_))
      Apply(kInlining, plan_.shared[shared].root);
    Apply(kInlining, plan_.root);
    Unnest(plan_.root);
    for (const uint32_t shared : SharedPlansInUse(plan_)) {
      // Unnesting adds shared plans, which moves the others.
      PlanPtr root = std::move(plan_.shared[shared].root);
      Unnest(root);
      plan_.shared[shared].root = std::move(root);
    }
    if (!plan_.shared.empty()) traits_ |= kHasSharedPlan;

    ForReadersFirst([&](PlanPtr& root) {
      for (const Rule& rule : kRewrites) Apply(rule, root);
    });
    for (const uint32_t shared : SharedPlansInUse(plan_))
      Apply(kOrdering, plan_.shared[shared].root);
    Apply(kOrdering, plan_.root);
    ForReadersFirst([&](PlanPtr& root) {
      Apply(kScanFilters, root);
      Apply(kPruning, root);
      Apply(kCounting, root);
      const size_t nodes = CountNodes(*root);
      for (const Rule& rule : kEarlyAggregation) Apply(rule, root);
      if (CountNodes(*root) != nodes) Apply(kPruning, root);
    });
    Apply(kDuplicates, plan_.root);
    ForReadersFirst([&](PlanPtr& root) { Apply(kDistinct, root); });
    if (settings_.join_strategy != JoinStrategy::kNestedLoop) {
      ForReadersFirst([&](PlanPtr& root) {
        ChooseJoinKeys(root, context_);
        for (const Rule& rule : kJoinMethods) Apply(rule, root);
      });
    }
    DropUnusedSharedPlans();
    ForReadersFirst([&](PlanPtr& root) { EstimateGroups(*root); });
    ForReadersFirst([&](PlanPtr& root) { Check(*root, TreeStage::kRunnable, "the optimizer"); });
    return status_;
  }

 private:
  void Apply(const Rule& rule, PlanPtr& root) {
    if ((rule.applies_to & traits_) == 0 || !status_.ok()) return;
    const bool enabled = rule.name.empty() || settings_.Allows(rule.name);
    const Pass pass = enabled ? rule.apply : rule.if_disabled;
    if (pass == nullptr) return;
    pass(root, context_);
    Check(*root, TreeStage::kRewriting, rule.name.empty() ? "unnesting" : rule.name);
  }

  void Check(const PlanNode& root, TreeStage stage, std::string_view after) {
    if (!ChecksPlans() || !status_.ok()) return;
    if (const PlanNode* node = FindUnsoundNode(root, stage, plan_, catalog_)) {
      status_ = absl::InternalError(StrCat("the plan is unsound after ", after, ", at ",
                                           DescribeNode(*node, plan_, catalog_)));
    }
  }

  // An aggregation picks its tables by these.
  void EstimateGroups(PlanNode& node) {
    for (const PlanPtr& input : node.inputs) EstimateGroups(*input);
    const auto* aggregate = node.As<AggregateNode>();
    if (aggregate == nullptr || !settings_.optimizer ||
        (aggregate->groups.empty() &&
         absl::c_none_of(aggregate->aggregates, std::mem_fn(&AggregateCall::distinct)))) {
      return;
    }
    EstimateRows(*node.inputs[0], context_);
    EstimateRows(node, context_);
  }

  void Unnest(PlanPtr& root) {
    EndWithProjection(root, context_);
    Check(*root, TreeStage::kRewriting, "binding");
    traits_ |= TraitsOf(*root);
    for (const Rule& rule : kUnnesting) Apply(rule, root);
  }

  void ForReadersFirst(absl::FunctionRef<void(PlanPtr&)> visit) {
    visit(plan_.root);
    const std::vector<uint32_t> order = SharedPlansInUse(plan_);
    for (auto shared = order.rbegin(); shared != order.rend(); ++shared) {
      visit(plan_.shared[*shared].root);
    }
  }

  void DropUnusedSharedPlans() {
    const std::vector<uint32_t> used = SharedPlansInUse(plan_);
    for (uint32_t i = 0; i < plan_.shared.size(); ++i) {
      if (!absl::c_linear_search(used, i)) plan_.shared[i].root = nullptr;
    }
  }

  Plan& plan_;
  const Catalog& catalog_;
  const Settings& settings_;
  PlanContext context_;
  uint8_t traits_ = 0;
  Status status_;
};

}  // namespace

Status Optimize(Plan& plan, const Catalog& catalog, const Settings& settings) {
  return Optimizer(plan, catalog, settings).Run();
}

std::vector<std::string_view> RuleNames() {
  std::vector<std::string_view> names;
  const auto add = [&](const Rule& rule) {
    if (!rule.name.empty() && !absl::c_linear_search(names, rule.name)) names.push_back(rule.name);
  };
  absl::c_for_each(kRewrites, add);
  absl::c_for_each(kUnnesting, add);
  absl::c_for_each(kEarlyAggregation, add);
  add(kOrdering);
  add(kScanFilters);
  add(kCounting);
  add(kDuplicates);
  add(kInlining);
  add(kDistinct);
  absl::c_for_each(kJoinMethods, add);
  return names;
}

}  // namespace starbit

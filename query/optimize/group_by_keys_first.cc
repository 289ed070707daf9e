// Aggregate(d.a, f(c); calls)(Scan with dimension d) =>
// Aggregate(d.a, f(c); merges)(LeftJoin(Aggregate(foreign key of d, c; calls)(Scan), Scan d))
//
// Attributes are then looked up, and expressions computed, once for each group of the first phase
// and not for each row. That phase also has fewer keys, which may fit arrays where the attributes'
// combinations do not. The scan keeps the dimension as a filter, so the join has no rows to drop.
// Which dimensions and expressions wait is chosen by cost.

#include <algorithm>
#include <cmath>

#include <absl/container/flat_hash_map.h>

#include "compute/expr_builder.h"
#include "query/optimize/estimate.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/rules.h"
#include "query/optimize/two_phases.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// Estimated times.
constexpr double kNanosPerAttribute = 0.4;
constexpr double kNanosPerLookedUpResult = 0.2;
constexpr double kNanosPerComputedKey = 8;
constexpr double kNanosPerFirstGroup = 40;
constexpr double kNanosPerPhase = 40'000;

constexpr double kValuesOfAFunction = 64;
constexpr size_t kMostLateChoices = 6;

// To find the group of a row, among `groups` whose keys have so many `combinations`.
double GroupingNanos(double combinations, double groups) {
  if (combinations > 1 << 22) return groups <= 1 << 16 ? 4 : 12;
  return groups <= 1 << 14 ? 0.35 : groups <= 1 << 17 ? 0.6 : 1.2;
}

// Whether left joins on the keys alone give the same attributes, for the rows that the scan keeps.
bool CanBeLookedUp(const Dimension& dimension, bool is_optional) {
  is_optional |= dimension.keeps_unmatched;
  const ScanNode& scan = *dimension.scan;
  if (dimension.null_key != nullptr ||
      (is_optional && (!scan.filters.empty() || !scan.joined_filters.empty()))) {
    return false;
  }
  return std::ranges::all_of(scan.dimensions, [&](const Dimension& next) {
    return (!is_optional || next.keeps_unmatched) && CanBeLookedUp(next, is_optional);
  });
}

class KeysFirst {
 public:
  KeysFirst(PlanPtr& node, ScanNode& scan, PlanContext& context)
      : node_(node),
        aggregate_(*node->As<AggregateNode>()),
        scan_(scan),
        context_(context),
        rows_(aggregate_.inputs[0]->estimated_rows) {}

  void Run() {
    ListChoices();
    uint32_t best = 0;
    double least = NanosWith(0);
    for (uint32_t late = 1; late < 1U << choices_.size(); ++late) {
      if (const double nanos = NanosWith(late); nanos < least)
        std::tie(best, least) = std::pair(late, nanos);
    }
    if (best != 0) Rewrite(best);
  }

 private:
  // What can wait for the second phase: a dimension, or else one of the groups.
  struct Choice {
    const Dimension* dimension;
    ColumnSet columns;
    const NamedExpr* group;
  };

  void ListChoices() {
    ColumnSet needed_early = ColumnsOfCalls(aggregate_);
    ColumnSet grouped;
    for (const NamedExpr& group : aggregate_.groups) {
      grouped.AddColumnsOf(*group.expr);
      needed_early.Add(group.id);  // If it is the id of an attribute, only that can have it.
    }
    for (const Dimension& dimension : scan_.dimensions) {
      ColumnSet columns = ProvidedColumns(*dimension.scan);
      if (columns.Intersects(grouped) && !columns.Intersects(needed_early) &&
          CanBeLookedUp(dimension, false)) {
        choices_.push_back({&dimension, std::move(columns), nullptr});
      }
    }
    for (const NamedExpr& group : aggregate_.groups) {
      if (!group.expr->args.empty()) choices_.push_back({nullptr, {}, &group});
    }
    choices_.resize(std::min(choices_.size(), kMostLateChoices));
  }

  const Dimension* LateDimensionOf(ColumnId column, uint32_t late) const {
    for (size_t i = 0; i < choices_.size(); ++i) {
      if ((late >> i & 1) != 0 && choices_[i].columns.Contains(column))
        return choices_[i].dimension;
    }
    return nullptr;
  }

  bool IsLate(const NamedExpr& group, uint32_t late) const {
    for (size_t i = 0; i < choices_.size(); ++i) {
      const Choice& choice = choices_[i];
      if ((late >> i & 1) != 0 &&
          (choice.group == &group || choice.columns.Intersects(ColumnSet(*group.expr)))) {
        return true;
      }
    }
    return false;
  }

  // What the rows are grouped by, if the choices with a bit in `late` wait.
  std::vector<ExprPtr> FirstKeys(uint32_t late) const {
    std::vector<ExprPtr> keys;
    const auto add = [&](const ExprPtr& key) {
      if (!HasConjunct(keys, *key)) keys.push_back(key);
    };
    for (const NamedExpr& group : aggregate_.groups) {
      if (!IsLate(group, late)) {
        add(group.expr);
        continue;
      }
      for (const ColumnId column : ColumnsOf(*group.expr)) {
        const Dimension* dimension = LateDimensionOf(column, late);
        for (const ColumnId key :
             dimension != nullptr ? dimension->foreign_key : std::vector{column}) {
          add(context_.Column(key));
        }
      }
    }
    return keys;
  }

  // The lookups that lead from a row of `scan` to the column.
  static int HopsTo(ColumnId column, const ScanNode& scan) {
    for (const Dimension& dimension : scan.dimensions) {
      if (ProvidedColumns(*dimension.scan).Contains(column))
        return 1 + HopsTo(column, *dimension.scan);
    }
    return 0;
  }

  double NanosWith(uint32_t late) const {
    double combinations = 1;
    double groups = 1;
    double nanos = 0;
    for (const ExprPtr& key : FirstKeys(late)) {
      double codes = 1;
      double values = 1;
      const std::vector<ColumnId> columns = ColumnsOf(*key);
      for (const ColumnId column : columns) {
        if (late != 0 && key->args.empty() && !CanGroupEarlyBy(key->type)) return HUGE_VAL;
        codes *= EstimateCodes(column, rows_, context_);
        values *= EstimateValues(column, rows_, context_);
        nanos += kNanosPerAttribute * HopsTo(column, scan_);
      }
      if (!key->args.empty()) {
        nanos += columns.size() == 1 && codes <= 1 << 17 ? kNanosPerLookedUpResult
                                                         : kNanosPerComputedKey;
      }
      combinations *= key->args.empty() ? codes : std::min(codes, kValuesOfAFunction);
      groups *= key->args.empty() || late != 0 ? values : std::min(values, kValuesOfAFunction);
    }
    groups = std::min(groups, rows_);
    return rows_ * (nanos + GroupingNanos(combinations, groups)) +
           (late != 0 ? kNanosPerPhase + groups * kNanosPerFirstGroup : 0);
  }

  // Joins a copy of the dimension's table, and of those beyond it, if the groups read them.
  void JoinCopy(const Dimension& dimension, const ColumnSet& grouped, PlanPtr& input) {
    if (!ProvidedColumns(*dimension.scan).Intersects(grouped)) return;
    auto copy = std::make_unique<ScanNode>();
    copy->table = dimension.scan->table;
    copy->alias = dimension.scan->alias;
    for (const ScanColumn& column : dimension.scan->columns) {
      copy->columns.push_back({copies_[column.id] = context_.CopyColumn(column.id), column.source});
    }
    const TableSchema& schema = context_.TableOf(*copy).schema;
    std::vector<ExprPtr> equalities;
    for (size_t i = 0; i < schema.primary_key.size(); ++i) {
      const ColumnId key =
          std::ranges::find(copy->columns, schema.primary_key[i], &ScanColumn::source)->id;
      equalities.push_back(*MakeCompare(CompareOp::kEqual,
                                        Copied(context_.Column(dimension.foreign_key[i])),
                                        context_.Column(key)));
    }
    EstimateRows(*copy, context_);
    const double rows = input->estimated_rows;
    input = MakeJoin(JoinKind::kLeft, std::move(input), std::move(copy), std::move(equalities));
    input->estimated_rows = rows;
    for (const Dimension& next : dimension.scan->dimensions) JoinCopy(next, grouped, input);
  }

  ExprPtr Copied(const ExprPtr& expr) const {
    return ReplaceNodes(expr, [&](const ExprPtr& node) {
      const auto copy =
          node->kind == ExprKind::kColumn ? copies_.find(node->column) : copies_.end();
      return copy != copies_.end() ? context_.Column(copy->second) : nullptr;
    });
  }

  void Rewrite(uint32_t late) {
    std::vector<NamedExpr> keys;
    for (const ExprPtr& key : FirstKeys(late)) {
      keys.push_back(
          {key->kind == ExprKind::kColumn ? key->column : context_.AddColumnLike(*key), key});
    }
    ColumnSet grouped;
    for (NamedExpr& group : aggregate_.groups) {
      grouped.AddColumnsOf(*group.expr);
      if (IsLate(group, late)) continue;
      const auto is_same = [&](const NamedExpr& key) { return SameExpr(*key.expr, *group.expr); };
      group.expr = context_.Column(std::ranges::find_if(keys, is_same)->id);
    }
    PlanPtr& input = aggregate_.inputs[0];
    EstimateRows(AggregateInTwoPhases(node_, input, std::move(keys), context_), context_);
    for (size_t i = 0; i < choices_.size(); ++i) {
      if ((late >> i & 1) != 0 && choices_[i].dimension != nullptr)
        JoinCopy(*choices_[i].dimension, grouped, input);
    }
    for (NamedExpr& group : aggregate_.groups) group.expr = Copied(group.expr);
  }

  PlanPtr& node_;
  AggregateNode& aggregate_;
  const ScanNode& scan_;
  PlanContext& context_;
  const double rows_;
  std::vector<Choice> choices_;
  absl::flat_hash_map<ColumnId, ColumnId> copies_;
};

// The scan whose columns pass unchanged, through filters and the probe sides of joins.
ScanNode* ScanBelow(PlanNode& node) {
  const auto* join = node.As<JoinNode>();
  const bool passes =
      node.kind == PlanKind::kFilter ||
      (join != nullptr && ShowsSide(join->join_kind, 0) && !PadsSide(join->join_kind, 0));
  return passes ? ScanBelow(*node.inputs[0]) : node.As<ScanNode>();
}

}  // namespace

void GroupByKeysFirst(PlanPtr& root, PlanContext& context) {
  ForEachNode(root, [&](PlanPtr& node) {
    auto* aggregate = node->As<AggregateNode>();
    if (aggregate == nullptr || aggregate->groups.empty()) return;
    ScanNode* scan = ScanBelow(*aggregate->inputs[0]);
    if (scan == nullptr || !CanAggregateInTwoPhases(*aggregate)) return;
    EstimateRows(*aggregate, context);
    KeysFirst(node, *scan, context).Run();
  });
}

}  // namespace starbit

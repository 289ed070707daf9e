// Aggregate(d.a, f(c); calls)(Scan with dimension d) =>
// Aggregate(d.a, f(c); merges)(LeftJoin(Aggregate(foreign key of d, c; calls)(Scan), Scan d))
//
// Attributes are then looked up, and expressions computed, once for each group of the first phase
// and not for each row. That phase also has fewer keys, which may fit arrays where the attributes'
// combinations do not. The scan keeps the dimension as a filter, so the join has no rows to drop.
// Which dimensions and expressions wait is chosen by cost. If the groups hold the keys of those,
// the second phase would have one row for each group, and is a projection.

#include <algorithm>
#include <cmath>

#include "compute/expr/expr_builder.h"
#include "query/optimize/copy_plan.h"
#include "query/optimize/estimate.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/rules.h"
#include "query/optimize/two_phases.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

// Estimated times.
constexpr double kNanosPerLookedUpResult = 0.2;
constexpr double kNanosPerComputedKey = 8;
constexpr double kNanosPerFirstGroup = 40;
constexpr double kNanosPerPhase = 40'000;

constexpr double kRowsPerChunk = 8192;
constexpr size_t kMostLateChoices = 6;

// To read one of so many entries, at random.
double LookUpNanos(double entries) {
  return entries <= 1024 ? 0.25 : entries <= 1 << 17 ? 0.7 : 1.2;
}

// To add a row to one aggregate, if rows that come together have so many groups.
double UpdateNanos(double groups) {
  return groups <= 8 ? 0.25 : groups <= 1 << 14 ? 0.8 : groups <= 1 << 17 ? 1.2 : 2.5;
}

// To find the group of a row, among `groups` whose keys have so many `combinations`.
double HashingNanos(double combinations, double groups) {
  return combinations <= 1 << 23 ? 0 : groups <= 1 << 16 ? 4 : 12;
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

  ColumnSet GroupedColumns() const {
    ColumnSet grouped;
    for (const NamedExpr& group : aggregate_.groups) grouped.AddColumnsOf(*group.expr);
    return grouped;
  }

  const Index* CodedIndexOf(ColumnId column) const {
    return FindCodedIndex(scan_, column, context_.catalog(), context_.settings());
  }

  void ListChoices() {
    const ColumnSet needed_early = ColumnsOfCalls(aggregate_);
    ColumnSet looked_up;
    for (const NamedExpr& group : aggregate_.groups) {
      for (const ColumnId column : ColumnsOf(*group.expr)) {
        if (CodedIndexOf(column) == nullptr) looked_up.Add(column);
      }
    }
    for (const Dimension& dimension : scan_.dimensions) {
      ColumnSet columns = ProvidedColumns(*dimension.scan);
      if (columns.Intersects(looked_up) && !columns.Intersects(needed_early) &&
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

  bool IsGroup(ColumnId column) const {
    return std::ranges::any_of(aggregate_.groups, [&](const NamedExpr& group) {
      return group.expr->kind == ExprKind::kColumn && group.expr->column == column;
    });
  }

  // Whether the groups tell the value of a foreign key, by holding the primary key that it equals.
  bool GroupsHoldKeyFor(ColumnId column) const {
    return std::ranges::any_of(scan_.dimensions, [&](const Dimension& dimension) {
      const size_t position =
          std::ranges::find(dimension.foreign_key, column) - dimension.foreign_key.begin();
      if (position == dimension.foreign_key.size() || dimension.keeps_unmatched ||
          dimension.null_key != nullptr)
        return false;
      const ColumnId key = context_.TableOf(*dimension.scan).schema.primary_key[position];
      return std::ranges::any_of(dimension.scan->columns, [&](const ScanColumn& own) {
        return own.source == key && IsGroup(own.id);
      });
    });
  }

  // Whether each group would have only one of the first phase.
  bool NeedsNoMerging(uint32_t late) const {
    const auto is_told = [&](const ExprPtr& key) {
      return key->kind != ExprKind::kColumn || IsGroup(key->column) ||
             GroupsHoldKeyFor(key->column);
    };
    return aggregate_.grouping_sets.empty() && std::ranges::all_of(FirstKeys(late), is_told);
  }

  // Whether the rows are clustered by the column, or it is the first that they are sorted by, or is
  // reached through that one.
  bool FollowsOrder(ColumnId column) const {
    const TableSchema& schema = context_.TableOf(scan_).schema;
    if (const Index* index = CodedIndexOf(column);
        index != nullptr && schema.ClustersBy(index->schema.id))
      return true;
    for (const Dimension& dimension : scan_.dimensions) {
      if (ProvidedColumns(*dimension.scan).Contains(column)) column = dimension.foreign_key[0];
    }
    return std::ranges::any_of(scan_.columns, [&](const ScanColumn& own) {
      return own.id == column && schema.IsLedBy(own.source);
    });
  }

  // Of the lookups that lead from a row of `scan` to the column.
  double NanosToReach(ColumnId column, const ScanNode& scan) const {
    for (const Dimension& dimension : scan.dimensions) {
      if (!ProvidedColumns(*dimension.scan).Contains(column)) continue;
      const auto rows = static_cast<double>(context_.TableOf(*dimension.scan).live_rows());
      return LookUpNanos(FollowsOrder(column) ? 1 : rows) + NanosToReach(column, *dimension.scan);
    }
    return 0;
  }

  double NanosWith(uint32_t late) const {
    const bool merges = late != 0 && !NeedsNoMerging(late);
    if (merges && !CanAggregateInTwoPhases(aggregate_)) return HUGE_VAL;
    double combinations = 1;
    double groups = 1;
    double groups_at_once = 1;
    double nanos = 0;
    for (const ExprPtr& key : FirstKeys(late)) {
      if (late != 0 && key->args.empty() && !EqualsAreIdentical(key->type)) return HUGE_VAL;
      double codes = 1;
      const std::vector<ColumnId> columns = ColumnsOf(*key);
      for (const ColumnId column : columns) {
        codes *= EstimateCodes(column, rows_, context_);
        nanos += CodedIndexOf(column) != nullptr ? 0 : NanosToReach(column, scan_);
      }
      const double values = EstimateGroupValues(key, rows_, context_);
      const bool is_steady = columns.size() == 1 && FollowsOrder(columns[0]);
      if (!key->args.empty()) {
        const bool is_cheap =
            columns.size() == 1 && (codes <= 1 << 17 || key->kind == ExprKind::kIsNull);
        nanos += is_cheap ? kNanosPerLookedUpResult : kNanosPerComputedKey;
      }
      combinations *= key->args.empty() ? codes : values;
      groups *= values;
      groups_at_once *= is_steady ? 1 + values * std::min(1.0, kRowsPerChunk / rows_) : values;
    }
    groups = std::min(groups, rows_);
    double states = 0;
    for (const AggregateCall& call : aggregate_.aggregates) {
      states += merges && call.kind == AggregateKind::kAvg ? 2 : 1;
    }
    nanos += HashingNanos(combinations, groups) +
             std::max(states, 0.5) * UpdateNanos(std::min(groups, groups_at_once));
    const double per_group = merges ? kNanosPerFirstGroup : kNanosPerFirstGroup / 8;
    return rows_ * nanos + (late != 0 ? kNanosPerPhase + groups * per_group : 0);
  }

  // Joins the dimension's table, and those beyond it, if the groups read them. Their columns keep
  // their ids.
  void JoinAgain(const Dimension& dimension, const ColumnSet& grouped, PlanPtr& input) {
    if (!ProvidedColumns(*dimension.scan).Intersects(grouped)) return;
    auto scan = std::make_unique<ScanNode>();
    scan->table = dimension.scan->table;
    scan->alias = dimension.scan->alias;
    scan->columns = dimension.scan->columns;
    const TableSchema& schema = context_.TableOf(*scan).schema;
    std::vector<ExprPtr> equalities;
    for (size_t i = 0; i < schema.primary_key.size(); ++i) {
      const ColumnId source = schema.primary_key[i];
      auto key = std::ranges::find(scan->columns, source, &ScanColumn::source);
      if (key == scan->columns.end()) {
        const auto& column = schema.column(source);
        key = scan->columns.insert(key,
                                   {context_.plan().AddColumn(column.name, column.type), source});
      }
      equalities.push_back(*MakeCompare(
          CompareOp::kEqual, context_.Column(dimension.foreign_key[i]), context_.Column(key->id)));
    }
    scan->estimated_rows = std::max(1.0, static_cast<double>(context_.TableOf(*scan).live_rows()));
    const double rows = input->estimated_rows;
    input = MakeJoin(JoinKind::kLeft, std::move(input), std::move(scan), std::move(equalities));
    input->estimated_rows = rows;
    for (const Dimension& next : dimension.scan->dimensions) JoinAgain(next, grouped, input);
  }

  // Returns the aggregate, which is now under a projection of its former groups.
  AggregateNode& GroupOnlyBy(std::vector<NamedExpr> keys) {
    std::vector<NamedExpr> outputs = std::exchange(aggregate_.groups, std::move(keys));
    for (const AggregateCall& call : aggregate_.aggregates)
      outputs.push_back({call.id, context_.Column(call.id)});
    node_ = MakeProject(std::move(node_), std::move(outputs));
    node_->estimated_rows = std::exchange(aggregate_.estimated_rows, -1);
    return aggregate_;
  }

  void Rewrite(uint32_t late) {
    const bool merges = !NeedsNoMerging(late);
    const ColumnSet grouped = GroupedColumns();
    std::vector<NamedExpr> keys;
    for (const ExprPtr& key : FirstKeys(late)) {
      keys.push_back(
          {key->kind == ExprKind::kColumn ? key->column : context_.AddColumnLike(*key), key});
    }
    for (NamedExpr& group : aggregate_.groups) {
      if (IsLate(group, late)) continue;
      const auto is_same = [&](const NamedExpr& key) { return SameExpr(*key.expr, *group.expr); };
      group.expr = context_.Column(std::ranges::find_if(keys, is_same)->id);
    }
    AggregateNode& first =
        merges ? AggregateInTwoPhases(node_, aggregate_.inputs[0], std::move(keys), context_)
               : GroupOnlyBy(std::move(keys));
    EstimateRows(first, context_);
    PlanPtr& above_first = merges ? aggregate_.inputs[0] : node_->inputs[0];
    PlanCopier renamer(context_);
    for (size_t i = 0; i < choices_.size(); ++i) {
      const Dimension* dimension = choices_[i].dimension;
      if ((late >> i & 1) == 0 || dimension == nullptr) continue;
      JoinAgain(*dimension, grouped, above_first);
      ForEachProvidedColumn(*dimension->scan, [&](ColumnId column) { renamer.IdOf(column); });
    }
    renamer.Rename(first.inputs[0]);
  }

  PlanPtr& node_;
  AggregateNode& aggregate_;
  const ScanNode& scan_;
  PlanContext& context_;
  const double rows_;
  std::vector<Choice> choices_;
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
    if (scan == nullptr || context.CellsAnswer(*aggregate)) return;
    EstimateRows(*aggregate, context);
    KeysFirst(node, *scan, context).Run();
  });
}

}  // namespace starbit

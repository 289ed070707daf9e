// Moves each conjunct as far down as is safe, at best into a scan.

#include <algorithm>
#include <memory>
#include <utility>

#include <absl/algorithm/container.h>

#include "query/optimize/expr_shape.h"
#include "query/optimize/may_fail.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

using Conjuncts = std::vector<ExprPtr>;

bool IsNeverTrue(const ExprPtr& conjunct) {
  return conjunct->kind == ExprKind::kConstant && !IsConstant(*conjunct, true);
}

// `conjunct` over the input of the node that computes `columns`, or null.
ExprPtr OverInput(const ExprPtr& conjunct, const std::vector<NamedExpr>& columns) {
  bool complete = true;
  bool computes = false;
  ExprPtr result = ReplaceNodes(conjunct, [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind != ExprKind::kColumn) return nullptr;
    for (const NamedExpr& column : columns) {
      if (column.id != node->column) continue;
      computes |= column.expr->kind != ExprKind::kColumn;
      return column.expr;
    }
    complete = false;
    return node;
  });
  return complete && (!computes || IsSmall(*result)) ? FoldExpr(result) : nullptr;
}

// The groups that every output row has.
std::vector<NamedExpr> GroupsOfEverySet(const AggregateNode& aggregate) {
  std::vector<NamedExpr> groups;
  for (uint32_t i = 0; i < aggregate.groups.size(); ++i) {
    const auto has_it = [&](const std::vector<uint32_t>& set) {
      return absl::c_linear_search(set, i);
    };
    if (absl::c_all_of(aggregate.grouping_sets, has_it)) groups.push_back(aggregate.groups[i]);
  }
  return groups;
}

std::vector<NamedExpr> PartitionColumns(const WindowNode& window) {
  std::vector<NamedExpr> columns;
  for (const ExprPtr& key : window.partition_by) {
    if (key->kind == ExprKind::kColumn) columns.push_back({key->column, key});
  }
  return columns;
}

class Pusher {
 public:
  explicit Pusher(const PlanContext& context) : context_(context) {}

  // Makes `node` give only the rows that meet `conjuncts`.
  void Push(PlanPtr& node, Conjuncts conjuncts) const {
    while (auto* filter = node->As<FilterNode>()) {
      filter->conjuncts.insert(filter->conjuncts.end(), conjuncts.begin(), conjuncts.end());
      conjuncts = std::move(filter->conjuncts);
      node = std::move(node->inputs[0]);
    }
    std::erase_if(conjuncts, [](const ExprPtr& conjunct) { return IsConstant(*conjunct, true); });
    if (std::any_of(conjuncts.begin(), conjuncts.end(), IsNeverTrue)) {
      node = NoRows(*node);
      return;
    }
    if (auto* scan = node->As<ScanNode>()) {
      const Conjuncts taken = Take(conjuncts, [&](const ExprPtr& conjunct) {
        return CanFilterBy(*scan, *conjunct) ? conjunct : nullptr;
      });
      scan->filters.insert(scan->filters.end(), taken.begin(), taken.end());
    } else if (auto* join = node->As<JoinNode>()) {
      PushIntoJoin(*join, conjuncts);
    } else if (auto* union_all = node->As<UnionAllNode>()) {
      PushIntoUnion(*union_all, std::exchange(conjuncts, {}));
    } else if (node->kind == PlanKind::kRecursion) {
      for (PlanPtr& input : node->inputs) Push(input, {});
    } else if (!node->inputs.empty()) {
      Push(node->inputs[0],
           Take(conjuncts, [&](const ExprPtr& conjunct) { return Below(*node, conjunct); }));
    }
    node = MakeFilter(std::move(node), std::move(conjuncts));
  }

 private:
  PlanPtr NoRows(const PlanNode& replaced) const {
    auto values = std::make_unique<ValuesNode>();
    ForEachProvidedColumn(replaced, [&](ColumnId column) {
      values->columns.push_back(column);
      values->rows.columns.emplace_back(context_.TypeOf(column), 0);
    });
    return values;
  }

  // Removes the conjuncts for which `translate` has an answer, and returns those answers. One that
  // may fail never overtakes one that stays.
  Conjuncts Take(Conjuncts& conjuncts, absl::FunctionRef<ExprPtr(const ExprPtr&)> translate) const {
    Conjuncts taken;
    bool any_stays = false;
    std::erase_if(conjuncts, [&](const ExprPtr& conjunct) {
      ExprPtr moved = ReadsColumns(*conjunct) ? translate(conjunct) : nullptr;
      if (moved == nullptr || (any_stays && MayFail(conjunct, context_))) {
        any_stays = true;
        return false;
      }
      taken.push_back(std::move(moved));
      return true;
    });
    return taken;
  }

  // `conjunct` as it reads below a node with one input, or null if it must stay above.
  ExprPtr Below(const PlanNode& node, const ExprPtr& conjunct) const {
    if (node.kind == PlanKind::kSort) return conjunct;
    if (const auto* project = node.As<ProjectNode>()) return OverInput(conjunct, project->columns);
    // One group or partition holds both 0 and -0, which a conjunct can tell apart.
    for (const ColumnId column : ColumnsOf(*conjunct)) {
      if (!EqualsAreIdentical(context_.TypeOf(column))) return nullptr;
    }
    if (const auto* aggregate = node.As<AggregateNode>()) {
      return OverInput(conjunct, GroupsOfEverySet(*aggregate));
    }
    const auto* window = node.As<WindowNode>();
    return window != nullptr ? OverInput(conjunct, PartitionColumns(*window)) : nullptr;
  }

  void PushIntoUnion(UnionAllNode& node, const Conjuncts& conjuncts) const {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      std::vector<NamedExpr> sources;
      for (size_t c = 0; c < node.columns.size() && !conjuncts.empty(); ++c) {
        sources.push_back({node.columns[c], context_.Column(node.sources[i][c])});
      }
      Conjuncts moved;
      for (const ExprPtr& conjunct : conjuncts) moved.push_back(OverInput(conjunct, sources));
      Push(node.inputs[i], std::move(moved));
    }
  }

  // Removes the conjuncts over `columns`, an input of a join. If the join can drop rows of that
  // input, it guards the conjuncts that may fail.
  Conjuncts TakeOver(const ColumnSet& columns, bool join_drops_rows, Conjuncts& conjuncts) const {
    return Take(conjuncts, [&](const ExprPtr& conjunct) {
      const bool moves = columns.ContainsAll(ColumnSet(*conjunct)) &&
                         !(join_drops_rows && MayFail(conjunct, context_));
      return moves ? conjunct : nullptr;
    });
  }

  void PushIntoJoin(JoinNode& join, Conjuncts& above) const {
    const JoinKind kind = join.join_kind;
    if (kind == JoinKind::kInner) {
      join.conditions.insert(join.conditions.end(), above.begin(), above.end());
      above.clear();
    }
    const auto never = std::find_if(join.conditions.begin(), join.conditions.end(), IsNeverTrue);
    const Conjuncts no_match = never != join.conditions.end() ? Conjuncts{*never} : Conjuncts();
    for (const size_t side : {0, 1}) {
      const ColumnSet columns = ProvidedColumns(*join.inputs[side]);
      Conjuncts moved;
      if (!KeepsUnmatched(kind, side)) {
        moved = no_match.empty() ? TakeOver(columns, true, join.conditions) : no_match;
      }
      if (!PadsSide(kind, side) && ShowsSide(kind, side)) {
        const bool drops_rows = !KeepsUnmatched(kind, side) || kind == JoinKind::kAnti;
        const Conjuncts from_above = TakeOver(columns, drops_rows, above);
        moved.insert(moved.end(), from_above.begin(), from_above.end());
      }
      Push(join.inputs[side], std::move(moved));
    }
  }

  const PlanContext& context_;
};

}  // namespace

void PushDownFilters(PlanPtr& root, PlanContext& context) { Pusher(context).Push(root, {}); }

}  // namespace starbit

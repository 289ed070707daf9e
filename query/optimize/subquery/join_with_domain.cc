// DependentJoin(a, q(a.x)) => Join(a.x IS NOT DISTINCT FROM d.x, a, q'), where the domain d is the
// distinct values of a.x, and q' gives the rows of q for each of them, with d.x beside each row.
// The domain is joined in at the leaves of q, and each node above keeps its values apart.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "compute/expr/expr_builder.h"
#include "query/optimize/subquery/correlation.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// The columns of a subtree that hold the domain's values, in the order of the outer columns.
using DomainColumns = std::vector<ColumnId>;

std::vector<NamedExpr> PassedThrough(const PlanNode& node, const PlanContext& context) {
  std::vector<NamedExpr> columns;
  ForEachProvidedColumn(node, [&](ColumnId id) { columns.push_back({id, context.Column(id)}); });
  return columns;
}

uint32_t SharePlan(const char* name, PlanPtr node, PlanContext& context) {
  std::vector<NamedExpr> columns = PassedThrough(*node, context);
  std::vector<SharedPlan>& shared = context.plan().shared;
  shared.push_back(
      {StrCat(name, " ", shared.size() + 1), MakeProject(std::move(node), std::move(columns))});
  return static_cast<uint32_t>(shared.size() - 1);
}

// Reads `sources` under new ids.
PlanPtr ScanShared(uint32_t shared, const std::vector<ColumnId>& sources, PlanContext& context) {
  auto scan = std::make_unique<SharedScanNode>();
  scan->shared = shared;
  for (const ColumnId source : sources) {
    scan->columns.push_back({context.AddColumnLike(*context.Column(source)), source});
  }
  return scan;
}

void RequireSameValues(const DomainColumns& a, const DomainColumns& b, JoinNode& join,
                       const PlanContext& context) {
  std::vector<ExprPtr> conditions;
  for (size_t i = 0; i < a.size(); ++i) {
    conditions.push_back(
        *MakeCompare(CompareOp::kNotDistinct, context.Column(a[i]), context.Column(b[i])));
  }
  join.conditions.insert(join.conditions.begin(), conditions.begin(), conditions.end());
}

class DomainPusher {
 public:
  // The domain is made from the `outer` columns of the shared plan `left`.
  DomainPusher(uint32_t left, std::vector<ColumnId> outer, PlanContext& context)
      : outer_(std::move(outer)), context_(context) {
    for (const ColumnId column : outer_) outer_set_.Add(column);
    auto distinct = std::make_unique<AggregateNode>();
    distinct->inputs.push_back(ScanShared(left, outer_, context));
    domain_columns_ = distinct->inputs[0]->Outputs();
    distinct->groups = PassedThrough(*distinct->inputs[0], context);
    domain_ = SharePlan("domain", std::move(distinct), context);
  }

  // Makes `node` give its rows for every value of the domain.
  DomainColumns Push(PlanPtr& node) {
    if (!TreeReads(*node, outer_set_)) {
      PlanPtr domain = ScanDomain();
      DomainColumns columns = domain->Outputs();
      node = MakeJoin(JoinKind::kInner, std::move(node), std::move(domain), {});
      return columns;
    }
    if (node->kind == PlanKind::kJoin) return PushIntoJoin(node);
    if (node->kind == PlanKind::kAggregate) return PushIntoAggregate(node);
    if (node->kind == PlanKind::kLimit) return PushIntoLimit(node);
    if (auto* union_all = node->As<UnionAllNode>()) return PushIntoUnion(*union_all);

    DomainColumns columns = Push(node->inputs[0]);
    Rebind(*node, columns);
    for (const ColumnId column : columns) {
      if (auto* project = node->As<ProjectNode>()) {
        project->columns.push_back({column, context_.Column(column)});
      } else if (auto* window = node->As<WindowNode>()) {
        window->partition_by.push_back(context_.Column(column));
      }
    }
    return columns;
  }

 private:
  PlanPtr ScanDomain() { return ScanShared(domain_, domain_columns_, context_); }

  ColumnId NewColumnLike(ColumnId column) {
    return context_.AddColumnLike(*context_.Column(column));
  }

  // Makes the node's own expressions read `columns` in place of the outer ones.
  void Rebind(PlanNode& node, const DomainColumns& columns) const {
    ForEachExpr(node, [&](ExprPtr& expr) {
      expr = ReplaceNodes(expr, [&](const ExprPtr& part) -> ExprPtr {
        if (part->kind != ExprKind::kColumn || !outer_set_.Contains(part->column)) return nullptr;
        const auto position = absl::c_find(outer_, part->column) - outer_.begin();
        return context_.Column(columns[static_cast<size_t>(position)]);
      });
    });
  }

  DomainColumns PushIntoJoin(PlanPtr& node) {
    JoinNode& join = *node->As<JoinNode>();
    const JoinKind kind = join.join_kind;
    // The side whose rows are all there has the domain in any case.
    const bool right_leads =
        kind == JoinKind::kRight ||
        (kind == JoinKind::kInner && !join.dependent && !TreeReads(*join.inputs[0], outer_set_));
    PlanPtr& other = join.inputs[right_leads ? 0 : 1];
    DomainColumns columns = Push(join.inputs[right_leads ? 1 : 0]);
    Rebind(join, columns);
    if (join.dependent) {
      ForEachNode(other, [&](PlanPtr& below) { Rebind(*below, columns); });
    } else if (kind == JoinKind::kFull || TreeReads(*other, outer_set_)) {
      const DomainColumns others = Push(other);
      RequireSameValues(columns, others, join, context_);
      if (kind == JoinKind::kFull) return EitherOf(columns, others, node);
    }
    return columns;
  }

  DomainColumns EitherOf(const DomainColumns& a, const DomainColumns& b, PlanPtr& node) {
    std::vector<NamedExpr> outputs = PassedThrough(*node, context_);
    DomainColumns columns;
    for (size_t i = 0; i < a.size(); ++i) {
      outputs.push_back({columns.emplace_back(NewColumnLike(a[i])),
                         *MakeCoalesce({context_.Column(a[i]), context_.Column(b[i])})});
    }
    node = MakeProject(std::move(node), std::move(outputs));
    return columns;
  }

  DomainColumns PushIntoUnion(UnionAllNode& node) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      absl::c_copy(Push(node.inputs[i]), std::back_inserter(node.sources[i]));
    }
    DomainColumns columns;
    for (const ColumnId column : outer_) {
      node.columns.push_back(columns.emplace_back(NewColumnLike(column)));
    }
    return columns;
  }

  // Numbers the rows of each value, and keeps those in the limit's range.
  DomainColumns PushIntoLimit(PlanPtr& node) {
    if (node->inputs[0]->kind == PlanKind::kProject) {
      PlanPtr project = std::move(node->inputs[0]);
      node->inputs[0] = std::move(project->inputs[0]);
      project->inputs[0] = std::move(node);
      node = std::move(project);
      return Push(node);
    }
    const LimitNode& limit = *node->As<LimitNode>();
    auto window = std::make_unique<WindowNode>();
    PlanPtr input = std::move(node->inputs[0]);
    if (const auto* sort = input->As<SortNode>()) {
      for (const SortKey& key : sort->keys) {
        window->order_by.push_back({context_.Column(key.column), key.direction});
      }
      input = std::move(input->inputs[0]);
    }
    DomainColumns columns = Push(input);
    for (const ColumnId column : columns) window->partition_by.push_back(context_.Column(column));
    const ColumnId number = context_.plan().AddColumn("row_number()", TypeId::kBigInt);
    window->calls.push_back({number, WindowFunction::kRowNumber});
    window->inputs.push_back(std::move(input));

    const auto bound = [&](CompareOp op, Int128 rows) {
      const auto most = static_cast<int64_t>(std::min<Int128>(rows, INT64_MAX));
      return *MakeCompare(op, context_.Column(number), MakeConstant(Value::BigInt(most)));
    };
    std::vector<ExprPtr> range;
    if (limit.offset > 0) range.push_back(bound(CompareOp::kGreater, limit.offset));
    if (limit.limit)
      range.push_back(bound(CompareOp::kLessEqual, Int128{limit.offset} + *limit.limit));
    node = MakeFilter(std::move(window), std::move(range));
    return columns;
  }

  DomainColumns PushIntoAggregate(PlanPtr& node) {
    AggregateNode& aggregate = *node->As<AggregateNode>();
    std::vector<ExprPtr> empty_sets;
    for (size_t i = 0; i < aggregate.grouping_sets.size(); ++i) {
      if (!aggregate.grouping_sets[i].empty()) continue;
      empty_sets.push_back(MakeConstant(Value::BigInt(static_cast<int64_t>(i))));
    }
    DomainColumns columns = Push(node->inputs[0]);
    ExprPtr is_real;
    if (aggregate.groups.empty() || !empty_sets.empty()) is_real = PadInput(aggregate, columns);
    Rebind(aggregate, columns);
    for (ColumnId& column : columns) {
      for (std::vector<uint32_t>& set : aggregate.grouping_sets) {
        set.push_back(static_cast<uint32_t>(aggregate.groups.size()));
      }
      aggregate.groups.push_back({NewColumnLike(column), context_.Column(column)});
      column = aggregate.groups.back().id;
    }
    if (!empty_sets.empty()) DropPaddedGroups(node, is_real, std::move(empty_sets));
    return columns;
  }

  // Gives each value of the domain that has no rows one that no call counts, so that it has a
  // group. Returns the column that is true for the other rows.
  ExprPtr PadInput(AggregateNode& aggregate, DomainColumns& columns) {
    PlanPtr& input = aggregate.inputs[0];
    const ColumnId found = context_.plan().AddColumn("found", TypeId::kBoolean);
    std::vector<NamedExpr> marked = PassedThrough(*input, context_);
    marked.push_back({found, MakeConstant(Value::Boolean(true))});
    input = MakeJoin(JoinKind::kLeft, ScanDomain(),
                     MakeProject(std::move(input), std::move(marked)), {});
    const DomainColumns all = input->inputs[0]->Outputs();
    RequireSameValues(all, columns, *input->As<JoinNode>(), context_);
    columns = all;

    ExprPtr is_real = context_.Column(found);
    for (AggregateCall& call : aggregate.aggregates) {
      call.filter = call.filter != nullptr ? MakeAnd({is_real, call.filter}) : is_real;
    }
    return is_real;
  }

  // Of the grouping sets, only the empty ones have a row for no input.
  void DropPaddedGroups(PlanPtr& node, const ExprPtr& is_real, std::vector<ExprPtr> empty_sets) {
    AggregateNode& aggregate = *node->As<AggregateNode>();
    Plan& plan = context_.plan();
    if (!aggregate.set_column) aggregate.set_column = plan.AddColumn("set", TypeId::kBigInt);
    const ColumnId rows = plan.AddColumn("count(found)", TypeId::kBigInt);
    aggregate.aggregates.push_back({rows, AggregateKind::kCount, is_real});
    ExprPtr is_kept = MakeOr(
        {*MakeCompare(CompareOp::kGreater, context_.Column(rows), MakeConstant(Value::BigInt(0))),
         *MakeIn(context_.Column(*aggregate.set_column), std::move(empty_sets))});
    node = MakeFilter(std::move(node), {std::move(is_kept)});
  }

  const std::vector<ColumnId> outer_;
  ColumnSet outer_set_;
  uint32_t domain_ = 0;  // A shared plan.
  std::vector<ColumnId> domain_columns_;
  PlanContext& context_;
};

}  // namespace

void JoinWithDomain(JoinNode& join, PlanContext& context) {
  join.dependent = false;
  ColumnSet read;
  ForEachNode(join.inputs[1], [&](PlanPtr& node) {
    ForEachExpr(*node, [&](const ExprPtr& expr) { read.AddColumnsOf(*expr); });
  });
  // Rows with the same values must not share a volatile call.
  if (TreeReads(*join.inputs[1], {})) {
    auto numbered = std::make_unique<WindowNode>();
    numbered->calls.push_back(
        {context.plan().AddColumn("row_number()", TypeId::kBigInt), WindowFunction::kRowNumber});
    read.Add(numbered->calls[0].id);
    numbered->inputs.push_back(std::move(join.inputs[0]));
    join.inputs[0] = std::move(numbered);
  }
  // The left input is read twice, so it is shared. This scan of it keeps its ids.
  auto left = std::make_unique<SharedScanNode>();
  std::vector<ColumnId> outer;
  ForEachProvidedColumn(*join.inputs[0], [&](ColumnId column) {
    left->columns.push_back({column, column});
    if (read.Contains(column)) outer.push_back(column);
  });
  if (outer.empty()) return;
  left->shared = SharePlan("outer rows", std::move(join.inputs[0]), context);
  const DomainColumns columns = DomainPusher(left->shared, outer, context).Push(join.inputs[1]);
  join.inputs[0] = std::move(left);
  RequireSameValues(outer, columns, join, context);
}

}  // namespace starbit

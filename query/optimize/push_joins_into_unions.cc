// Join(UnionAll(a, b), Scan(dim)) => UnionAll(Join(a, Scan(dim)), Join(b, Scan(dim))) for a join on
// the dimension's primary key. The scan of each fact can then absorb the dimension, and serve its
// filters from that fact's indexes. The joins pass the projections on their way.

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>

#include "query/optimize/copy_plan.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/join_region.h"
#include "query/optimize/key_join.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// A larger table is no dimension of a fact that has fewer rows.
constexpr uint64_t kMaxSmallDimensionRows = 1 << 20;

using KeyConditions = std::vector<ExprPtr>;

// The conditions over the input of the node that computes `columns`, if they still equate columns.
std::optional<KeyConditions> KeysOverInput(KeyConditions keys,
                                           const std::vector<NamedExpr>& columns) {
  for (ExprPtr& key : keys) {
    key = WithDefinitions(key, columns);
    if (!EquatedColumns(*key)) return std::nullopt;
  }
  return keys;
}

// Moves one join with a dimension down to the branches of the unions in its other input.
class JoinSinker {
 public:
  JoinSinker(const ScanNode& dimension, JoinKind kind, PlanContext& context)
      : dimension_(dimension), kind_(kind), context_(context) {}

  // Returns false, and changes nothing, unless it pays.
  bool TrySink(PlanPtr& host, const KeyConditions& keys) {
    if (keys.empty() || !dimension_.dimensions.empty()) return false;
    Survey(*host, keys);
    // There must be no more hash joins than before.
    if (lookups_ == 0 || lookups_ + hash_joins_ < 2 || hash_joins_ > 1) return false;
    Sink(host, keys, IdsOf(dimension_.columns));
    return true;
  }

 private:
  KeyConditions KeysOfBranch(const UnionAllNode& node, size_t branch,
                             const KeyConditions& keys) const {
    std::vector<NamedExpr> sources;
    for (size_t c = 0; c < node.columns.size(); ++c) {
      sources.push_back({node.columns[c], context_.Column(node.sources[branch][c])});
    }
    return KeysOverInput(keys, sources).value();
  }

  static std::optional<KeyConditions> KeysBelowProjection(const PlanNode& node,
                                                          const KeyConditions& keys) {
    const auto* project = node.As<ProjectNode>();
    return project != nullptr ? KeysOverInput(keys, project->columns) : std::nullopt;
  }

  bool CanLookUp(PlanNode& branch, const KeyConditions& keys) const {
    std::vector<KeyEquality> equalities;
    for (const ExprPtr& key : keys) equalities.push_back(AsKeyEquality(*key).value());
    const std::optional<KeyJoin> lookup =
        FindKeyJoin(branch, dimension_, kind_, equalities, context_);
    return lookup && context_.TableOf(dimension_).live_rows() <=
                         std::max<uint64_t>(kMaxSmallDimensionRows,
                                            context_.TableOf(*lookup->fact).live_rows());
  }

  void Survey(PlanNode& node, const KeyConditions& keys) {
    if (const auto* all = node.As<UnionAllNode>()) {
      for (size_t i = 0; i < node.inputs.size(); ++i)
        Survey(*node.inputs[i], KeysOfBranch(*all, i, keys));
    } else if (const auto below = KeysBelowProjection(node, keys)) {
      Survey(*node.inputs[0], *below);
    } else {
      ++(CanLookUp(node, keys) ? lookups_ : hash_joins_);
    }
  }

  // Makes `node` give the dimension's columns too, as `ids`.
  void Sink(PlanPtr& node, KeyConditions keys, const std::vector<ColumnId>& ids) {
    if (auto* all = node->As<UnionAllNode>()) {
      for (size_t i = 0; i < all->inputs.size(); ++i) {
        std::vector<ColumnId> own = ids;
        for (ColumnId& id : own) id = context_.CopyColumn(id);
        Sink(all->inputs[i], KeysOfBranch(*all, i, keys), own);
        all->sources[i].insert(all->sources[i].end(), own.begin(), own.end());
      }
      all->columns.insert(all->columns.end(), ids.begin(), ids.end());
    } else if (const auto below = KeysBelowProjection(*node, keys)) {
      Sink(node->inputs[0], *below, ids);
      for (const ColumnId id : ids)
        node->As<ProjectNode>()->columns.push_back({id, context_.Column(id)});
    } else {
      PlanCopier copier(context_);
      for (size_t i = 0; i < ids.size(); ++i) copier.ChooseId(dimension_.columns[i].id, ids[i]);
      for (ExprPtr& key : keys) key = copier.Renamed(key);
      node = MakeJoin(kind_, std::move(node), copier.Copy(dimension_), std::move(keys));
    }
  }

  const ScanNode& dimension_;
  const JoinKind kind_;
  PlanContext& context_;
  size_t lookups_ = 0;
  size_t hash_joins_ = 0;
};

bool LinksColumns(const Expr& condition, const ColumnSet& a, const ColumnSet& b) {
  return EquatedColumns(condition) && LeftOperandOfKey(condition, a, b);
}

bool SinkOneInnerJoin(JoinRegion& region, PlanContext& context) {
  for (JoinRegion::Input& host : region.inputs) {
    if (host.node->kind != PlanKind::kUnionAll && host.node->kind != PlanKind::kProject) continue;
    for (auto other = region.inputs.begin(); other != region.inputs.end(); ++other) {
      const auto* dimension = other->node->As<ScanNode>();
      if (dimension == nullptr) continue;
      const auto is_key = [&](const JoinRegion::Condition& condition) {
        return LinksColumns(*condition.expr, host.columns, other->columns);
      };
      KeyConditions keys;
      for (const JoinRegion::Condition& condition : region.conditions) {
        if (is_key(condition)) keys.push_back(condition.expr);
      }
      if (!JoinSinker(*dimension, JoinKind::kInner, context).TrySink(host.node, keys)) continue;
      std::erase_if(region.conditions, is_key);
      host.columns.AddAll(other->columns);
      region.inputs.erase(other);
      return true;
    }
  }
  return false;
}

bool SinkOuterJoin(PlanPtr& node, PlanContext& context) {
  const auto* join = node->As<JoinNode>();
  if (join == nullptr ||
      (join->join_kind != JoinKind::kLeft && join->join_kind != JoinKind::kRight)) {
    return false;
  }
  const size_t kept = join->join_kind == JoinKind::kLeft ? 0 : 1;
  const auto* dimension = node->inputs[1 - kept]->As<ScanNode>();
  const auto is_key = [&](const ExprPtr& condition) {
    return LinksColumns(*condition, ProvidedColumns(*node->inputs[kept]),
                        ProvidedColumns(*dimension));
  };
  if (dimension == nullptr || !absl::c_all_of(join->conditions, is_key) ||
      !JoinSinker(*dimension, JoinKind::kLeft, context)
           .TrySink(node->inputs[kept], join->conditions)) {
    return false;
  }
  node = std::move(node->inputs[kept]);
  return true;
}

// Returns whether any join moved.
bool SinkJoins(PlanPtr& node, PlanContext& context) {
  bool moved = false;
  if (!IsInnerJoin(*node)) {
    for (PlanPtr& input : node->inputs) moved |= SinkJoins(input, context);
    return SinkOuterJoin(node, context) || moved;
  }
  JoinRegion region(std::move(node), context);
  for (JoinRegion::Input& input : region.inputs) moved |= SinkJoins(input.node, context);
  // Each dimension can bring the foreign key of another into the union.
  while (SinkOneInnerJoin(region, context)) moved = true;
  node = std::move(region).Finish();
  return moved;
}

}  // namespace

void PushJoinsIntoUnions(PlanPtr& root, PlanContext& context) {
  if (context.settings().join_strategy >= JoinStrategy::kHash) return;
  if (SinkJoins(root, context) && context.settings().Allows("push_down_filters")) {
    PushDownFilters(root, context);
  }
}

}  // namespace starbit

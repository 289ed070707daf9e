// Join(fact.fk = dim.pk, Scan(fact), Scan(dim)) => Scan(fact, with dimension dim). The scan can
// then serve the dimension's filters from the fact's indexes, and no join runs.

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include <absl/algorithm/container.h>

#include "compute/expr/expr_builder.h"
#include "query/optimize/estimate.h"
#include "query/optimize/expr_shape.h"
#include "query/optimize/join_region.h"
#include "query/optimize/key_join.h"
#include "query/optimize/restate.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

using Equalities = std::vector<KeyEquality>;

// A lookup needs an image of the whole dimension. That is cached and so nearly always pays, but not
// for a huge table that few rows meet.
constexpr double kAlwaysAbsorbedRows = 1 << 20;
constexpr double kMaxRowsPerLookup = 64;

double StoredRows(const PlanNode& node, const PlanContext& context) {
  if (const auto* scan = node.As<ScanNode>()) {
    return static_cast<double>(context.TableOf(*scan).live_rows());
  }
  double rows = 0;
  for (const PlanPtr& input : node.inputs) rows = std::max(rows, StoredRows(*input, context));
  return rows;
}

bool Pays(const KeyJoin& lookup, const ScanNode& dimension, const PlanContext& context) {
  const double rows = StoredRows(dimension, context);
  return rows <= kAlwaysAbsorbedRows || context.settings().join_strategy != JoinStrategy::kAuto ||
         rows <= kMaxRowsPerLookup * EstimateFilteredRows(*lookup.fact, context);
}

// A filter on the key that the foreign key has too tells nothing new, and would keep a join index
// from answering for the dimension alone. A large dimension keeps it, to be read less.
void DropRepeatedFilters(const KeyJoin& lookup, ScanNode& dimension, const PlanContext& context) {
  if (StoredRows(dimension, context) > kAlwaysAbsorbedRows || lookup.null_key != nullptr) return;
  for (const ExprPtr& filter : lookup.holder->filters) {
    const auto column = absl::c_find(lookup.foreign_key, OnlyColumn(*filter));
    if (column == lookup.foreign_key.end()) continue;
    const ColumnId key =
        lookup.primary_key[static_cast<size_t>(column - lookup.foreign_key.begin())];
    const ExprPtr repeated = RestateForEqualColumn(filter, context.Column(key));
    if (repeated == nullptr) continue;
    std::erase_if(dimension.filters, [&](const ExprPtr& own) { return SameExpr(*own, *repeated); });
  }
}

void Attach(KeyJoin lookup, PlanPtr scan, bool keeps_unmatched, const PlanContext& context) {
  DropRepeatedFilters(lookup, *scan->As<ScanNode>(), context);
  lookup.holder->dimensions.push_back({std::move(lookup.foreign_key),
                                       std::unique_ptr<ScanNode>(scan.release()->As<ScanNode>()),
                                       keeps_unmatched, std::move(lookup.null_key)});
}

// The inputs of a region of inner joins, absorbing one another.
class InnerAbsorber {
 public:
  InnerAbsorber(JoinRegion& region, const PlanContext& context)
      : inputs_(region.inputs), conditions_(region.conditions), context_(context) {
    equalities_.reserve(conditions_.size());
    for (const JoinRegion::Condition& condition : conditions_) {
      if (auto equality = AsKeyEquality(*condition.expr))
        equalities_.push_back(*std::move(equality));
    }
  }

  void Run() {
    for (const size_t host : HostsInOrder()) {
      // Each dimension can bring the foreign key of another within reach.
      for (bool grew = inputs_[host].node != nullptr; grew;) {
        grew = false;
        for (size_t other = 0; other < inputs_.size(); ++other) grew |= TryAbsorb(host, other);
      }
    }
    std::erase_if(inputs_, [](const JoinRegion::Input& input) { return input.node == nullptr; });
  }

 private:
  std::optional<KeyJoin> Lookup(size_t host, size_t dimension) const {
    if (host == dimension || inputs_[host].node == nullptr || inputs_[dimension].node == nullptr) {
      return std::nullopt;
    }
    const auto* scan = inputs_[dimension].node->As<ScanNode>();
    if (scan == nullptr) return std::nullopt;
    return FindKeyJoin(*inputs_[host].node, *scan, JoinKind::kInner, equalities_, context_);
  }

  // Facts go first, and among equals the larger. An input that took in a dimension early would hide
  // that dimension's key from the fact.
  std::vector<size_t> HostsInOrder() const {
    std::vector<std::tuple<bool, double, size_t>> ranks;
    ranks.reserve(inputs_.size());
    for (size_t i = 0; i < inputs_.size(); ++i) {
      bool is_dimension = false;
      for (size_t host = 0; host < inputs_.size() && !is_dimension; ++host) {
        is_dimension = Lookup(host, i).has_value();
      }
      ranks.emplace_back(is_dimension, -StoredRows(*inputs_[i].node, context_), i);
    }
    std::sort(ranks.begin(), ranks.end());
    std::vector<size_t> order;
    order.reserve(ranks.size());
    for (const auto& rank : ranks) order.push_back(std::get<2>(rank));
    return order;
  }

  bool TryAbsorb(size_t host, size_t other) {
    std::optional<KeyJoin> lookup = Lookup(host, other);
    if (!lookup) return false;
    const ScanNode& dimension = *inputs_[other].node->As<ScanNode>();
    const bool is_the_fact =
        StoredRows(dimension, context_) > StoredRows(*lookup->fact, context_) &&
        Lookup(other, host);
    if (is_the_fact || !Pays(*lookup, dimension, context_)) return false;
    std::erase_if(conditions_, [&](const JoinRegion::Condition& condition) {
      return lookup->Enforces(*condition.expr);
    });
    inputs_[host].columns.AddAll(inputs_[other].columns);
    Attach(*std::move(lookup), std::move(inputs_[other].node), /*keeps_unmatched=*/false, context_);
    return true;
  }

  std::vector<JoinRegion::Input>& inputs_;
  std::vector<JoinRegion::Condition>& conditions_;
  const PlanContext& context_;
  Equalities equalities_;
};

// Any condition beside the key would have to pad rows, which a scan cannot do. An anti join is a
// left join of which only the padded rows are kept.
void AbsorbOuter(PlanPtr& node, const PlanContext& context) {
  using enum JoinKind;
  const auto* join = node->As<JoinNode>();
  if (join == nullptr) return;
  const JoinKind kind = join->join_kind;
  if (kind != kLeft && kind != kRight && kind != kAnti) return;
  const size_t kept = kind == kRight ? 1 : 0;
  const auto* dimension = node->inputs[1 - kept]->As<ScanNode>();
  if (dimension == nullptr) return;
  Equalities equalities;
  for (const ExprPtr& condition : join->conditions) {
    std::optional<KeyEquality> equality = AsKeyEquality(*condition);
    if (!equality) return;
    equalities.push_back(*std::move(equality));
  }
  std::optional<KeyJoin> lookup =
      FindKeyJoin(*node->inputs[kept], *dimension, kLeft, equalities, context);
  if (!lookup || !Pays(*lookup, *dimension, context)) return;
  for (const ExprPtr& condition : join->conditions) {
    if (!lookup->Enforces(*condition)) return;
  }
  std::vector<ExprPtr> conjuncts;
  if (kind == kAnti) conjuncts.push_back(MakeIsNull(context.Column(lookup->primary_key[0])));
  Attach(*std::move(lookup), std::move(node->inputs[1 - kept]), /*keeps_unmatched=*/true, context);
  node = MakeFilter(std::move(node->inputs[kept]), std::move(conjuncts));
}

void Absorb(PlanPtr& node, const PlanContext& context) {
  if (!IsInnerJoin(*node)) {
    for (PlanPtr& input : node->inputs) Absorb(input, context);
    AbsorbOuter(node, context);
    return;
  }
  JoinRegion region(std::move(node), context);
  for (JoinRegion::Input& input : region.inputs) Absorb(input.node, context);
  InnerAbsorber(region, context).Run();
  node = std::move(region).Finish();
}

}  // namespace

void AbsorbDimensions(PlanPtr& root, PlanContext& context) {
  if (context.settings().join_strategy < JoinStrategy::kHash) Absorb(root, context);
}

}  // namespace starbit

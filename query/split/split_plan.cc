#include "query/split/split_plan.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>

#include "query/exec/scan/row_finder.h"
#include "query/optimize/estimate.h"
#include "query/plan/describe_node.h"
#include "query/plan/plan_tree.h"
#include "query/plan/shared_plans.h"
#include "query/split/division.h"
#include "query/split/fragment.h"
#include "query/split/key_cuts.h"
#include "query/split/portability.h"

namespace starbit {
namespace {

constexpr double kRangesPerReplica = 4;
constexpr double kExpectedRanges = 16;

bool IsCheap(double nanos) { return nanos < 2 * kSchedulingNanos; }

// The share of its input's rows that `node` needs for this share of its own.
double ShareOfInput(const PlanNode& node, double share) {
  using enum PlanKind;
  if (node.kind == kAggregate || node.kind == kSort || node.kind == kWindow) return 1;
  const auto* limit = node.As<LimitNode>();
  if (limit == nullptr || !limit->limit) return share;
  const double wanted = static_cast<double>(*limit->limit) + static_cast<double>(limit->offset);
  return share * std::min(1.0, wanted / node.inputs[0]->estimated_rows);
}

std::string AboutBytes(double bytes) {
  return "about " + FormatBytes(static_cast<uint64_t>(std::min(bytes, 1e18)));
}

// The first node at or below `node` that is no filter or projection.
PlanNode& SourceOfRows(PlanNode& node) {
  const bool is_row_wise = node.kind == PlanKind::kFilter || node.kind == PlanKind::kProject;
  return is_row_wise ? SourceOfRows(*node.inputs[0]) : node;
}

// For a node that can run on each range as well as on their results, its copy for the ranges.
PlanPtr FirstPhaseOf(const PlanNode& node) {
  if (const auto* aggregate = node.As<AggregateNode>()) {
    auto partial = std::make_unique<AggregateNode>();
    partial->groups = aggregate->groups;
    partial->aggregates = aggregate->aggregates;
    partial->grouping_sets = aggregate->grouping_sets;
    partial->set_column = aggregate->set_column;
    partial->enough_groups = aggregate->enough_groups;
    partial->phase = AggregatePhase::kPartial;
    return partial;
  }
  if (const auto* sort = node.As<SortNode>(); sort != nullptr && sort->limit) {
    auto top = std::make_unique<SortNode>();
    top->keys = sort->keys;
    top->limit = sort->limit;
    return top;
  }
  if (const auto* limit = node.As<LimitNode>(); limit != nullptr && limit->limit) {
    auto first = std::make_unique<LimitNode>();
    first->limit = *limit->limit + std::min(limit->offset, UINT64_MAX - *limit->limit);
    return first;
  }
  return nullptr;
}

class Splitter {
 public:
  Splitter(Plan& plan, const Catalog& catalog, const SplitOptions& options,
           const ExecContext& context)
      : plan_(plan),
        catalog_(catalog),
        options_(options),
        context_(context),
        planning_(plan, catalog, context.settings),
        work_(planning_, context, options.replica_memory_bytes),
        divider_(catalog, options, work_) {}

  std::string Run() {
    if (const char* reason = FindReasonToStayWhole(plan_, catalog_)) return reason;
    for (const uint32_t shared : SharedPlansInUse(plan_)) Estimate(*plan_.shared[shared].root);
    Estimate(*plan_.root);
    CutFragments(plan_.root);
    // Where a shared plan runs depends on where its readers do, so they come first.
    for (bool placed_any = true; placed_any;) {
      const std::vector<uint32_t> order = SharedPlansInUse(plan_);
      const auto next = std::find_if(order.rbegin(), order.rend(), [&](uint32_t shared) {
        return placed_.insert(shared).second;
      });
      placed_any = next != order.rend();
      if (placed_any) PlaceSharedPlan(*next);
    }
    return NumberSteps() > 0 ? "" : reason_;
  }

 private:
  void Estimate(PlanNode& node) {
    for (const PlanPtr& input : node.inputs) Estimate(*input);
    EstimateRows(node, planning_);
  }

  // Makes fragments of the largest trees at or below `node` that repay it. One machine would
  // compute only `share` of its rows, because of a LIMIT, but a step computes them all.
  void CutFragments(PlanPtr& node, double share = 1) {
    if (const auto* aggregate = node->As<AggregateNode>();
        aggregate != nullptr && !options_.force && planning_.CellsAnswer(*aggregate)) {
      return;
    }
    if (node->kind == PlanKind::kAggregate) {
      const std::optional<Division> by_keys = divider_.Divide(*node);
      if (by_keys && (options_.force || Repays(*node, nullptr, *by_keys, 1)))
        return CutFragment(node, nullptr, *by_keys);
    }
    PlanPtr first_phase = FirstPhaseOf(*node);
    PlanPtr& divided = first_phase != nullptr ? node->inputs[0] : node;
    share = ShareOfInput(*node, share);
    if (const std::optional<Division> division = divider_.Divide(*divided)) {
      if (options_.force || Repays(*node, first_phase.get(), *division, share)) {
        if (auto* aggregate = node->As<AggregateNode>()) aggregate->phase = AggregatePhase::kFinal;
        return CutFragment(divided, std::move(first_phase), *division);
      }
    } else if (const double nanos = LocalNanos(work_.OwnNanos(*node)) * share; !IsCheap(nanos)) {
      const std::string text = DescribeNode(*node, plan_, catalog_);
      NoteReason(nanos,
                 StrCat("its costliest part cannot be split: ", text.substr(0, text.find(':'))));
    }
    if (node->kind == PlanKind::kValueCounts) return;  // It runs its scan itself.
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      CutFragments(node->inputs[i], node->kind == PlanKind::kJoin && i == 1 ? 1 : share);
    }
  }

  double LocalNanos(double nanos) const {
    return nanos / static_cast<double>(context_.settings.threads);
  }

  void NoteReason(double nanos, const std::string& reason) {
    if (nanos <= nanos_of_reason_) return;
    nanos_of_reason_ = nanos;
    reason_ = StrCat(reason, absl::StrFormat(" (about %.0f ms here)", nanos / 1e6));
  }

  double ResultBytes(const PlanNode& node, const PlanNode* first_phase) const {
    if (first_phase == nullptr) return work_.OutputBytes(node);
    if (const auto* aggregate = node.As<AggregateNode>()) {
      return work_.PartialGroupBytes(*aggregate, kExpectedRanges);
    }
    const auto* sort = first_phase->As<SortNode>();
    const auto limit = sort != nullptr ? sort->limit : first_phase->As<LimitNode>()->limit;
    return work_.RowBytes(node) *
           std::min(node.inputs[0]->estimated_rows, static_cast<double>(*limit) * kExpectedRanges);
  }

  // A step is distributed if it takes twice as long here as distributing it adds.
  bool Repays(const PlanNode& node, const PlanNode* first_phase, const Division& division,
              double share) {
    const double work =
        division.divided_nanos + (first_phase != nullptr ? work_.OwnNanos(node) : 0);
    const double nanos = LocalNanos(work) * share;
    const double bytes = ResultBytes(node, first_phase);
    const double moving = bytes * kNanosPerByteMoved + LocalNanos(division.shuffling_nanos);
    const double repeating = LocalNanos(division.repeated_nanos) * kRangesPerReplica;
    if (IsCheap(nanos)) {
      NoteReason(nanos, "too cheap to gain");
    } else if (division.morsels < 2) {
      NoteReason(nanos, "its table has only one morsel");
    } else if (share < 1 && node.kind != PlanKind::kLimit) {
      NoteReason(nanos, "a LIMIT stops it early");
    } else if (nanos < 2 * (kSchedulingNanos + moving + repeating)) {
      NoteReason(nanos, moving > repeating
                            ? "it would move " + AboutBytes(moving / kNanosPerByteMoved)
                            : "every range would read a join's other side again");
    } else {
      return true;
    }
    return false;
  }

  void CutFragment(PlanPtr& divided, PlanPtr first_phase, const Division& division) {
    for (PlanPtr* side : division.sides) CutSubqueries(*side);
    for (const Shuffle& shuffle : division.shuffles) {
      CutFragment(*shuffle.input, nullptr, *shuffle.division);
      PlanStep& source = *plan_.shared[(*shuffle.input)->As<SharedScanNode>()->shared].step;
      source.pieces = options_.partitions;
      source.keys = shuffle.keys;
    }
    for (const std::vector<KeyedScan>& scans : division.keyed_scans)
      CutByKeys(scans, options_.partitions, *context_.snapshot);
    PlanStep step =
        division.is_by_keys()
            ? PlanStep{.kind = StepKind::kPartitions, .morsels = {0, options_.partitions}}
            : PlanStep{.kind = StepKind::kRanges, .morsels = NumberMorsels(division.scans)};
    const double rows = divided->estimated_rows;
    if (first_phase != nullptr) {
      step.gives_partial_groups = first_phase->kind == PlanKind::kAggregate;
      first_phase->inputs.push_back(std::move(divided));
      first_phase->estimated_rows = rows;
      divided = std::move(first_phase);
    }
    NoteReadByReplicas(*divided);
    const uint32_t shared = Share(divided);
    if (step.gives_partial_groups) divided->As<SharedScanNode>()->columns.clear();
    plan_.shared[shared].step = step;
    placed_.insert(shared);
  }

  // Marks `scans` as divided, and returns the morsels that their bounds do not rule out.
  MorselRange NumberMorsels(const std::vector<ScanNode*>& scans) const {
    MorselRange all;
    uint64_t next = 0;
    for (ScanNode* scan : scans) {
      scan->first_morsel = next;
      next += CountMorsels(catalog_.table(scan->table));
      const Offers none;
      const auto finder = RowFinder::Plan({*scan, none, context_}, {});
      const MorselRange own =
          finder.ok() ? (*finder)->needed_morsels() : MorselRange{*scan->first_morsel, next};
      if (own.begin < own.end) all = {all.end == 0 ? own.begin : all.begin, own.end};
    }
    return all;
  }

  // In a join's other side, tables stay for each replica to read. All else becomes shared plans.
  void CutSubqueries(PlanPtr& side) {
    PlanNode& source = SourceOfRows(*side);
    using enum PlanKind;
    if (source.kind == kJoin || source.kind == kUnionAll) {
      for (PlanPtr& input : source.inputs) CutSubqueries(input);
    } else if (source.kind != kScan && source.kind != kNumbers && source.kind != kSharedScan) {
      Share(side);
    }
  }

  // Moves `node` to a new shared plan, and leaves a reader in its place.
  uint32_t Share(PlanPtr& node) {
    const auto position = static_cast<uint32_t>(plan_.shared.size());
    auto reader = std::make_unique<SharedScanNode>();
    reader->shared = position;
    reader->estimated_rows = node->estimated_rows;
    for (const ColumnId column : node->Outputs()) reader->columns.push_back({column, column});
    plan_.shared.push_back({"subquery", std::exchange(node, std::move(reader))});
    return position;
  }

  void NoteReadByReplicas(const PlanNode& node) {
    if (const auto* scan = node.As<SharedScanNode>()) read_by_replicas_.insert(scan->shared);
    for (const PlanPtr& input : node.inputs) NoteReadByReplicas(*input);
  }

  void PlaceSharedPlan(uint32_t position) {
    PlanPtr root = std::move(plan_.shared[position].root);  // Cutting moves the shared plans.
    const bool is_broadcast = read_by_replicas_.contains(position);
    const double bytes = work_.OutputBytes(*root);
    const bool each_computes = is_broadcast &&
                               bytes > static_cast<double>(options_.max_broadcast_bytes) &&
                               CanRunOnReplica(*root) && GivesSameRowsEverywhere(*root);
    if (!each_computes) CutFragments(root);

    SharedPlan& shared = plan_.shared[position];
    shared.root = std::move(root);
    if (!is_broadcast) return;
    shared.remark = AboutBytes(bytes);
    const bool is_portable = CanRunOnReplica(*shared.root);
    if (is_portable) NoteReadByReplicas(*shared.root);
    if (each_computes) {
      shared.remark += ", too large to broadcast, so each replica computes it";
    } else {
      shared.step = {.kind = is_portable ? StepKind::kOnce : StepKind::kCoordinator};
    }
  }

  size_t NumberSteps() {
    size_t steps = 0;
    for (const uint32_t position : SharedPlansInUse(plan_)) {
      SharedPlan& shared = plan_.shared[position];
      if (!shared.step) continue;
      shared.step->number = steps++;
      shared.name = StrCat("step ", steps);
    }
    return steps;
  }

  Plan& plan_;
  const Catalog& catalog_;
  const SplitOptions& options_;
  const ExecContext& context_;
  const PlanContext planning_;
  WorkEstimate work_;
  Divider divider_;

  absl::flat_hash_set<uint32_t> placed_;
  absl::flat_hash_set<uint32_t> read_by_replicas_;
  // Why the costliest part stays here.
  std::string reason_ = "it scans no table";
  double nanos_of_reason_ = -1;
};

}  // namespace

std::string SplitPlan(Plan& plan, const Catalog& catalog, const SplitOptions& options,
                      const ExecContext& context) {
  SplitOptions bounded = options;
  bounded.partitions = std::min(options.partitions, kMostPartitions);
  return Splitter(plan, catalog, bounded, context).Run();
}

}  // namespace starbit

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/forward_offers.h"
#include "query/exec/join/held_side.h"
#include "query/exec/join/read_ahead.h"
#include "query/exec/join/runtime_filters.h"
#include "query/exec/join/spilled_join.h"
#include "query/exec/operators.h"
#include "query/exec/short_tasks.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

Status TooManyRowsToCount() { return OutOfRange("overflow: the count of a join exceeds BIGINT"); }

StatusOr<uint64_t> CountRows(Operator& input, const ExecContext& context) {
  std::atomic<uint64_t> rows = 0;
  input.WantOnlyCount();
  STARBIT_RETURN_IF_ERROR(ConsumeAll(input, context, [&](const Chunk& chunk, size_t, size_t) {
    rows += chunk.rows;
    return OkStatus();
  }));
  return rows.load();
}

// Counts a cross join by multiplying.
class CrossCount final : public Operator {
 public:
  CrossCount(JoinInputs inputs, const ExecContext& context) : inputs_(inputs), context_(context) {}

  StatusOr<size_t> Prepare() override {
    STARBIT_ASSIGN_OR_RETURN(const uint64_t build_rows, CountRows(inputs_.build, context_));
    if (build_rows == 0) return 0;
    STARBIT_ASSIGN_OR_RETURN(const uint64_t probe_rows, CountRows(inputs_.probe, context_));
    if (__builtin_mul_overflow(build_rows, probe_rows, &rows_)) return TooManyRowsToCount();
    return rows_ == 0 ? 0 : 1;
  }

  Status Run(size_t /*task*/, size_t /*worker*/, Emit emit) override {
    return emit({.rows = static_cast<size_t>(rows_)});
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  const JoinInputs inputs_;
  const ExecContext& context_;
  int64_t rows_ = 0;
};

// Streams the probe side past a table in memory. Its tasks are those of the probe side, unless only
// build rows come out.
class InMemoryJoin final : public Operator {
 public:
  InMemoryJoin(const HeldSide& held, OperatorPtr probe, bool counts_pairs,
               const ExecContext& context)
      : layout_(held.layout),
        offers_(held.offers),
        kind_(layout_.node.join_kind),
        counts_pairs_(counts_pairs),
        context_(context),
        table_(held.side.table.get()),
        build_rows_(table_->rows().rows),
        probe_(std::move(probe)) {}

  StatusOr<size_t> Prepare() override {
    if (build_rows_ == 0 && !KeepsUnmatchedProbeRows(kind_)) return 0;
    for (const auto& [columns, keys] : offers_.keys) probe_->OfferKeys(columns, keys);
    for (const ExprPtr& filter : offers_.filters) probe_->OfferFilter(filter);
    if (layout_.node.keys.empty() && layout_.node.range_conditions.empty() &&
        build_rows_ >= kCostlyFanOut) {
      const size_t task_rows = std::clamp<size_t>(kTaskPairs / build_rows_, 16, kChunkRows);
      probe_ = WithShortTasks(std::move(probe_), std::bit_floor(task_rows), context_);
    } else if (layout_.node.keys.empty() && build_rows_ >= kCostlyFanOut) {
      // Each row may have a few pairs or very many, so there must be tasks for all threads.
      const auto rows =
          static_cast<size_t>(std::clamp(layout_.node.inputs[0]->estimated_rows, 0.0, 1e9));
      if (rows < kFewProbeRows) {
        probe_ =
            WithShortTasks(std::move(probe_),
                           std::bit_floor(std::clamp<size_t>(rows / 16, 64, kChunkRows)), context_);
      }
    }
    if (EmitsOnlyBuildRows()) {
      const auto no_rows = [](const Chunk&) -> Status { STARBIT_UNREACHABLE(); };
      STARBIT_RETURN_IF_ERROR(
          ConsumeAll(*probe_, context_,
                     [&](const Chunk& chunk, size_t, size_t) { return Probe(chunk, no_rows); }));
      probe_ = nullptr;
      return (build_rows_ + kBuildTaskRows - 1) / kBuildTaskRows;
    }
    STARBIT_ASSIGN_OR_RETURN(probe_tasks_, probe_->Prepare());
    unfinished_tasks_ = std::max<size_t>(probe_tasks_, TracksBuildRows(kind_) ? 1 : 0);
    return unfinished_tasks_.load();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    if (EmitsOnlyBuildRows()) {
      const size_t first = task * kBuildTaskRows;
      return table_->EmitBuildRows(first, std::min(kBuildTaskRows, build_rows_ - first), emit);
    }
    if (task < probe_tasks_) {
      STARBIT_RETURN_IF_ERROR(
          probe_->Run(task, worker, [&](const Chunk& chunk) { return Probe(chunk, emit); }));
    }
    // Only the task that ends last knows which build rows found no match.
    const bool is_last = TracksBuildRows(kind_) && --unfinished_tasks_ == 0;
    return is_last ? table_->EmitBuildRows(0, build_rows_, emit) : OkStatus();
  }

  std::optional<Value> BestKeyOf(size_t task) const override {
    return TracksBuildRows(kind_) ? std::nullopt : probe_->BestKeyOf(task);
  }

  bool HasUnboundedTasks() const override {
    if (EmitsOnlyBuildRows()) return false;
    return TracksBuildRows(kind_) || (EmitsPairs(kind_) && table_->MaxFanOut() > 1) ||
           probe_->HasUnboundedTasks();
  }

 private:
  static constexpr size_t kBuildTaskRows = 16 * kChunkRows;
  static constexpr size_t kCostlyFanOut = 256;
  static constexpr size_t kFewProbeRows = size_t{1} << 19;
  static constexpr size_t kTaskPairs = size_t{8} << 20;

  bool EmitsOnlyBuildRows() const { return TracksBuildRows(kind_) && !EmitsPairs(kind_); }

  Status Probe(const Chunk& chunk, Emit emit) {
    if (build_rows_ == 0) return table_->Probe(layout_.probe.TakeWithoutKeys(chunk), emit);
    STARBIT_ASSIGN_OR_RETURN(const Chunk probe, layout_.probe.Take(chunk));
    if (!counts_pairs_) return table_->Probe(probe, emit);
    STARBIT_ASSIGN_OR_RETURN(const uint64_t pairs, table_->Count(probe));
    return pairs == 0 ? OkStatus() : emit({.rows = pairs});
  }

  const JoinLayout& layout_;
  const Offers& offers_;
  const JoinKind kind_;
  const bool counts_pairs_;
  const ExecContext& context_;
  JoinTable* const table_;
  const size_t build_rows_;
  OperatorPtr probe_;
  size_t probe_tasks_ = 0;
  std::atomic<size_t> unfinished_tasks_ = 0;
};

// Every kind of join. It reads the build side, and then leaves the work to one of the above or to a
// spilled join.
class JoinOperator final : public Operator {
 public:
  JoinOperator(const JoinNode& node, const ExecContext& context)
      : node_(node),
        context_(context),
        probe_(BuildOperator(*node.inputs[0], context)),
        build_(BuildOperator(*node.inputs[1], context)) {}

  void OfferFilter(const ExprPtr& predicate) override {
    OfferFilterToInputs(node_, predicate, {*probe_, *build_});
  }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    OfferKeysToInputs(node_, columns, keys, {*probe_, *build_});
  }

  void OfferBound(const BoundOffer& offer) override {
    if (!TracksBuildRows(node_.join_kind)) ForwardBoundToSide(offer, *node_.inputs[0], *probe_);
  }

  std::optional<Value> BestKeyOf(size_t task) const override { return method_->BestKeyOf(task); }

  void WantOnlyCount() override { counts_pairs_ = node_.join_kind == JoinKind::kInner; }

  StatusOr<size_t> Prepare() override {
    ++(node_.keys.empty() ? context_.counters.nested_loop_joins : context_.counters.hash_joins);
    STARBIT_ASSIGN_OR_RETURN(method_, ChooseMethod());
    return method_->Prepare();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    return method_->Run(task, worker, emit);
  }

  bool HasUnboundedTasks() const override { return method_->HasUnboundedTasks(); }

 private:
  // The ranges of a fragment share their build side, which therefore must not depend on one.
  Status ReadFewProbeRowsFirst() {
    const size_t most_rows = ProbeRowsWorthReadingFirst(node_);
    if (most_rows == 0 || context_.range || !context_.settings.Allows("probe_keys_to_build"))
      return OkStatus();
    auto ahead = std::make_unique<ReadAhead>(std::move(probe_), context_);
    STARBIT_ASSIGN_OR_RETURN(const std::optional<std::vector<Chunk>> rows, ahead->Start(most_rows));
    if (rows.has_value()) OfferKeysOfProbeRows(node_, *rows, *build_);
    probe_ = std::move(ahead);
    return OkStatus();
  }

  StatusOr<OperatorPtr> ChooseMethod() {
    if (counts_pairs_ && node_.keys.empty() && node_.conditions.empty()) {
      return std::make_unique<CrossCount>(JoinInputs{*probe_, *build_}, context_);
    }
    STARBIT_RETURN_IF_ERROR(ReadFewProbeRowsFirst());
    STARBIT_ASSIGN_OR_RETURN(held_, HoldBuildSide(node_, std::move(build_), context_));
    if (held_->side.table == nullptr) {
      return MakeSpilledJoin(held_->layout, std::move(held_->side), std::move(probe_), context_);
    }
    return std::make_unique<InMemoryJoin>(*held_, std::move(probe_), counts_pairs_, context_);
  }

  const JoinNode& node_;
  const ExecContext& context_;
  OperatorPtr probe_;
  OperatorPtr build_;
  bool counts_pairs_ = false;
  std::shared_ptr<HeldSide> held_;
  OperatorPtr method_;
};

}  // namespace

OperatorPtr MakeJoinOperator(const JoinNode& node, const ExecContext& context) {
  return std::make_unique<JoinOperator>(node, context);
}

}  // namespace starbit

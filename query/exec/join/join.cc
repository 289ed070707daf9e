#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "compute/expr_builder.h"
#include "query/exec/build_operator.h"
#include "query/exec/join/build_side.h"
#include "query/exec/join/hash_matcher.h"
#include "query/exec/join/pair_columns.h"
#include "query/exec/operators.h"
#include "query/exec/projection.h"

namespace starbit {
namespace {

bool EmitsPairs(JoinKind kind) { return kind != JoinKind::kSemi && kind != JoinKind::kAnti; }

bool KeepsUnmatchedProbeRows(JoinKind kind) {
  return kind == JoinKind::kLeft || kind == JoinKind::kFull || kind == JoinKind::kAnti;
}

bool KeepsUnmatchedBuildRows(JoinKind kind) {
  return kind == JoinKind::kRight || kind == JoinKind::kFull;
}

bool Contains(std::span<const ColumnId> layout, ColumnId id) {
  return PositionOf(id, layout) < layout.size();
}

std::vector<ExprPtr> ProbeKeysOf(const JoinNode& node) {
  std::vector<ExprPtr> keys;
  for (const JoinKey& key : node.keys) keys.push_back(key.left);
  return keys;
}

// Every kind of join, by either algorithm. A JoinMatcher proposes pairs, and this checks the other
// conditions and does with them what the kind asks. Its tasks are those of the probe side.
class JoinOperator final : public Operator {
 public:
  JoinOperator(const JoinNode& node, const ExecContext& context)
      : node_(node),
        kind_(node.join_kind),
        context_(context),
        probe_(BuildOperator(*node.inputs[0], context)),
        build_(BuildOperator(*node.inputs[1], context)),
        probe_layout_(node.inputs[0]->Outputs()),
        probe_keys_(ProbeKeysOf(node), probe_layout_),
        memory_(context.work.memory, "a join") {}

  // Filtering a side that can be padded would turn matches into padded rows.
  void OfferFilter(const ExprPtr& predicate) override {
    const std::vector<ColumnId> columns = ColumnsOf(*predicate);
    const auto from_probe = [&](ColumnId id) { return Contains(probe_layout_, id); };
    if (std::all_of(columns.begin(), columns.end(), from_probe)) {
      if (!KeepsUnmatchedBuildRows(kind_)) probe_->OfferFilter(predicate);
    } else if (std::none_of(columns.begin(), columns.end(), from_probe)) {
      if (!KeepsUnmatchedProbeRows(kind_)) build_->OfferFilter(predicate);
    }
  }

  StatusOr<size_t> Prepare() override {
    ++(node_.keys.empty() ? context_.counters.nested_loop_joins : context_.counters.hash_joins);
    STARBIT_ASSIGN_OR_RETURN(BuildSide side, Build());
    if (build_rows_ == 0 && !KeepsUnmatchedProbeRows(kind_)) return 0;
    if (!KeepsUnmatchedProbeRows(kind_) && context_.settings.optimizer) {
      for (size_t i = 0; i < side.keys.size(); ++i) {
        const ExprPtr filter = MakeKeyFilter(node_.keys[i].left, side.keys[i]);
        if (filter != nullptr) probe_->OfferFilter(filter);
      }
    }
    if (side.keys.empty()) {
      matcher_ = MakeNestedLoopMatcher(build_rows_);
    } else {
      STARBIT_ASSIGN_OR_RETURN(matcher_,
                               MakeHashMatcher(std::move(side.keys), context_.work, memory_));
    }
    STARBIT_ASSIGN_OR_RETURN(probe_tasks_, probe_->Prepare());
    if (!KeepsUnmatchedBuildRows(kind_)) return probe_tasks_;
    STARBIT_RETURN_IF_ERROR(memory_.Grow(build_rows_));
    build_matched_ = std::vector<std::atomic<bool>>(build_rows_);
    unfinished_tasks_ = std::max<size_t>(probe_tasks_, 1);
    return unfinished_tasks_.load();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    if (task < probe_tasks_) {
      STARBIT_RETURN_IF_ERROR(
          probe_->Run(task, worker, [&](const Chunk& chunk) { return Probe(chunk, emit); }));
    }
    // Only the task that ends last knows which build rows found no match.
    const bool is_last = KeepsUnmatchedBuildRows(kind_) && --unfinished_tasks_ == 0;
    return is_last ? EmitUnmatchedBuildRows(emit) : OkStatus();
  }

  bool HasUnboundedTasks() const override {
    return KeepsUnmatchedBuildRows(kind_) || (EmitsPairs(kind_) && matcher_->MayFanOut()) ||
           probe_->HasUnboundedTasks();
  }

 private:
  // Reads the build side, and sets up all that gathers from it.
  StatusOr<BuildSide> Build() {
    const ExprPtr condition = MakeAnd(node_.conditions);
    const std::vector<ColumnId> condition_layout = ColumnsOf(*condition);
    std::vector<ColumnId> layout = node_.inputs[1]->Outputs();
    std::erase_if(layout, [&](ColumnId id) {
      return !Contains(node_.outputs, id) && !Contains(condition_layout, id);
    });
    STARBIT_ASSIGN_OR_RETURN(BuildSide side,
                             ReadBuildSide(node_, *build_, layout, context_, memory_));
    build_ = nullptr;  // Gives back its memory.
    build_rows_ = side.rows.rows;
    outputs_.emplace(node_.outputs, probe_layout_, layout, side.rows, context_.plan);
    if (!node_.conditions.empty()) {
      condition_.emplace(
          Condition{PairColumns(condition_layout, probe_layout_, layout, side.rows, context_.plan),
                    Evaluator(condition, condition_layout)});
    }
    return side;
  }

  Status Probe(const Chunk& chunk, Emit emit) {
    const bool tracks_matches = kind_ == JoinKind::kSemi || KeepsUnmatchedProbeRows(kind_);
    std::vector<uint8_t> matched(tracks_matches ? chunk.rows : 0);
    const auto take_pairs = [&](uint32_t* probe_rows, uint32_t* build_rows,
                                size_t candidates) -> Status {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      STARBIT_ASSIGN_OR_RETURN(const size_t count,
                               ApplyCondition(chunk, probe_rows, build_rows, candidates));
      if (tracks_matches) {
        for (const uint32_t row : RowSpan(probe_rows, count)) matched[row] = 1;
      }
      if (KeepsUnmatchedBuildRows(kind_)) MarkBuildRows({build_rows, count});
      if (count == 0 || !EmitsPairs(kind_)) return OkStatus();
      return emit(outputs_->Gather(chunk, {probe_rows, count}, {build_rows, count}));
    };
    if (build_rows_ > 0) {
      STARBIT_ASSIGN_OR_RETURN(const Chunk keys, probe_keys_.Evaluate(chunk));
      const uint8_t* settled = EmitsPairs(kind_) ? nullptr : matched.data();
      STARBIT_RETURN_IF_ERROR(matcher_->Match(keys, settled, take_pairs));
    }
    if (!tracks_matches) return OkStatus();

    const uint8_t wanted = kind_ == JoinKind::kSemi ? 1 : 0;
    const Buffer buffer(chunk.rows * sizeof(uint32_t));
    auto* rows = buffer.as<uint32_t>();
    size_t count = 0;
    for (uint32_t row = 0; row < chunk.rows; ++row) {
      rows[count] = row;
      count += matched[row] == wanted ? 1 : 0;
    }
    return count == 0 ? OkStatus() : emit(outputs_->Gather(chunk, {rows, count}, {}));
  }

  // Moves the pairs that meet the condition to the front, and returns their count.
  StatusOr<size_t> ApplyCondition(const Chunk& chunk, uint32_t* probe_rows, uint32_t* build_rows,
                                  size_t count) const {
    if (!condition_.has_value() || count == 0) return count;
    const Chunk pairs = condition_->columns.Gather(chunk, {probe_rows, count}, {build_rows, count});
    const Buffer buffer(count * sizeof(uint32_t));
    auto* selected = buffer.as<uint32_t>();
    STARBIT_ASSIGN_OR_RETURN(const size_t kept, condition_->predicate.Select(pairs, selected));
    for (size_t i = 0; i < kept; ++i) {
      probe_rows[i] = probe_rows[selected[i]];
      build_rows[i] = build_rows[selected[i]];
    }
    return kept;
  }

  void MarkBuildRows(RowSpan rows) {
    for (const uint32_t row : rows) {
      // Reading first keeps the cache line shared between threads.
      if (build_matched_[row].load(std::memory_order_relaxed)) continue;
      build_matched_[row].store(true, std::memory_order_relaxed);
    }
  }

  Status EmitUnmatchedBuildRows(Emit emit) const {
    std::vector<uint32_t> rows;
    for (size_t first = 0; first < build_rows_; first += kChunkRows) {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      rows.clear();
      for (size_t row = first; row < std::min(first + kChunkRows, build_rows_); ++row) {
        if (!build_matched_[row].load(std::memory_order_relaxed)) rows.push_back(row);
      }
      if (!rows.empty()) STARBIT_RETURN_IF_ERROR(emit(outputs_->Gather(Chunk(), {}, rows)));
    }
    return OkStatus();
  }

  struct Condition {
    PairColumns columns;
    Evaluator predicate;
  };

  const JoinNode& node_;
  const JoinKind kind_;
  const ExecContext& context_;
  const OperatorPtr probe_;
  OperatorPtr build_;
  const std::vector<ColumnId> probe_layout_;
  const Projection probe_keys_;
  MemoryReservation memory_;

  size_t build_rows_ = 0;
  size_t probe_tasks_ = 0;
  std::unique_ptr<JoinMatcher> matcher_;
  std::optional<Condition> condition_;
  std::optional<PairColumns> outputs_;

  std::vector<std::atomic<bool>> build_matched_;
  std::atomic<size_t> unfinished_tasks_ = 0;
};

}  // namespace

OperatorPtr MakeJoinOperator(const JoinNode& node, const ExecContext& context) {
  return std::make_unique<JoinOperator>(node, context);
}

}  // namespace starbit

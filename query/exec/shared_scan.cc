#include "query/exec/shared_scan.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "compute/spill/chunk_store.h"
#include "index/key_set.h"
#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/projection.h"
#include "query/exec/shared_results.h"
#include "query/exec/work_under_keys.h"

namespace starbit {
namespace {

class ComputedRows final : public SharedRows {
 public:
  ComputedRows(const PlanNode& root, const WorkContext& work)
      : root_(root), rows_(work, "a subquery's result") {}

  StatusOr<size_t> Prepare(const ExecContext& context) override {
    is_started_ = true;
    std::call_once(computed_, [&] { status_ = CatchExceptions([&] { return Compute(context); }); });
    STARBIT_RETURN_IF_ERROR(status_);
    return pieces_;
  }

  bool is_started() const { return is_started_; }

  Status EmitPiece(size_t piece, Emit emit) const override { return rows_.EmitPiece(piece, emit); }

 private:
  Status Compute(ExecContext context) {
    // A LIMIT above one reader must not cut the rows short for the others.
    context.early_stop = nullptr;
    const OperatorPtr input = BuildOperator(root_, context);
    STARBIT_RETURN_IF_ERROR(
        ConsumeAll(*input, context, [&](const Chunk& chunk, size_t task, size_t /*worker*/) {
          return rows_.Add(task, chunk);
        }));
    pieces_ = rows_.Finish();
    return OkStatus();
  }

  const PlanNode& root_;
  std::atomic<bool> is_started_ = false;
  std::once_flag computed_;
  Status status_;
  ChunkStore rows_;
  size_t pieces_ = 0;
};

// Reads the shared rows. If a join offers it so few keys that the plan runs for them in a fraction
// of its time, and nobody has yet asked for all rows, it runs the plan for itself instead.
class SharedScanOperator final : public Operator {
 public:
  SharedScanOperator(const SharedScanNode& node, const ExecContext& context)
      : node_(node), context_(context) {
    const SharedPlan& shared = context.plan.shared[node.shared];
    const PlanNode& root = *shared.root;
    reads_partial_groups_ = shared.step && shared.step->gives_partial_groups;
    const std::vector<ColumnId> layout = root.Outputs();
    for (const ScanColumn& column : node.columns) {
      positions_.push_back(PositionOf(column.source, layout));
    }
    const std::lock_guard lock(context.shared_results->mutex);
    std::shared_ptr<SharedRows>& rows = context.shared_results->by_plan[node.shared];
    if (rows == nullptr) rows = std::make_shared<ComputedRows>(root, context.work);
    rows_ = rows;
  }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    if (reads_partial_groups_) return;  // Their columns are not the node's.
    Offers::Keys& offer = offers_.emplace_back(Offers::Keys{.keys = keys});
    for (const ColumnId id : columns) {
      offer.columns.push_back(node_.columns[PositionOf(id, node_.Outputs())].source);
    }
  }

  StatusOr<size_t> Prepare() override {
    if (!RunsAlone()) return rows_->Prepare(context_);
    own_ = BuildOperator(*context_.plan.shared[node_.shared].root, context_);
    for (const auto& [columns, keys] : offers_) own_->OfferKeys(columns, keys);
    return own_->Prepare();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    if (reads_partial_groups_) return rows_->EmitPiece(task, emit);
    const auto pick_columns = [&](const Chunk& chunk) {
      Chunk output{.rows = chunk.rows};
      output.columns.reserve(positions_.size());
      for (const size_t position : positions_) output.columns.push_back(chunk.columns[position]);
      return emit(output);
    };
    return own_ != nullptr ? own_->Run(task, worker, pick_columns)
                           : rows_->EmitPiece(task, pick_columns);
  }

  bool HasUnboundedTasks() const override { return own_ != nullptr && own_->HasUnboundedTasks(); }

 private:
  bool RunsAlone() const {
    const SharedPlan& shared = context_.plan.shared[node_.shared];
    const auto* computed = dynamic_cast<const ComputedRows*>(rows_.get());
    if (computed == nullptr || computed->is_started() || shared.step || shared.is_materialized ||
        context_.range || !context_.settings.Allows("keys_into_shared_plans")) {
      return false;
    }
    return std::any_of(offers_.begin(), offers_.end(), [&](const Offers::Keys& offer) {
      return offer.columns.size() == 1 &&
             KeysSpareMostWork(*shared.root, offer.columns[0], offer.keys->size(), context_);
    });
  }

  const SharedScanNode& node_;
  const ExecContext& context_;
  bool reads_partial_groups_;
  std::vector<size_t> positions_;
  std::shared_ptr<SharedRows> rows_;
  std::vector<Offers::Keys> offers_;  // On the columns of the shared plan.
  OperatorPtr own_;                   // Null unless it runs the plan for itself.
};

}  // namespace

OperatorPtr MakeSharedScanOperator(const SharedScanNode& node, const ExecContext& context) {
  return std::make_unique<SharedScanOperator>(node, context);
}

}  // namespace starbit

#include "query/exec/shared_scan.h"

#include <mutex>

#include "compute/chunk_store.h"
#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/projection.h"
#include "query/exec/shared_results.h"

namespace starbit {
namespace {

class ComputedRows final : public SharedRows {
 public:
  ComputedRows(const PlanNode& root, const WorkContext& work)
      : root_(root), rows_(work, "a subquery's result") {}

  StatusOr<size_t> Prepare(const ExecContext& context) override {
    std::call_once(computed_, [&] { status_ = CatchExceptions([&] { return Compute(context); }); });
    STARBIT_RETURN_IF_ERROR(status_);
    return pieces_;
  }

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
  std::once_flag computed_;
  Status status_;
  ChunkStore rows_;
  size_t pieces_ = 0;
};

class SharedScanOperator final : public Operator {
 public:
  SharedScanOperator(const SharedScanNode& node, const ExecContext& context) : context_(context) {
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

  StatusOr<size_t> Prepare() override { return rows_->Prepare(context_); }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    if (reads_partial_groups_) return rows_->EmitPiece(task, emit);
    return rows_->EmitPiece(task, [&](const Chunk& chunk) {
      Chunk output{.rows = chunk.rows};
      output.columns.reserve(positions_.size());
      for (const size_t position : positions_) output.columns.push_back(chunk.columns[position]);
      return emit(output);
    });
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  const ExecContext& context_;
  bool reads_partial_groups_;
  std::vector<size_t> positions_;
  std::shared_ptr<SharedRows> rows_;
};

}  // namespace

OperatorPtr MakeSharedScanOperator(const SharedScanNode& node, const ExecContext& context) {
  return std::make_unique<SharedScanOperator>(node, context);
}

}  // namespace starbit

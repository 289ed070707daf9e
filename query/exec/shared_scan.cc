#include "query/exec/shared_scan.h"

#include <mutex>

#include "compute/chunk_store.h"
#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/projection.h"
#include "query/exec/shared_results.h"

namespace starbit {

struct SharedResult {
  explicit SharedResult(const WorkContext& work) : rows(work, "a subquery's result") {}

  std::once_flag computed;
  Status status;
  ChunkStore rows;
  size_t pieces = 0;
};

namespace {

class SharedScanOperator final : public Operator {
 public:
  SharedScanOperator(const SharedScanNode& node, const ExecContext& context)
      : root_(*context.plan.shared[node.shared].root), context_(context) {
    const std::vector<ColumnId> layout = root_.Outputs();
    for (const ScanColumn& column : node.columns) {
      positions_.push_back(PositionOf(column.source, layout));
    }
    const std::lock_guard lock(context.shared_results->mutex);
    std::shared_ptr<SharedResult>& result = context.shared_results->by_plan[node.shared];
    if (result == nullptr) result = std::make_shared<SharedResult>(context.work);
    result_ = result.get();
  }

  StatusOr<size_t> Prepare() override {
    std::call_once(result_->computed,
                   [&] { result_->status = CatchExceptions([&] { return Compute(); }); });
    STARBIT_RETURN_IF_ERROR(result_->status);
    return result_->pieces;
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    return result_->rows.EmitPiece(task, [&](const Chunk& chunk) {
      Chunk output{.rows = chunk.rows};
      output.columns.reserve(positions_.size());
      for (const size_t position : positions_) output.columns.push_back(chunk.columns[position]);
      return emit(output);
    });
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  Status Compute() {
    // A LIMIT above this scan must not cut the rows short for the others.
    ExecContext context = context_;
    context.early_stop = nullptr;
    const OperatorPtr input = BuildOperator(root_, context);
    STARBIT_RETURN_IF_ERROR(
        ConsumeAll(*input, context, [&](const Chunk& chunk, size_t task, size_t /*worker*/) {
          return result_->rows.Add(task, chunk);
        }));
    result_->pieces = result_->rows.Finish();
    return OkStatus();
  }

  const PlanNode& root_;
  const ExecContext& context_;
  std::vector<size_t> positions_;
  SharedResult* result_;
};

}  // namespace

OperatorPtr MakeSharedScanOperator(const SharedScanNode& node, const ExecContext& context) {
  return std::make_unique<SharedScanOperator>(node, context);
}

}  // namespace starbit

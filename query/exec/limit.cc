#include <algorithm>
#include <limits>

#include "query/exec/build_operator.h"
#include "query/exec/operators.h"
#include "query/exec/run_in_order.h"

namespace starbit {
namespace {

constexpr uint64_t kMaxBoundedRows = 32 * kChunkRows;

// Has one task, which runs those of the input in parallel and counts their rows in order.
class LimitOperator final : public Operator {
 public:
  LimitOperator(const LimitNode& node, const ExecContext& context)
      : offset_(node.offset),
        limit_(node.limit.value_or(std::numeric_limits<uint64_t>::max())),
        stop_{.outer = context.early_stop},
        input_context_(context) {
    input_context_.early_stop = &stop_;
    input_ = BuildOperator(*node.inputs[0], input_context_);
  }

  StatusOr<size_t> Prepare() override {
    if (limit_ == 0) return 0;
    STARBIT_ASSIGN_OR_RETURN(input_tasks_, input_->Prepare());
    return std::min<size_t>(input_tasks_, 1);
  }

  Status Run(size_t /*task*/, size_t /*worker*/, Emit emit) override {
    uint64_t to_skip = offset_;
    uint64_t wanted = limit_;
    const auto count_rows = [&](const Chunk& chunk) -> Status {
      const size_t skipped = std::min<uint64_t>(to_skip, chunk.rows);
      const size_t taken = std::min<uint64_t>(wanted, chunk.rows - skipped);
      to_skip -= skipped;
      wanted -= taken;
      if (taken > 0) STARBIT_RETURN_IF_ERROR(emit(chunk.Slice(skipped, taken)));
      if (wanted == 0) stop_.requested = true;
      return input_context_.CheckRunning();
    };
    const Status status = RunInOrder(*input_, input_tasks_, input_context_.work, count_rows);
    return stop_.requested ? OkStatus() : status;
  }

  bool HasUnboundedTasks() const override {
    return limit_ > kMaxBoundedRows && (input_tasks_ > 1 || input_->HasUnboundedTasks());
  }

 private:
  const uint64_t offset_;
  const uint64_t limit_;
  EarlyStop stop_;
  ExecContext input_context_;
  OperatorPtr input_;
  size_t input_tasks_ = 0;
};

}  // namespace

OperatorPtr MakeLimitOperator(const LimitNode& node, const ExecContext& context) {
  return std::make_unique<LimitOperator>(node, context);
}

}  // namespace starbit

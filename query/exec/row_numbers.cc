#include "query/exec/row_numbers.h"

#include <algorithm>

#include <absl/algorithm/container.h>

#include "compute/vectors/row_sequence.h"
#include "query/exec/build_operator.h"
#include "query/exec/run_in_order.h"

namespace starbit {
namespace {

class RowNumbersOperator final : public Operator {
 public:
  RowNumbersOperator(const WindowNode& node, const ExecContext& context)
      : node_(node), context_(context), input_(BuildOperator(*node.inputs[0], context)) {}

  StatusOr<size_t> Prepare() override {
    STARBIT_ASSIGN_OR_RETURN(input_tasks_, input_->Prepare());
    return std::min<size_t>(input_tasks_, 1);
  }

  Status Run(size_t /*task*/, size_t /*worker*/, Emit emit) override {
    int64_t next = 1;
    return RunInOrder(*input_, input_tasks_, context_.work, [&](const Chunk& chunk) -> Status {
      // A scan of no columns gives one chunk for any number of rows.
      for (size_t first = 0; first < chunk.rows; first += kChunkRows) {
        STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
        Chunk rows = chunk.Slice(first, std::min(kChunkRows, chunk.rows - first));
        rows.columns.insert(rows.columns.end(), node_.calls.size(),
                            CountingVector(next, rows.rows));
        next += static_cast<int64_t>(rows.rows);
        STARBIT_RETURN_IF_ERROR(emit(rows));
      }
      return OkStatus();
    });
  }

  bool HasUnboundedTasks() const override {
    return input_tasks_ > 1 || input_->HasUnboundedTasks();
  }

 private:
  const WindowNode& node_;
  const ExecContext& context_;
  const OperatorPtr input_;
  size_t input_tasks_ = 0;
};

}  // namespace

bool OnlyNumbersRows(const WindowNode& node) {
  return node.partition_by.empty() && node.order_by.empty() &&
         absl::c_all_of(node.calls, [](const WindowCall& call) {
           return call.function == WindowFunction::kRowNumber;
         });
}

OperatorPtr MakeRowNumbersOperator(const WindowNode& node, const ExecContext& context) {
  return std::make_unique<RowNumbersOperator>(node, context);
}

}  // namespace starbit

// Adds a value of a sequence to each row. See query/plan/shared_sequence.h.

#include <algorithm>
#include <optional>

#include "compute/eval/evaluator.h"
#include "query/exec/build_operator.h"
#include "query/exec/operators.h"
#include "query/exec/run_in_order.h"
#include "query/plan/shared_sequence.h"

namespace starbit {
namespace {

// To keep the order it has one task, which runs those of the input in parallel.
class DrawOperator final : public Operator {
 public:
  DrawOperator(const WindowNode& node, const ExecContext& context)
      : sequence_(*node.calls[0].sequence),
        context_(context),
        input_(BuildOperator(*node.inputs[0], context)) {
    if (const ExprPtr& filter = node.calls[0].filter)
      filter_.emplace(filter, node.inputs[0]->Outputs());
  }

  StatusOr<size_t> Prepare() override {
    STARBIT_ASSIGN_OR_RETURN(input_tasks_, input_->Prepare());
    return sequence_.keeps_order() ? std::min<size_t>(input_tasks_, 1) : input_tasks_;
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    const auto draw = [&](const Chunk& chunk) -> Status {
      // A scan of no columns gives one chunk for any number of rows.
      for (size_t first = 0; first < chunk.rows; first += kChunkRows) {
        STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
        Chunk rows = chunk.Slice(first, std::min(kChunkRows, chunk.rows - first));
        STARBIT_ASSIGN_OR_RETURN(Vector drawn, DrawFor(rows));
        rows.columns.push_back(std::move(drawn));
        STARBIT_RETURN_IF_ERROR(emit(rows));
      }
      return OkStatus();
    };
    return sequence_.keeps_order() ? RunInOrder(*input_, input_tasks_, context_.work, draw)
                                   : input_->Run(task, worker, draw);
  }

  bool HasUnboundedTasks() const override {
    return (sequence_.keeps_order() && input_tasks_ > 1) || input_->HasUnboundedTasks();
  }

 private:
  StatusOr<Vector> DrawFor(const Chunk& rows) const {
    Vector values(TypeId::kBigInt, rows.rows);
    if (!filter_) {
      STARBIT_RETURN_IF_ERROR(sequence_.Draw({values.mutable_data<int64_t>(), rows.rows}));
      return values;
    }
    std::vector<uint32_t> passing(rows.rows);
    STARBIT_ASSIGN_OR_RETURN(const size_t count, filter_->Select(rows, passing.data()));
    STARBIT_RETURN_IF_ERROR(sequence_.Draw({values.mutable_data<int64_t>(), count}));
    Vector scattered = Vector::Repeat(Value::Null(TypeId::kBigInt), rows.rows);
    for (size_t i = 0; i < count; ++i) {
      scattered.mutable_data<int64_t>()[passing[i]] = values.data<int64_t>()[i];
      scattered.mutable_nulls()[passing[i]] = 0;
    }
    return scattered;
  }

  SharedSequence& sequence_;
  const ExecContext& context_;
  const OperatorPtr input_;
  std::optional<Evaluator> filter_;
  size_t input_tasks_ = 0;
};

}  // namespace

OperatorPtr MakeDrawOperator(const WindowNode& node, const ExecContext& context) {
  return std::make_unique<DrawOperator>(node, context);
}

}  // namespace starbit

#include <algorithm>

#include "query/exec/operators.h"

namespace starbit {
namespace {

class NumbersOperator final : public Operator {
 public:
  NumbersOperator(const NumbersNode& node, const ExecContext& context)
      : node_(node), context_(context) {}

  StatusOr<size_t> Prepare() override {
    return node_.count / kTaskRows + (node_.count % kTaskRows != 0 ? 1 : 0);
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    const uint64_t rows = std::min(kTaskRows, node_.count - task * kTaskRows);
    context_.counters.rows_read += rows;
    context_.counters.bytes_read += rows * sizeof(int64_t);
    for (uint64_t done = 0; done < rows; done += kChunkRows) {
      const size_t size = std::min<uint64_t>(kChunkRows, rows - done);
      const uint64_t first = node_.start + task * kTaskRows + done;
      Chunk chunk{{Vector(context_.plan.columns[node_.column].type, size)}, size};
      auto* values = chunk.columns[0].mutable_data<uint64_t>();
      for (size_t i = 0; i < size; ++i) values[i] = first + i;
      STARBIT_RETURN_IF_ERROR(emit(chunk));
    }
    return OkStatus();
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  static constexpr uint64_t kTaskRows = 16 * kChunkRows;

  const NumbersNode& node_;
  const ExecContext& context_;
};

}  // namespace

OperatorPtr MakeNumbersOperator(const NumbersNode& node, const ExecContext& context) {
  return std::make_unique<NumbersOperator>(node, context);
}

}  // namespace starbit

#include <algorithm>

#include "query/exec/operators.h"

namespace starbit {
namespace {

class ValuesOperator final : public Operator {
 public:
  explicit ValuesOperator(const ValuesNode& node) : rows_(node.rows) {}

  StatusOr<size_t> Prepare() override { return (rows_.rows + kChunkRows - 1) / kChunkRows; }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    const size_t first = task * kChunkRows;
    return emit(rows_.Slice(first, std::min(kChunkRows, rows_.rows - first)));
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  const Chunk& rows_;
};

}  // namespace

OperatorPtr MakeValuesOperator(const ValuesNode& node) {
  return std::make_unique<ValuesOperator>(node);
}

}  // namespace starbit

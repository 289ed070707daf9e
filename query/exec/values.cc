#include <algorithm>
#include <numeric>

#include "compute/spill/chunk_store.h"
#include "query/exec/operators.h"

namespace starbit {
namespace {

class ValuesOperator final : public Operator {
 public:
  explicit ValuesOperator(const ValuesNode& node) : rows_(node.rows) {}

  StatusOr<size_t> Prepare() override { return (rows_.rows + kChunkRows - 1) / kChunkRows; }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    if (rows_.rows <= kChunkRows) return emit(rows_);
    // A slice could share all the rows' memory, and whoever keeps it would be charged for that.
    const size_t first = task * kChunkRows;
    std::vector<uint32_t> rows(std::min(kChunkRows, rows_.rows - first));
    std::iota(rows.begin(), rows.end(), first);
    return emit(rows_.Take(rows));
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  const Chunk& rows_;
};

class StoredRowsOperator final : public Operator {
 public:
  explicit StoredRowsOperator(std::unique_ptr<ChunkStore> rows) : rows_(std::move(rows)) {}

  StatusOr<size_t> Prepare() override { return rows_->Finish(); }
  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    return rows_->EmitPiece(task, emit);
  }
  bool HasUnboundedTasks() const override { return false; }

 private:
  const std::unique_ptr<ChunkStore> rows_;
};

}  // namespace

OperatorPtr MakeStoredRowsOperator(std::unique_ptr<ChunkStore> rows) {
  return std::make_unique<StoredRowsOperator>(std::move(rows));
}

OperatorPtr MakeValuesOperator(const ValuesNode& node) {
  return std::make_unique<ValuesOperator>(node);
}

}  // namespace starbit

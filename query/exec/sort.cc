#include <algorithm>
#include <optional>

#include "compute/sort/external_sort.h"
#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/operators.h"
#include "query/exec/projection.h"
#include "query/exec/top_n.h"

namespace starbit {
namespace {

SortOrder OrderOf(const SortNode& node) {
  const std::vector<ColumnId> layout = node.Outputs();
  SortOrder order;
  for (const SortKey& key : node.keys) {
    order.columns.push_back(PositionOf(key.column, layout));
    order.directions.push_back(key.direction);
  }
  return order;
}

Status EmitInChunks(const Chunk& rows, Emit emit) {
  for (size_t first = 0; first < rows.rows; first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(emit(rows.Slice(first, std::min(kChunkRows, rows.rows - first))));
  }
  return OkStatus();
}

class SortOperator final : public Operator {
 public:
  SortOperator(const SortNode& node, const ExecContext& context)
      : node_(node),
        context_(context),
        input_(BuildOperator(*node.inputs[0], context)),
        sort_(OrderOf(node), context.work) {}

  void OfferFilter(const ExprPtr& predicate) override {
    if (!node_.limit.has_value()) input_->OfferFilter(predicate);
  }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    if (!node_.limit.has_value()) input_->OfferKeys(columns, keys);
  }

  StatusOr<size_t> Prepare() override {
    STARBIT_RETURN_IF_ERROR(
        ConsumeAll(*input_, context_, [&](const Chunk& chunk, size_t task, size_t worker) {
          return sort_.Add(worker, task, chunk);
        }));
    return sort_.Finish();
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    STARBIT_ASSIGN_OR_RETURN(const Chunk piece, sort_.Piece(task));
    return EmitInChunks(piece, emit);
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  const SortNode& node_;
  const ExecContext& context_;
  const OperatorPtr input_;
  ExternalSort sort_;
};

}  // namespace

OperatorPtr MakeSortOperator(const SortNode& node, const ExecContext& context) {
  if (node.keys.empty()) return BuildOperator(*node.inputs[0], context);
  // Each worker would hold twice the limit, in memory.
  const WorkContext& work = context.work;
  const uint64_t row_bytes = 64 * (node.Outputs().size() + 1);
  const uint64_t most_top_rows =
      std::max<uint64_t>(kChunkRows, work.memory.limit_bytes() / (8 * work.threads * row_bytes));
  if (node.limit.has_value() && *node.limit <= most_top_rows)
    return MakeTopNOperator(node, OrderOf(node), context);
  return std::make_unique<SortOperator>(node, context);
}

}  // namespace starbit

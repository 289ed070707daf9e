#include <algorithm>
#include <optional>

#include "compute/external_sort.h"
#include "compute/top_rows.h"
#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/operators.h"
#include "query/exec/projection.h"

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

// Each worker keeps its own first rows. They carry their task's number as a last key, so that ties
// fall as in a full sort whichever worker ran which task.
class TopNOperator final : public Operator {
 public:
  TopNOperator(const SortNode& node, uint64_t limit, const ExecContext& context)
      : limit_(limit),
        context_(context),
        input_(BuildOperator(*node.inputs[0], context)),
        order_(OrderOf(node)) {
    order_.columns.push_back(node.Outputs().size());
    order_.directions.emplace_back();
  }

  StatusOr<size_t> Prepare() override {
    if (limit_ == 0) return 0;
    std::vector<std::unique_ptr<TopRows>> tops(context_.work.threads);
    STARBIT_RETURN_IF_ERROR(
        ConsumeAll(*input_, context_, [&](const Chunk& chunk, size_t task, size_t worker) {
          if (!tops[worker])
            tops[worker] = std::make_unique<TopRows>(order_, limit_, context_.work);
          Chunk numbered = chunk;
          numbered.columns.push_back(
              Vector::Repeat(Value::BigInt(static_cast<int64_t>(task)), chunk.rows));
          return tops[worker]->Add(numbered);
        }));
    std::erase(tops, nullptr);
    if (tops.empty()) return 0;
    for (; tops.size() > 1; tops.pop_back()) {
      STARBIT_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks, tops.back()->Finish());
      for (const Chunk& chunk : chunks) STARBIT_RETURN_IF_ERROR(tops[0]->Add(chunk));
    }
    top_ = std::move(tops[0]);
    STARBIT_ASSIGN_OR_RETURN(result_, top_->Finish());
    for (Chunk& chunk : result_) chunk.columns.pop_back();
    return result_.size();
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    return EmitInChunks(result_[task], emit);
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  const uint64_t limit_;
  const ExecContext& context_;
  const OperatorPtr input_;
  SortOrder order_;
  std::unique_ptr<TopRows> top_;  // Holds the reservation for `result_`.
  std::vector<Chunk> result_;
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
    return std::make_unique<TopNOperator>(node, *node.limit, context);
  return std::make_unique<SortOperator>(node, context);
}

}  // namespace starbit

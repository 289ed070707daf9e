#include "query/exec/window_batch.h"

#include <algorithm>

#include "compute/expr/expr_builder.h"
#include "compute/vectors/concatenate_chunks.h"
#include "compute/vectors/row_sequence.h"
#include "query/exec/aggregate_inputs.h"

namespace starbit {
namespace {

bool IsAggregate(const WindowCall& call) { return call.function == WindowFunction::kAggregate; }

// FILTER makes the arguments of the other rows NULL. For an aggregate that keeps NULLs, a further
// argument tells them apart.
std::vector<ExprPtr> RowArguments(const WindowCall& call) {
  std::vector<ExprPtr> arguments = call.arguments;
  if (IsAggregate(call) && TakesParameter(call.aggregate)) arguments.pop_back();
  if (call.filter != nullptr && (arguments.empty() || !IgnoresNulls(call.aggregate))) {
    arguments.push_back(MakeConstant(Value::Boolean(true)));
  }
  for (ExprPtr& argument : arguments) argument = WhereTrue(call.filter, argument);
  return arguments;
}

}  // namespace

WindowColumns::WindowColumns(const WindowNode& node, const Plan& plan) {
  for (const ColumnId column : node.inputs[0]->Outputs()) {
    exprs.push_back(MakeColumn(column, plan.columns[column].type));
  }
  input_count = exprs.size();
  for (const ExprPtr& key : node.partition_by) partition_by.push_back(AddExpr(exprs, key));
  order = {partition_by, std::vector<SortDirection>(partition_by.size())};
  for (const OrderedExpr& key : node.order_by) {
    order.columns.push_back(AddExpr(exprs, key.expr));
    order.directions.push_back(key.direction);
  }
  for (const WindowCall& call : node.calls) {
    arguments.emplace_back();
    for (const ExprPtr& argument : RowArguments(call)) {
      arguments.back().push_back(AddExpr(exprs, argument));
    }
  }
}

uint64_t WindowBatch::NeededBytes(const WindowNode& node, uint64_t rows, uint64_t bytes) {
  constexpr uint64_t kLayoutBytesPerRow = 16;
  constexpr uint64_t kCallBytesPerRow = 24;
  return 2 * bytes + rows * (kLayoutBytesPerRow + kCallBytesPerRow * node.calls.size());
}

Status WindowBatch::Prepare(std::vector<Chunk> chunks) {
  uint64_t rows = 0;
  uint64_t bytes = 0;
  for (const Chunk& chunk : chunks) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    rows += chunk.rows;
    bytes += chunk.bytes();
  }
  if (rows >= kNoRow) return OutOfRange("a window's partition has over ", kNoRow - 1, " rows");
  STARBIT_RETURN_IF_ERROR(memory_.Resize(NeededBytes(node_, rows, bytes)));
  STARBIT_ASSIGN_OR_RETURN(rows_, columns_.order.columns.empty()
                                      ? ConcatenateChunks(std::exchange(chunks, {}), work_)
                                      : SortIntoOneChunk(std::move(chunks), columns_.order, work_));

  STARBIT_RETURN_IF_ERROR(LayOut());
  return work_.ParallelFor(inputs_.size(), [&](size_t call, size_t /*worker*/) -> Status {
    STARBIT_ASSIGN_OR_RETURN(results_[call], PrepareWindowColumn(inputs_[call]));
    return OkStatus();
  });
}

Status WindowBatch::PrepareStretch(Chunk rows, RowRange wanted,
                                   std::span<std::optional<RunningCall>> running) {
  STARBIT_RETURN_IF_ERROR(memory_.Resize(NeededBytes(node_, rows.rows, rows.bytes() / 2)));
  rows_ = std::move(rows);
  STARBIT_RETURN_IF_ERROR(LayOut());
  return work_.ParallelFor(inputs_.size(), [&](size_t call, size_t /*worker*/) -> Status {
    if (!running[call]) {
      STARBIT_ASSIGN_OR_RETURN(results_[call], PrepareWindowColumn(inputs_[call]));
      return OkStatus();
    }
    STARBIT_ASSIGN_OR_RETURN(const Vector values, running[call]->Next(inputs_[call], wanted));
    results_[call] = [values, wanted](size_t first, size_t count) {
      return values.Slice(first - wanted.begin, count);
    };
    return OkStatus();
  });
}

Status WindowBatch::LayOut() {
  const size_t rows = rows_.rows;
  const std::vector<Vector> keys = columns_.order.KeysOf(rows_);
  const size_t first_order_key = columns_.partition_by.size();
  STARBIT_ASSIGN_OR_RETURN(layout_.partitions,
                           FindKeyRuns({keys.data(), first_order_key}, rows, work_));
  STARBIT_ASSIGN_OR_RETURN(layout_.peers, FindKeyRuns(keys, rows, work_));
  if (!node_.order_by.empty()) {
    layout_.order_key = keys[first_order_key];
    layout_.direction = node_.order_by[0].direction;
  }
  for (size_t call = 0; call < node_.calls.size(); ++call) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    inputs_.push_back(InputOf(call));
  }
  results_.resize(inputs_.size());
  return OkStatus();
}

Status WindowBatch::EmitRows(size_t first, size_t end, Emit emit) const {
  for (; first < end; first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    Chunk output{.rows = std::min(kChunkRows, end - first)};
    for (size_t column = 0; column < columns_.input_count; ++column) {
      output.columns.push_back(rows_.columns[column].Slice(first, output.rows));
    }
    for (const WindowColumn& result : results_) {
      STARBIT_ASSIGN_OR_RETURN(output.columns.emplace_back(), result(first, output.rows));
    }
    STARBIT_RETURN_IF_ERROR(emit(output));
  }
  return OkStatus();
}

WindowInput WindowBatch::InputOf(size_t position) const {
  const WindowCall& call = node_.calls[position];
  WindowInput input{.function = call.function,
                    .frame = call.frame,
                    .aggregate = {.kind = call.aggregate, .cancellation = &work_.cancellation},
                    .distinct = call.distinct && !IgnoresDuplicates(call.aggregate),
                    .ignore_nulls = call.ignore_nulls,
                    .layout = layout_,
                    .work = work_};
  std::vector<Vector>& arguments = input.arguments;
  for (const size_t column : columns_.arguments[position]) {
    arguments.push_back(rows_.columns[column].Flatten());
  }
  if (!IsAggregate(call) || arguments.empty()) return input;
  if (DependsOnOrder(call.aggregate)) {
    Vector key = CountingVector(0, rows());
    if (arguments.size() == 2) key.ShareNulls(arguments[1]);
    arguments = {arguments[0], key};
  }
  input.aggregate.argument = arguments[0].type();
  if (arguments.size() == 2) input.aggregate.second = arguments[1].type();
  if (TakesParameter(call.aggregate)) input.aggregate.parameter = call.arguments[1]->value;
  return input;
}

}  // namespace starbit

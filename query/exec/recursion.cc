// WITH RECURSIVE. Each round builds the operators of the recursive part anew and runs them in
// parallel. Its rows are emitted before the next round starts, so a LIMIT ends an endless query.

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>

#include "compute/hash/key_table.h"
#include "compute/spill/chunk_store.h"
#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/operators.h"
#include "query/exec/projection.h"
#include "query/plan/shared_plans.h"

namespace starbit {
namespace {

std::vector<size_t> PositionsAmong(std::span<const ColumnId> columns,
                                   std::span<const ColumnId> layout) {
  std::vector<size_t> positions;
  for (const ColumnId column : columns) positions.push_back(PositionOf(column, layout));
  return positions;
}

Chunk ColumnsAt(const Chunk& chunk, std::span<const size_t> positions) {
  Chunk picked{.rows = chunk.rows};
  for (const size_t position : positions) picked.columns.push_back(chunk.columns[position]);
  return picked;
}

// The rows of one round. As a shared plan it gives only the columns that are read.
struct RoundRows final : SharedRows {
  RoundRows(const WorkContext& work, std::span<const size_t> read_positions)
      : store(work, "a recursive query"), read(read_positions.begin(), read_positions.end()) {}

  StatusOr<size_t> Prepare(const ExecContext& /*context*/) override { return pieces; }
  Status EmitPiece(size_t piece, Emit emit) const override {
    return store.EmitPiece(piece, [&](const Chunk& chunk) { return emit(ColumnsAt(chunk, read)); });
  }

  ChunkStore store;
  const std::vector<size_t> read;
  size_t pieces = 0;
};

class RecursionOperator final : public Operator {
 public:
  RecursionOperator(const RecursionNode& node, const ExecContext& context)
      : node_(node), context_(context), seen_memory_(context.work.memory, "a recursive query") {
    const Plan& plan = context.plan;
    for (const uint32_t shared : SharedPlansOfStep(*node.inputs[1], plan)) {
      const PlanNode& root = *plan.shared[shared].root;
      if (plan.shared[shared].recursion == node.columns[0]) {
        working_table_ = shared;
        read_ = PositionsAmong(root.Outputs(), node.working_columns);
      } else if (working_table_ &&
                 std::ranges::count(SharedPlansOfStep(root, plan), *working_table_) > 0) {
        dependents_.push_back(shared);
      }
    }
    if (!node.is_distinct) return;
    std::vector<Type> types;
    for (const ColumnId column : node.columns) types.push_back(plan.columns[column].type);
    seen_.emplace(std::move(types));
  }

  StatusOr<size_t> Prepare() override { return 1; }

  Status Run(size_t /*task*/, size_t /*worker*/, Emit emit) override {
    for (size_t input = 0;; input = 1) {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      STARBIT_ASSIGN_OR_RETURN(const auto rows, RunRound(input));
      Publish(rows);
      if (rows->pieces == 0) return OkStatus();
      for (size_t piece = 0; piece < rows->pieces; ++piece)
        STARBIT_RETURN_IF_ERROR(rows->store.EmitPiece(piece, emit));
    }
  }

  bool HasUnboundedTasks() const override { return true; }

 private:
  StatusOr<std::shared_ptr<RoundRows>> RunRound(size_t input) {
    const PlanNode& root = *node_.inputs[input];
    const std::vector<size_t> positions = PositionsAmong(node_.sources[input], root.Outputs());
    auto rows = std::make_shared<RoundRows>(context_.work, read_);
    STARBIT_RETURN_IF_ERROR(ConsumeAll(
        *BuildOperator(root, context_), context_,
        [&](const Chunk& chunk, size_t task, size_t /*worker*/) -> Status {
          STARBIT_ASSIGN_OR_RETURN(const Chunk fresh, UnseenRows(ColumnsAt(chunk, positions)));
          return fresh.rows == 0 ? OkStatus() : rows->store.Add(task, fresh);
        }));
    rows->pieces = rows->store.Finish();
    return rows;
  }

  StatusOr<Chunk> UnseenRows(Chunk rows) {
    if (!seen_) return rows;
    std::vector<uint32_t> ids(rows.rows);
    std::vector<uint32_t> unseen;
    const std::lock_guard lock(seen_mutex_);
    const size_t known = seen_->size();
    seen_->Insert(rows.columns, ids.data());
    STARBIT_RETURN_IF_ERROR(seen_memory_.Resize(2 * seen_->bytes()));  // It grows by doubling.
    for (uint32_t row = 0; row < rows.rows; ++row) {
      if (ids[row] == known + unseen.size()) unseen.push_back(row);
    }
    return rows.Take(unseen);
  }

  // Makes them the working table, and forgets all that was computed from the last one.
  void Publish(const std::shared_ptr<RoundRows>& rows) const {
    if (!working_table_) return;
    SharedResults& results = *context_.shared_results;
    const std::lock_guard lock(results.mutex);
    results.by_plan[*working_table_] = rows;
    for (const uint32_t shared : dependents_) results.by_plan.erase(shared);
  }

  const RecursionNode& node_;
  const ExecContext& context_;
  std::optional<uint32_t> working_table_;  // Unset if a rule has found that it is not needed.
  std::vector<size_t> read_;
  std::vector<uint32_t> dependents_;
  std::mutex seen_mutex_;
  std::optional<KeyTable> seen_;
  MemoryReservation seen_memory_;
};

}  // namespace

OperatorPtr MakeRecursionOperator(const RecursionNode& node, const ExecContext& context) {
  return std::make_unique<RecursionOperator>(node, context);
}

}  // namespace starbit

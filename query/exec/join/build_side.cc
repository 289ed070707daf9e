#include "query/exec/join/build_side.h"

#include <algorithm>
#include <utility>

#include "compute/aggregate/accumulator.h"
#include "compute/concatenate_chunks.h"
#include "compute/expr_builder.h"
#include "query/exec/consume.h"
#include "query/exec/projection.h"

namespace starbit {
namespace {

constexpr size_t kMaxListedKeys = 256;

StatusOr<Value> Reduce(AggregateKind kind, std::span<const Chunk> chunks, size_t column,
                       const ExecContext& context) {
  const AccumulatorPtr accumulator = MakeAccumulator(kind, chunks[0].columns[column].type());
  accumulator->Grow(1);
  for (const Chunk& chunk : chunks) {
    STARBIT_RETURN_IF_ERROR(context.CheckRunning());
    accumulator->UpdateSingle(chunk.columns[column], chunk.rows);
  }
  STARBIT_ASSIGN_OR_RETURN(const Vector result, accumulator->Finish(0, 1));
  return result.Get(0);
}

StatusOr<ExprPtr> MakeListFilter(const ExprPtr& column, const Vector& values) {
  std::vector<ExprPtr> items;
  for (size_t row = 0; row < values.size(); ++row) {
    if (!values.IsNull(row)) items.push_back(MakeConstant(values.Get(row)));
  }
  return MakeIn(column, std::move(items));
}

StatusOr<ExprPtr> MakeRangeFilter(const ExprPtr& column, const BuildKey& key) {
  STARBIT_ASSIGN_OR_RETURN(ExprPtr low,
                           MakeCompare(CompareOp::kGreaterEqual, column, MakeConstant(key.min)));
  STARBIT_ASSIGN_OR_RETURN(ExprPtr high,
                           MakeCompare(CompareOp::kLessEqual, column, MakeConstant(key.max)));
  return MakeAnd({std::move(low), std::move(high)});
}

}  // namespace

StatusOr<BuildSide> ReadBuildSide(const JoinNode& node, Operator& input,
                                  std::span<const ColumnId> columns, const ExecContext& context,
                                  MemoryReservation& memory) {
  // The kept columns come first, and then the keys that are not among them.
  std::vector<ExprPtr> exprs;
  for (const ColumnId id : columns) exprs.push_back(MakeColumn(id, context.plan.columns[id].type));
  std::vector<size_t> key_columns;
  for (const JoinKey& key : node.keys) {
    const auto same = [&](const ExprPtr& expr) { return SameExpr(*expr, *key.right); };
    key_columns.push_back(std::find_if(exprs.begin(), exprs.end(), same) - exprs.begin());
    if (key_columns.back() == exprs.size()) exprs.push_back(key.right);
  }
  const Projection projection(exprs, node.inputs[1]->Outputs());
  const auto project = [&](const Chunk& chunk) -> StatusOr<Chunk> {
    STARBIT_ASSIGN_OR_RETURN(Chunk kept, projection.Evaluate(chunk));
    for (const size_t key : key_columns) kept.columns[key] = kept.columns[key].Flatten();
    return kept;
  };
  STARBIT_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks,
                           CollectAll(input, context, project, memory));
  BuildSide side;
  if (chunks.empty()) return side;

  const size_t copy_bytes = ConcatenatedBytes(chunks);
  const size_t held_bytes = std::max<size_t>(memory.bytes(), copy_bytes);
  STARBIT_RETURN_IF_ERROR(memory.Grow(copy_bytes));
  STARBIT_ASSIGN_OR_RETURN(side.rows, ConcatenateChunks(chunks, context.work));
  if (side.rows.rows >= kNoRow) {
    return absl::ResourceExhaustedError(
        StrCat("a join cannot hold ", side.rows.rows, " rows in memory; the most is ", kNoRow - 1));
  }
  for (size_t i = 0; i < key_columns.size(); ++i) {
    const size_t column = key_columns[i];
    BuildKey key{side.rows.columns[column], node.keys[i].nulls_match};
    STARBIT_ASSIGN_OR_RETURN(key.min, Reduce(AggregateKind::kMin, chunks, column, context));
    STARBIT_ASSIGN_OR_RETURN(key.max, Reduce(AggregateKind::kMax, chunks, column, context));
    side.keys.push_back(std::move(key));
  }
  side.rows.columns.resize(columns.size());
  STARBIT_RETURN_IF_ERROR(memory.Resize(held_bytes));
  return side;
}

ExprPtr MakeKeyFilter(const ExprPtr& probe_key, const BuildKey& key) {
  const ExprPtr& column = SkipKeyCasts(probe_key);
  if (key.nulls_match || column->kind != ExprKind::kColumn) return nullptr;
  if (key.min.is_null()) return MakeConstant(Value::Boolean(false));
  const StatusOr<ExprPtr> filter = key.values.size() <= kMaxListedKeys
                                       ? MakeListFilter(column, key.values)
                                       : MakeRangeFilter(column, key);
  return filter.ok() && !CanFail(**filter) ? *filter : nullptr;
}

}  // namespace starbit

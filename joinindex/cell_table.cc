#include "joinindex/cell_table.h"

#include <algorithm>

#include "compute/vectors/dictionary.h"

namespace starbit {
namespace {

std::vector<Type> KeyTypes(const AggregateIndex& index, const CellLayout& layout) {
  std::vector<Type> types;
  for (const ClusterKey& key : index.keys) {
    if (key.expr != nullptr)
      types.push_back(key.expr->type.is_floating() ? TypeId::kBigInt : key.expr->type);
  }
  // Without keys, a constant stands in for them.
  types.resize(std::max<size_t>(types.size() + layout.attributes.size(), 1), TypeId::kBigInt);
  return types;
}

// A function of a key can tell -0 from 0, so they have cells of their own.
Vector BitsOf(const Vector& reals) {
  const Vector flat = reals.Flatten();
  Vector bits(TypeId::kBigInt, flat.size());
  std::transform(flat.data<double>(), flat.data<double>() + flat.size(),
                 bits.mutable_data<int64_t>(), OrderedBits);
  bits.ShareNulls(flat);
  return bits;
}

// Takes the `removed` state of one cell out of `kept`. Returns whether the result is exact.
bool Subtract(const AggregateSpec& spec, std::span<Vector> kept, std::span<const Vector> removed,
              size_t cell) {
  const auto subtract = [&](size_t column) {
    kept[column].mutable_data<int64_t>()[cell] -= removed[column].data<int64_t>()[cell];
  };
  if (spec.kind == AggregateKind::kCount) {
    subtract(0);
    return true;
  }
  if (spec.kind != AggregateKind::kSum) {
    return removed[0].IsNull(cell) || CompareValues(kept[0].Get(cell), removed[0].Get(cell)) != 0;
  }
  if (!CanSubtract(spec)) return removed[1].data<int64_t>()[cell] == 0;
  subtract(1);
  Int128& sum = kept[0].mutable_data<Int128>()[cell];
  const Int128 less = removed[0].data<Int128>()[cell];
  const bool wraps = __builtin_sub_overflow(sum, less, &sum);
  if (kept.size() > 2) {
    subtract(2);
    if (wraps) kept[2].mutable_data<int64_t>()[cell] += less < 0 ? 1 : -1;
  }
  return true;
}

}  // namespace

CellTable::CellTable(const Table& table, const AggregateIndex& index, const CellLayout& layout,
                     MemoryBudget& memory)
    : layout_(layout),
      columns_(layout.key_columns),
      keys_(KeyTypes(index, layout)),
      added_(layout.aggregates),
      removed_(layout.aggregates) {
  for (const ClusterKey& key : index.keys) {
    if (key.expr != nullptr) key_evaluators_.emplace_back(key.expr, layout.key_columns, &memory);
  }
  for (const Measure& measure : index.measures) {
    for (const ColumnId column : ColumnsOf(*measure.argument)) {
      if (std::ranges::count(columns_, column) == 0) columns_.push_back(column);
    }
  }
  for (const Measure& measure : index.measures)
    measure_evaluators_.emplace_back(measure.argument, columns_, &memory);
  for (const ColumnId column : layout.key_columns)
    leading_.emplace_back(table.schema.column(column).type);
  while (leading_.size() < layout.first_states[0]) leading_.emplace_back(TypeId::kBigInt);
}

StatusOr<std::vector<uint32_t>> CellTable::FindCells(const Chunk& chunk, size_t first_attribute) {
  std::vector<Vector> keys;
  for (const Evaluator& evaluator : key_evaluators_) {
    STARBIT_ASSIGN_OR_RETURN(const Vector key, evaluator.Evaluate(chunk));
    keys.push_back(key.type().is_floating() ? BitsOf(key) : key);
  }
  const auto attributes =
      std::span(chunk.columns).subspan(first_attribute, layout_.attributes.size());
  keys.insert(keys.end(), attributes.begin(), attributes.end());
  if (keys.empty()) keys.push_back(Vector::Repeat(Value::BigInt(0), chunk.rows));

  std::vector<uint32_t> cells(chunk.rows);
  const size_t known = size();
  keys_.Insert(keys, cells.data());
  std::vector<uint32_t> first_rows;
  for (uint32_t row = 0; row < cells.size() && known + first_rows.size() < size(); ++row) {
    if (cells[row] == known + first_rows.size()) first_rows.push_back(row);
  }
  const size_t witnesses = layout_.key_columns.size();
  for (size_t i = 0; i < leading_.size() && !first_rows.empty(); ++i)
    leading_[i].Append(i < witnesses ? chunk.columns[i] : attributes[i - witnesses], first_rows);
  return cells;
}

Status CellTable::Update(const Chunk& rows, GroupStates& states) {
  for (size_t first = 0; first < rows.rows; first += kChunkRows) {
    const Chunk some = rows.Slice(first, std::min(kChunkRows, rows.rows - first));
    STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> cells, FindCells(some, columns_.size()));
    std::vector<Vector> arguments(1);
    for (const Evaluator& evaluator : measure_evaluators_) {
      STARBIT_ASSIGN_OR_RETURN(arguments.emplace_back(), evaluator.Evaluate(some));
    }
    std::vector<AggregateInput> inputs;
    for (const Vector& argument : arguments) inputs.push_back({&argument});
    states.Grow(size());
    states.Update(inputs, cells);
  }
  return OkStatus();
}

Status CellTable::Merge(const Chunk& cells) {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> found,
                           FindCells(cells, layout_.first_attribute()));
  added_.Grow(size());
  added_.Merge(std::span(cells.columns).subspan(layout_.first_states[0]), found);
  return OkStatus();
}

size_t CellTable::bytes() const {
  size_t bytes = keys_.bytes() + added_.bytes() + removed_.bytes();
  for (const VectorBuilder& column : leading_) bytes += column.bytes();
  return bytes;
}

CellTable::Result CellTable::Finish() {
  std::vector<Vector> kept;
  for (const VectorBuilder& column : leading_) kept.push_back(column.vector());
  std::vector<Vector> removed = kept;
  added_.Grow(size());
  added_.Export({size()}, kept);
  removed_.Grow(size());
  removed_.Export({size()}, removed);

  const std::vector<size_t>& first = layout_.first_states;
  std::vector<bool> is_exact(layout_.aggregates.size(), true);
  std::vector<uint32_t> live;
  for (uint32_t cell = 0; cell < size(); ++cell) {
    const int64_t removed_rows = removed[first[0]].data<int64_t>()[cell];
    if (removed_rows >= kept[first[0]].data<int64_t>()[cell]) continue;
    live.push_back(cell);
    for (size_t i = 0; removed_rows > 0 && i < is_exact.size(); ++i) {
      const size_t count = first[i + 1] - first[i];
      if (!Subtract(layout_.aggregates[i], {&kept[first[i]], count}, {&removed[first[i]], count},
                    cell))
        is_exact[i] = false;
    }
  }
  return {Chunk{std::move(kept), size()}.Take(live), std::move(is_exact)};
}

}  // namespace starbit

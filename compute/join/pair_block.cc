#include "compute/join/pair_block.h"

#include <algorithm>
#include <cstring>

#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

// Returns false if a value does not fit a Lane.
template <typename T, typename Lane>
bool FillWideLanes(const Vector& values, size_t padded, PairBlock::Column& column) {
  const size_t rows = values.size();
  const T* source = values.data<T>();
  const uint8_t* nulls = values.nulls();
  const size_t first_present = nulls == nullptr ? 0 : std::find(nulls, nulls + rows, 0) - nulls;
  const T filler = first_present < rows ? source[first_present] : T{1};
  column.wide = Buffer(padded * sizeof(Lane));
  auto* lanes = column.wide.as<Lane>();
  bool fits = true;
  SetBits(column.present.data(), 0, rows);
  if (std::is_same_v<T, Lane> && nulls == nullptr) {
    std::memcpy(lanes, source, rows * sizeof(Lane));
  } else {
    for (size_t row = 0; row < rows; ++row) {
      const bool is_null = nulls != nullptr && nulls[row] != 0;
      const T value = is_null ? filler : source[row];
      lanes[row] = static_cast<Lane>(value);
      fits &= std::is_same_v<T, Lane> || lanes[row] == value;
      if (is_null) ClearBit(column.present.data(), row);
    }
  }
  std::fill(lanes + rows, lanes + padded, static_cast<Lane>(filler));
  return fits;
}

std::optional<PairBlock::Column> MakeLaneColumn(const Vector& values) {
  const size_t padded = WordsFor(values.size()) * 64;
  PairBlock::Column column{};
  if (values.type().is_floating()) {
    FillWideLanes<double, double>(values, padded, column);
    return column;
  }
  const bool fits = values.type().representation() == Representation::kInt64
                        ? FillWideLanes<int64_t, int64_t>(values, padded, column)
                        : FillWideLanes<Int128, int64_t>(values, padded, column);
  if (!fits) return std::nullopt;
  const auto* wide = column.wide.as<int64_t>();
  const IntRange range = BoundsOf(std::span(wide, padded));
  column.bounds = {range.low, range.high};
  if (FitsNarrowLanes(column.bounds)) {
    column.narrow = Buffer(padded * sizeof(int32_t));
    std::copy_n(wide, padded, column.narrow.as<int32_t>());
  }
  if (values.type().id == TypeId::kBoolean) {
    for (size_t row = 0; row < values.size(); ++row) {
      column.truths[row / 64] |= (wide[row] & 1ULL) << (row % 64) & column.present[row / 64];
    }
  }
  return column;
}

}  // namespace

std::optional<PairBlock> PairBlock::Make(std::span<const Evaluator> inputs, const Chunk& rows) {
  PairBlock block{.rows = rows.rows};
  block.columns.reserve(inputs.size());
  for (const Evaluator& input : inputs) {
    const StatusOr<Vector> values = input.Evaluate(rows);
    if (!values.ok()) return std::nullopt;
    std::optional<Column> column = MakeLaneColumn(values->Flatten());
    if (!column.has_value()) return std::nullopt;
    block.columns.push_back(*std::move(column));
  }
  return block;
}

size_t PairBlock::bytes() const {
  size_t total = 0;
  for (const Column& column : columns) {
    total += sizeof(Column) + column.wide.capacity() + column.narrow.capacity();
  }
  return total;
}

}  // namespace starbit

#include "joinindex/image_size.h"

#include <algorithm>

#include "compute/hash/hash_slots.h"
#include "compute/hash/int_set.h"
#include "compute/vectors/dictionary.h"
#include "index/key_lookup.h"

namespace starbit {

StatusOr<std::optional<IntRange>> IntegerKeyBounds(const Snapshot& snapshot,
                                                   const Table& dimension) {
  const std::vector<ColumnId>& key = dimension.schema.primary_key;
  const Representation representation = dimension.schema.column(key[0]).type.representation();
  if (key.size() > 1 ||
      (representation != Representation::kInt64 && representation != Representation::kInt128)) {
    return std::nullopt;
  }
  IntRange hull = kNoIntegers;
  for (const Part& part : dimension.parts) {
    STARBIT_ASSIGN_OR_RETURN(const auto reader, snapshot.OpenColumn(dimension, part, key[0]));
    const auto low = reader->directory().Min().As<Int128>();
    const auto high = reader->directory().Max().As<Int128>();
    if (low < INT64_MIN || high > INT64_MAX) return std::nullopt;
    hull = hull.Hull({static_cast<int64_t>(low), static_cast<int64_t>(high)});
  }
  return hull == kNoIntegers ? std::nullopt : std::optional(hull);
}

StatusOr<uint64_t> EstimateDistinct(const Snapshot& snapshot, const Table& table,
                                    const SharedList<Part>& parts, ColumnId column) {
  DistinctSketch sketch;
  uint64_t rows = 0;
  for (const Part& part : parts) {
    STARBIT_ASSIGN_OR_RETURN(const auto reader, snapshot.OpenColumn(table, part, column));
    sketch.Merge(reader->directory().sketch);
    rows += part.rows;
  }
  return std::min(rows, static_cast<uint64_t>(1.15 * sketch.Estimate()));
}

StatusOr<uint64_t> EstimateImageBytes(const Snapshot& snapshot, const Table& dimension,
                                      std::optional<ColumnId> column) {
  const uint64_t rows = dimension.stored_rows();
  STARBIT_ASSIGN_OR_RETURN(const auto bounds, IntegerKeyBounds(snapshot, dimension));
  const bool is_dense = bounds && KeyLookup::AreDense(*bounds, rows);
  const uint64_t slots = (is_dense ? bounds->extent() + 1 : rows) + rows / 16;
  if (column) {
    STARBIT_ASSIGN_OR_RETURN(const uint64_t values,
                             EstimateDistinct(snapshot, dimension, dimension.parts, *column));
    STARBIT_ASSIGN_OR_RETURN(const uint64_t value_bytes,
                             snapshot.RowBytes(dimension, {&*column, 1}));
    const uint64_t code_bytes = values < 1U << 8 ? 1 : values < 1U << 16 ? 2 : 4;
    return slots * code_bytes + GrowingDictionary::BytesFor(values, value_bytes);
  }
  const uint64_t bitset_bytes = 3 * slots / 8;
  if (is_dense) return bitset_bytes + (bounds->extent() + 1 == rows ? 0 : rows * sizeof(uint32_t));
  STARBIT_ASSIGN_OR_RETURN(const uint64_t key_bytes,
                           snapshot.RowBytes(dimension, dimension.schema.primary_key));
  const uint64_t key_bits = bounds && IntSet::SuitsBitset(*bounds, rows) ? bounds->extent() : 0;
  return bitset_bytes + key_bits / 8 + HashSlots::BytesFor(rows) + rows * key_bytes;
}

uint64_t MostImageBytes(const Table& dimension) {
  constexpr uint64_t kBytesPerValue = 96;
  uint64_t bytes = 0;
  for (const Part& part : dimension.parts) {
    bytes += 2 * part.memory_bytes + part.rows * kBytesPerValue * dimension.schema.columns.size();
  }
  return bytes;
}

Status ChargeImage(MemoryReservation& memory, uint64_t bytes) {
  const uint64_t limit = memory.budget().limit_bytes();
  if (bytes > std::max(limit, ImageAllowance(limit))) return memory.Resize(bytes);
  memory.ResizeUpTo(bytes);
  return OkStatus();
}

}  // namespace starbit

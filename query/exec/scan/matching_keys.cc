#include "query/exec/scan/matching_keys.h"

#include <algorithm>
#include <vector>

#include "index/costs.h"
#include "joinindex/dimension_image.h"
#include "joinindex/table_diff.h"

namespace starbit {
namespace {

// A found key or locator is in its piece, in the whole, and in a list of rows.
constexpr uint64_t kBytesPerFoundRow = 20;

// The one column that `finder` reads.
StatusOr<Vector> ReadAllTasks(const ScanInput& dimension, RowFinder& finder, Type type,
                              MemoryReservation& memory) {
  std::vector<std::vector<Vector>> found(finder.tasks());
  STARBIT_RETURN_IF_ERROR(
      dimension.context.work.ParallelFor(found.size(), [&](size_t task, size_t worker) {
        return finder.Run(task, worker, [&](const Chunk& chunk) {
          found[task].push_back(chunk.columns[0]);
          return OkStatus();
        });
      }));
  std::vector<Vector> pieces;
  uint64_t rows = 0;
  for (const std::vector<Vector>& some : found) {
    pieces.insert(pieces.end(), some.begin(), some.end());
    for (const Vector& piece : some) rows += piece.size();
  }
  memory.ResizeUpTo(rows * kBytesPerFoundRow);
  return Concatenate(type, pieces);
}

RowsByPart RowsOfLocators(const Vector& locators, const Table& table) {
  RowsByPart rows;
  for (const int64_t locator : std::span(locators.data<int64_t>(), locators.size())) {
    const Part* part = &table.parts[locator >> 32];
    if (rows.empty() || rows.back().first != part) rows.emplace_back(part, std::vector<uint32_t>());
    rows.back().second.push_back(static_cast<uint32_t>(locator));
  }
  return rows;
}

StatusOr<std::shared_ptr<const KeySet>> KeysOfRows(
    const ScanInput& dimension, const Vector& locators,
    const std::shared_ptr<const DimensionKeys>& image) {
  const Snapshot& snapshot = dimension.snapshot();
  const Table& table = dimension.table();
  const RowsByPart rows = RowsOfLocators(locators, table);
  if (locators.size() * cost::kRowsPerHashedKey < table.live_rows() ||
      !dimension.context.settings.Allows("keys_by_slot")) {
    STARBIT_ASSIGN_OR_RETURN(const auto keys,
                             ReadColumns(snapshot, table, rows, table.schema.primary_key,
                                         dimension.context.work.cancellation));
    return std::make_shared<const KeySet>(keys, image->lookup);
  }
  std::vector<uint64_t> slots(image->occupied.size());
  size_t position = 0;
  for (const auto& [part, part_rows] : rows) {
    STARBIT_RETURN_IF_ERROR(dimension.context.CheckRunning());
    while (&table.parts[position] != part) ++position;  // They come in the table's order.
    const PartSlots& by_row = *image->part_slots[position];
    for (const uint32_t row : part_rows) SetBit(slots.data(), by_row[row]);
  }
  return std::make_shared<const KeySet>(image->lookup, std::move(slots), image->all->bounds());
}

}  // namespace

StatusOr<std::shared_ptr<const KeySet>> FindMatchingKeys(const ScanInput& dimension,
                                                         std::unique_ptr<RowFinder>* used_finder) {
  const Table& table = dimension.table();
  const std::vector<ColumnId>& key = table.schema.primary_key;
  const Type first_type = table.schema.column(key[0]).type;
  const bool is_hashed = key.size() > 1 || !KeySet::SuitsBitset(first_type);
  const bool is_filtered = dimension.IsFiltered();
  std::shared_ptr<const DimensionKeys> image;
  if (is_hashed || !is_filtered) {
    STARBIT_ASSIGN_OR_RETURN(image,
                             GetDimensionKeys(dimension.snapshot(), table, dimension.context.work));
    if (!is_filtered) return std::shared_ptr<const KeySet>(image, image->all.get());
  }

  STARBIT_ASSIGN_OR_RETURN(auto finder,
                           RowFinder::Plan(dimension, {is_hashed ? kRowLocatorColumn : key[0]}));
  MemoryReservation memory(dimension.context.work.memory, "the keys of a dimension");
  STARBIT_ASSIGN_OR_RETURN(
      const Vector found,
      ReadAllTasks(dimension, *finder, is_hashed ? Type(TypeId::kBigInt) : first_type, memory));
  if (used_finder != nullptr) *used_finder = std::move(finder);
  if (is_hashed) return KeysOfRows(dimension, found, image);
  return std::make_shared<const KeySet>(std::span(&found, 1));
}

}  // namespace starbit

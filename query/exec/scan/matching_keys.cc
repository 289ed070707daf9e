#include "query/exec/scan/matching_keys.h"

#include <algorithm>
#include <vector>

#include "index/costs.h"
#include "joinindex/dimension_image.h"
#include "joinindex/table_diff.h"

namespace starbit {
namespace {

// The slot of each row of one part of a dimension, deleted or not.
struct SlotsByRow {
  size_t bytes() const { return slots.size() * sizeof(uint32_t); }

  std::vector<uint32_t> slots;
};

StatusOr<SlotsByRow> FindSlotsByRow(const ScanInput& dimension, const Part& part,
                                    const KeyLookup& lookup) {
  const Table& table = dimension.table();
  STARBIT_ASSIGN_OR_RETURN(const auto columns,
                           dimension.snapshot().OpenColumns(table, part, table.schema.primary_key));
  SlotsByRow found{std::vector<uint32_t>(part.rows)};
  STARBIT_RETURN_IF_ERROR(dimension.context.work.ParallelForRanges(
      part.rows, kMorselRows, [&](size_t first, size_t count) -> Status {
        std::vector<Vector> keys;
        for (const ColumnReaderPtr& column : columns) {
          STARBIT_ASSIGN_OR_RETURN(keys.emplace_back(), column->ReadRange(first, count));
        }
        const Buffer slots(count * sizeof(uint32_t));
        lookup.Find(keys, slots.as<uint32_t>());
        std::copy_n(slots.as<uint32_t>(), count, &found.slots[first]);
        return OkStatus();
      }));
  return found;
}

// The one column that `finder` reads.
StatusOr<Vector> ReadAllTasks(const ScanInput& dimension, RowFinder& finder, Type type) {
  std::vector<std::vector<Vector>> found(finder.tasks());
  STARBIT_RETURN_IF_ERROR(
      dimension.context.work.ParallelFor(found.size(), [&](size_t task, size_t worker) {
        return finder.Run(task, worker, [&](const Chunk& chunk) {
          found[task].push_back(chunk.columns[0]);
          return OkStatus();
        });
      }));
  std::vector<Vector> pieces;
  for (const std::vector<Vector>& some : found)
    pieces.insert(pieces.end(), some.begin(), some.end());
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
                             ReadColumns(snapshot, table, rows, table.schema.primary_key));
    return std::make_shared<const KeySet>(keys, image->lookup);
  }
  std::vector<uint64_t> slots(image->occupied.size());
  for (const auto& [part, part_rows] : rows) {
    STARBIT_RETURN_IF_ERROR(dimension.context.CheckRunning());
    STARBIT_ASSIGN_OR_RETURN(const auto by_row,
                             snapshot.directory().objects.Get<SlotsByRow>(
                                 {part->file.name.id, image->lookup_id}, [&, part = part] {
                                   return FindSlotsByRow(dimension, *part, *image->lookup);
                                 }));
    for (const uint32_t row : part_rows) SetBit(slots.data(), by_row->slots[row]);
  }
  return std::make_shared<const KeySet>(image->all, std::move(slots));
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
    STARBIT_ASSIGN_OR_RETURN(image, DimensionKeys::Get(dimension.snapshot(), table));
    if (!is_filtered) return std::shared_ptr<const KeySet>(image, image->all.get());
  }

  STARBIT_ASSIGN_OR_RETURN(auto finder,
                           RowFinder::Plan(dimension, {is_hashed ? kRowLocatorColumn : key[0]}));
  STARBIT_ASSIGN_OR_RETURN(
      const Vector found,
      ReadAllTasks(dimension, *finder, is_hashed ? Type(TypeId::kBigInt) : first_type));
  if (used_finder != nullptr) *used_finder = std::move(finder);
  if (is_hashed) return KeysOfRows(dimension, found, image);
  return std::make_shared<const KeySet>(std::span(&found, 1));
}

}  // namespace starbit

#include "joinindex/path_reader.h"

#include <algorithm>
#include <utility>

#include "compute/vectors/dictionary.h"
#include "index/costs.h"
#include "index/key_search.h"
#include "joinindex/image_size.h"
#include "joinindex/table_diff.h"

namespace starbit {
namespace {

// The image of a dimension up to this size is made for any number of keys, as more will follow.
constexpr uint64_t kQuickImageRows = uint64_t{1} << 18;
// The slots of a hash table, and the lists of rows.
constexpr uint64_t kSearchBytesPerRow = 80;

}  // namespace

StatusOr<PathReader> PathReader::Plan(const Snapshot& snapshot, const IndexSchema& index,
                                      uint64_t rows, const WorkContext& work) {
  PathReader reader(snapshot, work);
  uint64_t allowance = ImageAllowance(work.memory.limit_bytes());
  for (size_t i = 0; i < index.path.size(); ++i) {
    const Table& dimension = snapshot.manifest().table(index.path[i].dimension);
    const std::span<const ColumnId> columns = index.ColumnsNeededAt(i);
    STARBIT_ASSIGN_OR_RETURN(uint64_t bytes, EstimateImageBytes(snapshot, dimension, std::nullopt));
    for (const ColumnId column : columns) {
      STARBIT_ASSIGN_OR_RETURN(const uint64_t more,
                               EstimateImageBytes(snapshot, dimension, column));
      bytes += more;
    }
    const bool pays = rows > cost::kFewKeys || dimension.stored_rows() <= kQuickImageRows ||
                      HasDimensionImage(snapshot, dimension);
    if (reader.hops_.emplace_back(Hop{&dimension, columns, pays && bytes <= allowance})
            .uses_image) {
      allowance -= bytes;
      continue;
    }
    STARBIT_ASSIGN_OR_RETURN(const uint64_t key_bytes,
                             snapshot.RowBytes(dimension, dimension.schema.primary_key));
    STARBIT_ASSIGN_OR_RETURN(const uint64_t value_bytes, snapshot.RowBytes(dimension, columns));
    reader.search_row_bytes_ =
        std::max(reader.search_row_bytes_, kSearchBytesPerRow + 2 * key_bytes + 2 * value_bytes);
  }
  return reader;
}

Status PathReader::LookUp(Hop& hop, std::vector<Vector>& values,
                          std::vector<uint32_t>& unmatched) const {
  if (hop.keys == nullptr) {
    STARBIT_ASSIGN_OR_RETURN(hop.keys, GetDimensionKeys(*snapshot_, *hop.dimension, *work_));
  }
  for (size_t i = hop.attributes.size(); i < hop.columns.size(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(
        auto attribute,
        GetDimensionAttribute(*snapshot_, *hop.dimension, hop.keys, hop.columns[i], *work_));
    hop.attributes.push_back(std::move(attribute));
  }
  const auto rows = static_cast<uint32_t>(values[0].size());
  const Buffer memory(rows * sizeof(uint32_t));
  auto* slots = memory.as<uint32_t>();
  if (values.size() == 1 && values[0].is_dictionary() &&
      values[0].dictionary()->size() <= kQuickImageRows) {
    hop.keys->lookup->Find(values, slots);
  } else {
    STARBIT_RETURN_IF_ERROR(hop.keys->lookup->Find(values, slots, work_->cancellation));
  }
  values.clear();
  for (const auto& attribute : hop.attributes) values.push_back(attribute->Gather({slots, rows}));
  const uint32_t* codes = values[0].codes();
  for (uint32_t row = 0; row < rows; ++row) {
    if (codes[row] == GrowingDictionary::kNullCode && !hop.keys->HasRow(slots[row]))
      unmatched.push_back(row);
  }
  return OkStatus();
}

Status PathReader::Search(const Hop& hop, std::vector<Vector>& values,
                          std::vector<uint32_t>& unmatched) const {
  const Table& table = *hop.dimension;
  const std::vector<ColumnId>& key = table.schema.primary_key;
  const Cancellation& cancellation = work_->cancellation;
  for (size_t i = 0; i < key.size(); ++i) {
    const Type type = table.schema.column(key[i]).type;
    values[i] = ConvertKeys(values[i], type).Retyped(type);
  }
  std::vector<uint32_t>
      matches;  // For each row its slot, and in the end its place among the found.
  STARBIT_ASSIGN_OR_RETURN(const auto wanted, KeySet::Hashed(values, matches, cancellation));
  RowsByPart found(table.parts.size());
  STARBIT_RETURN_IF_ERROR(work_->ParallelFor(found.size(), [&](size_t i, size_t) -> Status {
    found[i].first = &table.parts[i];
    STARBIT_ASSIGN_OR_RETURN(found[i].second, FindRowsWithKeys(*snapshot_, table, table.parts[i],
                                                               key, *wanted, {}, cancellation));
    return OkStatus();
  }));
  std::erase_if(found, [](const auto& rows) { return rows.second.empty(); });

  const KeyLookup& lookup = wanted->lookup();
  std::vector<uint32_t> place_of_slot(size_t{lookup.missing()} + 1, kNoRow);
  uint32_t place = 0;
  for (const auto& [part, rows] : found) {
    for (size_t first = 0; first < rows.size(); first += kChunkRows) {
      const RowSpan some = RowSpan(rows).subspan(first, std::min(kChunkRows, rows.size() - first));
      STARBIT_ASSIGN_OR_RETURN(
          const auto keys,
          ReadColumns(*snapshot_, table, {{part, {some.begin(), some.end()}}}, key, cancellation));
      std::vector<uint32_t> slots(some.size());
      STARBIT_RETURN_IF_ERROR(lookup.Find(keys, slots.data(), cancellation));
      for (const uint32_t slot : slots) place_of_slot[slot] = place++;
    }
  }
  for (uint32_t row = 0; row < matches.size(); ++row) {
    matches[row] = place_of_slot[matches[row]];
    if (matches[row] == kNoRow) unmatched.push_back(row);
  }
  STARBIT_ASSIGN_OR_RETURN(values,
                           ReadColumns(*snapshot_, table, found, hop.columns, cancellation));
  for (Vector& column : values) column = column.TakeOrNull(matches);
  return OkStatus();
}

StatusOr<ReachedAttribute> PathReader::Follow(std::vector<Vector> foreign_key) {
  std::vector<Vector> values = std::move(foreign_key);
  std::vector<uint32_t> unmatched;
  // A row that misses at one hop has a NULL key for the next, and so misses at the last.
  for (Hop& hop : hops_) {
    unmatched.clear();
    STARBIT_RETURN_IF_ERROR(hop.uses_image ? LookUp(hop, values, unmatched)
                                           : Search(hop, values, unmatched));
  }
  return ReachedAttribute{std::move(values[0]), std::move(unmatched)};
}

}  // namespace starbit

#include "joinindex/cell_feeder.h"

#include <algorithm>
#include <array>

#include "joinindex/stale_rows.h"

namespace starbit {
namespace {

constexpr const char* kPurpose = "the cells of an aggregate index";
constexpr size_t kGranulesPerBatch = 8;

}  // namespace

CellFeeder::CellFeeder(const Snapshot& snapshot, const Table& table, const Part& part,
                       const AggregateIndex& index, const CellLayout& layout,
                       const WorkContext& work)
    : snapshot_(&snapshot),
      table_(&table),
      part_(&part),
      layout_(&layout),
      work_(&work),
      cells_(table, index, layout, work.memory),
      memory_(work.memory, kPurpose),
      memory_of_cells_(work.memory, kPurpose) {}

StatusOr<CellFeeder> CellFeeder::Open(const Snapshot& snapshot, const Table& table,
                                      const Part& part, const AggregateIndex& index,
                                      const CellLayout& layout, const WorkContext& work) {
  CellFeeder feeder(snapshot, table, part, index, layout, work);
  for (const Index* attribute : layout.attributes) {
    STARBIT_ASSIGN_OR_RETURN(auto reader, IndexReader::Open(snapshot, part, attribute->schema.id));
    STARBIT_ASSIGN_OR_RETURN(EntryReader entries, EntryReader::Open(std::move(reader)));
    feeder.memory_.ResizeUpTo(feeder.memory_.bytes() + entries.bytes());
    feeder.attributes_.push_back({std::move(entries)});
  }
  return feeder;
}

size_t CellFeeder::BatchSize(RowSpan rows) const {
  rows = rows.first(std::min(rows.size(), kGranulesPerBatch * part_->granule_rows));
  return std::ranges::lower_bound(rows, (rows[0] / kMorselRows + 1) * kMorselRows) - rows.begin();
}

Status CellFeeder::FindMovedRows(const Index& index, Attribute& attribute) {
  STARBIT_ASSIGN_OR_RETURN(const auto stale,
                           StaleRows::Get(*snapshot_, *table_, *part_, index, *work_));
  if (stale == nullptr || stale->rows.size() == 0) return OkStatus();
  memory_.ResizeUpTo(memory_.bytes() + stale->rows.size() * 4 * sizeof(uint32_t));
  STARBIT_ASSIGN_OR_RETURN(const Vector read, attribute.stored.index().ReadValues());
  const Vector stored = read.Flatten();
  const Postings& current = stale->current;
  const auto entry_of = [&](uint32_t own) -> uint32_t {
    if (own >= current.values.size()) return stored.size() + own - current.values.size();
    Value value = current.values.Get(own);
    const size_t entry = CountBefore(stored, stored.size(), {value, false});
    if (entry < stored.size() && CompareValues(stored.Get(entry), value) == 0) return entry;
    attribute.new_values.push_back(std::move(value));
    return stored.size() + Postings::kSpecialEntries + attribute.new_values.size() - 1;
  };
  std::vector<std::pair<uint32_t, uint32_t>> pairs;
  for (uint32_t own = 0; own < current.entries(); ++own) {
    const uint32_t entry = entry_of(own);
    for (const uint32_t row : current.RowsOf(own, own + 1)) pairs.emplace_back(row, entry);
  }
  std::ranges::sort(pairs);

  // A key may have been changed and changed back.
  std::vector<uint32_t> rows;
  for (const auto& [row, entry] : pairs) rows.push_back(row);
  for (size_t done = 0; done < rows.size();) {
    STARBIT_RETURN_IF_ERROR(work_->cancellation.Check());
    const RowSpan rest = RowSpan(rows).subspan(done);
    STARBIT_ASSIGN_OR_RETURN(const Vector before,
                             attribute.stored.Read(rest.first(BatchSize(rest))));
    for (size_t i = 0; i < before.size(); ++i, ++done) {
      if (before.data<int64_t>()[i] != pairs[done].second) attribute.moved.push_back(pairs[done]);
    }
  }
  return OkStatus();
}

StatusOr<std::vector<uint32_t>> CellFeeder::FindMovedRows() {
  std::vector<uint32_t> rows;
  for (size_t i = 0; i < attributes_.size(); ++i) {
    STARBIT_RETURN_IF_ERROR(FindMovedRows(*layout_->attributes[i], attributes_[i]));
    for (const auto& [row, entry] : attributes_[i].moved) rows.push_back(row);
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

StatusOr<Chunk> CellFeeder::Read(RowSpan rows, Feed feed) {
  Chunk chunk{.rows = rows.size()};
  for (const ColumnId column : cells_.columns()) {
    STARBIT_ASSIGN_OR_RETURN(
        chunk.columns.emplace_back(),
        snapshot_->ReadRows(*table_, *part_, column, rows, work_->cancellation));
  }
  for (Attribute& attribute : attributes_) {
    STARBIT_ASSIGN_OR_RETURN(Vector entries, attribute.stored.Read(rows));
    for (auto moved = std::ranges::lower_bound(attribute.moved, std::pair(rows.front(), 0U));
         feed == Feed::kAddAsNow && moved != attribute.moved.end() && moved->first <= rows.back();
         ++moved) {
      const auto row = std::ranges::lower_bound(rows, moved->first);
      if (*row == moved->first) entries.mutable_data<int64_t>()[row - rows.begin()] = moved->second;
    }
    chunk.columns.push_back(std::move(entries));
  }
  return chunk;
}

StatusOr<std::optional<NoCells>> CellFeeder::Run(RowSpan rows, Feed feed, size_t most_cells) {
  while (!rows.empty()) {
    const size_t count = BatchSize(rows);
    STARBIT_ASSIGN_OR_RETURN(const Chunk chunk, Read(rows.first(count), feed));
    const Status status = feed == Feed::kRemoveAsStored ? cells_.Remove(chunk) : cells_.Add(chunk);
    STARBIT_RETURN_IF_ERROR(work_->cancellation.Check());
    if (cells_.size() > most_cells) return NoCells::kTooMany;
    // Finishing makes a copy.
    if (absl::IsResourceExhausted(status) || !memory_of_cells_.Resize(2 * cells_.bytes()).ok())
      return NoCells::kTooLittleMemory;
    if (!status.ok()) return NoCells::kFailingRow;
    rows = rows.subspan(count);
  }
  return std::nullopt;
}

StatusOr<Vector> CellFeeder::ValuesOf(size_t attribute) const {
  STARBIT_ASSIGN_OR_RETURN(const Vector stored, attributes_[attribute].stored.index().ReadValues());
  const Type type = stored.type();
  return Concatenate(
      type, std::array{stored, Vector::Repeat(Value::Null(type), Postings::kSpecialEntries),
                       Vector::Of(type, attributes_[attribute].new_values)});
}

}  // namespace starbit

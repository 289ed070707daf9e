#include "index/key_search.h"

#include <algorithm>

#include "index/choose_index.h"
#include "index/costs.h"
#include "index/key_hashes.h"
#include "index/row_selector.h"

namespace starbit {
namespace {

StatusOr<std::vector<uint32_t>> ListSelected(const RowSelector& selector) {
  std::vector<uint32_t> found;
  RowSelector::Scratch scratch;
  STARBIT_RETURN_IF_ERROR(
      selector.Select(selector.first_morsel(), selector.end_morsel(), scratch, [&](RowSpan rows) {
        found.insert(found.end(), rows.begin(), rows.end());
        return OkStatus();
      }));
  return found;
}

// Parts that share their KeyHashes.
struct PartGroup {
  size_t first;
  std::vector<const Part*> parts;
  bool is_whole = false;  // New parts will not join it.
};

// Large parts stand alone. A run of small ones ends where a part's random id says so, and so most
// groups stay as they are when parts come and go.
std::vector<PartGroup> GroupParts(const Table& table, size_t count) {
  constexpr uint64_t kUsualParts = 64;
  constexpr size_t kMostParts = kMaxPartRows / kMorselRows;
  std::vector<PartGroup> groups;
  auto part = table.parts.begin();
  for (size_t position = 0; position < count; ++position, ++part) {
    const bool is_large = part->rows >= kMorselRows;
    if (is_large && !groups.empty()) groups.back().is_whole = true;
    if (groups.empty() || groups.back().is_whole) groups.push_back({position});
    PartGroup& group = groups.back();
    group.parts.push_back(&*part);
    group.is_whole =
        is_large || part->file.name.id % kUsualParts == 0 || group.parts.size() == kMostParts;
  }
  return groups;
}

StatusOr<std::shared_ptr<const KeyHashes>> HashesOf(const Snapshot& snapshot, const Table& table,
                                                    const PartGroup& group,
                                                    const UniqueKeySearch& search,
                                                    const WorkContext& work) {
  if (!search.may_hash || !group.is_whole) return nullptr;
  double share = 1;
  if (group.parts.size() == 1) {
    STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr column,
                             snapshot.OpenColumn(table, *group.parts[0], search.columns[0]));
    const auto all = static_cast<uint32_t>(column->directory().granules.size());
    const GranuleRange kept = ColumnFilter(column, search.keys.bounds()).Search({0, all});
    share = kept.empty() ? 0 : static_cast<double>(kept.end - kept.begin) / all;
  }
  return KeyHashes::For(snapshot, table, {group.parts, search.columns, search.keys.keys(), share},
                        work);
}

// Those of `rows` that are live and hold one of the keys.
StatusOr<std::vector<uint32_t>> KeepMatches(const Snapshot& snapshot, const Table& table,
                                            const Part& part, const UniqueKeySearch& search,
                                            RowSpan rows) {
  RowSelector selector(part);
  STARBIT_ASSIGN_OR_RETURN(auto readers, snapshot.OpenColumns(table, part, search.columns));
  STARBIT_ASSIGN_OR_RETURN(selector.deletions, snapshot.OpenDeletions(part));
  selector.batch_rows = ChunkRowsOf(readers);
  selector.row_sets.emplace_back(rows, part.rows);
  selector.tests.push_back(MakeKeyTest(std::move(readers), search.keys));
  return ListSelected(selector);
}

}  // namespace

StatusOr<std::vector<uint32_t>> FindRowsWithKeys(const Snapshot& snapshot, const Table& table,
                                                 const Part& part,
                                                 std::span<const ColumnId> columns,
                                                 const KeySet& keys, SearchedRows searched,
                                                 const Cancellation& cancellation) {
  STARBIT_ASSIGN_OR_RETURN(auto readers, snapshot.OpenColumns(table, part, columns));
  auto [filter, exact] = keys.FilterOn(readers[0]);
  RowSelector selector(part);
  selector.batch_rows = ChunkRowsOf(readers);
  selector.granules.end = std::min(selector.granules.end, searched.end >> selector.granule_shift);
  if (selector.granules.empty()) return std::vector<uint32_t>();
  selector.granules = filter.Search(selector.granules);
  if (selector.granules.empty()) return std::vector<uint32_t>();
  filter.Classify(selector.granules, true);
  selector.SkipRuledOut(filter);

  const Index* index = FindBitmapIndex(table, columns[0]);
  if (index != nullptr && !readers[0]->directory().sorted) {
    STARBIT_ASSIGN_OR_RETURN(auto reader, IndexReader::Open(snapshot, part, index->schema.id));
    if (cost::OfKeyLookup(keys.size(), reader->value_count(), part.rows) <
        part.rows * filter.DenseNanosPerRow()) {
      STARBIT_ASSIGN_OR_RETURN(IndexMatch match, reader->Find(keys.FirstColumnValues()));
      STARBIT_RETURN_IF_ERROR(
          selector.row_sets.emplace_back(std::move(reader), std::move(match), part.rows).Load());
      exact = columns.size() == 1;
    }
  }
  if (selector.row_sets.empty() && filter.tests_rows())
    selector.filters.push_back(std::move(filter));
  if (searched.among) {
    STARBIT_RETURN_IF_ERROR(selector.row_sets.emplace_back(*std::move(searched.among)).Load());
  }
  if (!exact) selector.tests.push_back(MakeKeyTest(std::move(readers), keys));
  if (!searched.includes_deleted) {
    STARBIT_ASSIGN_OR_RETURN(selector.deletions, snapshot.OpenDeletions(part));
  }

  selector.tests.insert(selector.tests.begin(), [&](uint32_t*, size_t count) -> StatusOr<size_t> {
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    return count;
  });
  return ListSelected(selector);
}

Status FindUniqueKeys(const Snapshot& snapshot, const Table& table, const UniqueKeySearch& search,
                      const WorkContext& work, absl::FunctionRef<Status(size_t, RowSpan)> visit) {
  const std::vector<PartGroup> groups = GroupParts(table, search.parts);
  return work.ParallelFor(groups.size(), [&](size_t task, size_t /*worker*/) -> Status {
    const PartGroup& group = groups[task];
    STARBIT_ASSIGN_OR_RETURN(const auto hashes, HashesOf(snapshot, table, group, search, work));
    std::vector<uint32_t> candidates;
    if (hashes != nullptr) candidates = hashes->Candidates(search.keys.keys());
    std::span rest = candidates;
    uint32_t first_row = 0;
    for (size_t i = 0; i < group.parts.size() && (hashes == nullptr || !rest.empty()); ++i) {
      const Part& part = *group.parts[i];
      const std::span own(rest.begin(), std::ranges::lower_bound(rest, first_row + part.rows));
      rest = rest.subspan(own.size());
      for (uint32_t& row : own) row -= first_row;
      first_row += part.rows;
      if (hashes != nullptr && own.empty()) continue;
      STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> rows,
                               hashes != nullptr
                                   ? KeepMatches(snapshot, table, part, search, own)
                                   : FindRowsWithKeys(snapshot, table, part, search.columns,
                                                      search.keys, {}, work.cancellation));
      if (!rows.empty()) STARBIT_RETURN_IF_ERROR(visit(group.first + i, rows));
    }
    return OkStatus();
  });
}

}  // namespace starbit

#include "index/key_search.h"

#include "index/choose_index.h"
#include "index/costs.h"
#include "index/row_selector.h"

namespace starbit {

StatusOr<std::vector<uint32_t>> FindRowsWithKeys(const Snapshot& snapshot, const Table& table,
                                                 const Part& part,
                                                 std::span<const ColumnId> columns,
                                                 const KeySet& keys, SearchedRows searched,
                                                 const Cancellation& cancellation) {
  std::vector<uint32_t> found;
  STARBIT_ASSIGN_OR_RETURN(auto readers, snapshot.OpenColumns(table, part, columns));
  auto [filter, exact] = keys.FilterOn(readers[0]);
  RowSelector selector(part);
  selector.batch_rows = ChunkRowsOf(readers);
  selector.granules.end = std::min(selector.granules.end, searched.end >> selector.granule_shift);
  if (selector.granules.empty()) return found;
  selector.granules = filter.Search(selector.granules);
  if (selector.granules.empty()) return found;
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
  RowSelector::Scratch scratch;
  STARBIT_RETURN_IF_ERROR(
      selector.Select(selector.first_morsel(), selector.end_morsel(), scratch, [&](RowSpan rows) {
        found.insert(found.end(), rows.begin(), rows.end());
        return OkStatus();
      }));
  return found;
}

}  // namespace starbit

#include "joinindex/index_health.h"

#include "index/row_selector.h"
#include "joinindex/stale_rows.h"

namespace starbit {
namespace {

// The live rows that have a dimension row.
StatusOr<uint64_t> CountMatched(const Snapshot& snapshot, const Table& table, const Part& part,
                                const Index& index, const WorkContext& work) {
  RowSelector selector(part);
  STARBIT_ASSIGN_OR_RETURN(RowSet rows,
                           LookUp(snapshot, table, part, index, ValueSet::Everything(), work));
  STARBIT_RETURN_IF_ERROR(selector.row_sets.emplace_back(std::move(rows)).Load());
  STARBIT_ASSIGN_OR_RETURN(selector.deletions, snapshot.OpenDeletions(part));
  RowSelector::Scratch scratch;
  return selector.Count(selector.first_morsel(), selector.end_morsel(), scratch);
}

StatusOr<uint64_t> CountStale(const Snapshot& snapshot, const Table& table, const Part& part,
                              const Index& index, const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(const auto stale, StaleRows::Get(snapshot, table, part, index, work));
  if (stale == nullptr) return 0;
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> deleted, snapshot.DeletedRows(part));
  const RowSpan rows = stale->current.RowsOf(0, stale->current.entries());
  return std::count_if(rows.begin(), rows.end(), [&](uint32_t row) {
    return !std::binary_search(deleted.begin(), deleted.end(), row);
  });
}

}  // namespace

StatusOr<IndexHealth> MeasureIndex(const Snapshot& snapshot, const Table& table, const Index& index,
                                   const WorkContext& work) {
  const IndexId id = index.schema.id;
  IndexHealth health;
  for (const LogEntry& entry : index.log) health.logged_keys += entry.keys;
  for (const Part& part : table.parts) {
    STARBIT_ASSIGN_OR_RETURN(const Section section, snapshot.OpenSection(part.index(id).file, id));
    health.bytes += section.bytes();
    if (!index.schema.is_join_index()) continue;
    STARBIT_ASSIGN_OR_RETURN(const uint64_t matched,
                             CountMatched(snapshot, table, part, index, work));
    STARBIT_ASSIGN_OR_RETURN(const uint64_t stale, CountStale(snapshot, table, part, index, work));
    health.orphan_rows += part.live_rows() - matched;
    health.stale_rows += stale;
  }
  return health;
}

}  // namespace starbit

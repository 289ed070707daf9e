#include "joinindex/stale_rows.h"

#include "index/key_search.h"
#include "joinindex/change_log.h"
#include "joinindex/dimension_image.h"

namespace starbit {
namespace {

// The parts of a table mostly have the same entries pending, and share one of these.
struct LoggedKeys {
  size_t bytes() const { return keys->bytes(); }

  std::unique_ptr<const KeySet> keys;
};

ObjectCache::Key CacheKey(const Part& part, const Index& index) {
  return {part.index(index.schema.id).file.name.id, index.schema.id, index.log.back().file.name.id};
}

StatusOr<StaleRows> FindStaleRows(const Snapshot& snapshot, const Table& table, const Part& part,
                                  const Index& index) {
  const std::span<const LogEntry> pending = PendingEntries(index, part);
  const auto read_log = [&]() -> StatusOr<LoggedKeys> {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Vector> keys, ReadLog(snapshot, index, pending));
    return LoggedKeys{std::make_unique<KeySet>(keys)};
  };
  STARBIT_ASSIGN_OR_RETURN(
      const auto logged,
      snapshot.directory().objects.Get<LoggedKeys>(
          {pending.front().file.name.id, pending.back().file.name.id, index.schema.id}, read_log));
  const std::span<const ColumnId> columns = index.schema.OwnColumns();
  STARBIT_ASSIGN_OR_RETURN(
      const std::vector<uint32_t> rows,
      FindRowsWithKeys(snapshot, table, part, columns, *logged->keys, DeletedRows::kInclude));

  std::vector<Vector> keys;
  for (const ColumnId column : columns) {
    STARBIT_ASSIGN_OR_RETURN(keys.emplace_back(), snapshot.ReadRows(table, part, column, rows));
  }
  STARBIT_ASSIGN_OR_RETURN(const ReachedAttribute reached,
                           FollowPath(snapshot, index.schema, std::move(keys)));
  StaleRows stale{RowBuckets(rows, part.rows), Postings::Build(reached.values, reached.unmatched)};
  for (uint32_t& row : std::span(stale.current.rows.as<uint32_t>(), rows.size())) row = rows[row];
  return stale;
}

}  // namespace

StatusOr<std::shared_ptr<const StaleRows>> StaleRows::Get(const Snapshot& snapshot,
                                                          const Table& table, const Part& part,
                                                          const Index& index) {
  if (PendingEntries(index, part).empty()) return std::shared_ptr<const StaleRows>();
  return snapshot.directory().objects.Get<StaleRows>(
      CacheKey(part, index), [&] { return FindStaleRows(snapshot, table, part, index); });
}

std::shared_ptr<const StaleRows> StaleRows::FindCached(const Snapshot& snapshot, const Part& part,
                                                       const Index& index) {
  if (PendingEntries(index, part).empty()) return nullptr;
  return snapshot.directory().objects.Find<StaleRows>(CacheKey(part, index));
}

StatusOr<RowSet> LookUp(const Snapshot& snapshot, const Table& table, const Part& part,
                        const Index& index, const ValueSet& values) {
  STARBIT_ASSIGN_OR_RETURN(auto reader, IndexReader::Open(snapshot, part, index.schema.id));
  STARBIT_ASSIGN_OR_RETURN(IndexMatch match, reader->Find(values));
  RowSet rows(std::move(reader), std::move(match), part.rows);
  STARBIT_ASSIGN_OR_RETURN(const auto stale, StaleRows::Get(snapshot, table, part, index));
  if (stale == nullptr || stale->rows.size() == 0) return rows;

  const Vector& current = stale->current.values;
  const auto count_before = [&](const Cut& cut) {
    return CountBefore(current, current.size(), cut);
  };
  std::vector<uint32_t> matching;
  for (const EntryRange& range : FindEntries(values, current.size(), count_before)) {
    const RowSpan found = stale->current.RowsOf(range.begin, range.end);
    matching.insert(matching.end(), found.begin(), found.end());
  }
  rows.Correct({stale, &stale->rows}, RowBuckets(matching, part.rows));
  return rows;
}

}  // namespace starbit

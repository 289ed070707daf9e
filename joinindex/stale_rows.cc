#include "joinindex/stale_rows.h"

#include "index/key_search.h"
#include "joinindex/change_log.h"
#include "joinindex/dimension_image.h"
#include "storage/block.h"

namespace starbit {
namespace {

// The parts of a table mostly have the same entries pending, and share one of these.
struct LoggedKeys {
  size_t bytes() const { return keys->bytes(); }

  std::unique_ptr<const KeySet> keys;
};

// The rows of a part that hold some logged keys, with the key of each.
struct LoggedRows {
  size_t bytes() const { return 4 * rows.size() + keys.bytes(); }

  std::vector<uint32_t> rows;
  Chunk keys;
};

using IndexList = std::vector<const Index*>;

ObjectCache::Key CacheKey(const Part& part, const Index& index) {
  return {part.index(index.schema.id).file.name.id, index.schema.id, index.log.back().file.name.id};
}

// Identifies all that these indexes have pending for the part.
uint64_t FingerprintPending(const IndexList& indexes, const Part& part) {
  ByteWriter ids;
  for (const Index* index : indexes) {
    const std::span<const LogEntry> pending = PendingEntries(*index, part);
    ids.Fixed(index->schema.id);
    ids.Fixed(pending.front().file.name.id);
    ids.Fixed(pending.back().file.name.id);
  }
  return Checksum(ids.bytes());
}

StatusOr<std::shared_ptr<const LoggedKeys>> GetLoggedKeys(const Snapshot& snapshot,
                                                          const IndexList& indexes,
                                                          const Part& part) {
  return snapshot.directory().objects.Get<LoggedKeys>(
      {FingerprintPending(indexes, part)}, [&]() -> StatusOr<LoggedKeys> {
        std::vector<Vector> all;
        for (const Index* index : indexes) {
          STARBIT_ASSIGN_OR_RETURN(std::vector<Vector> keys,
                                   ReadLog(snapshot, *index, PendingEntries(*index, part)));
          for (size_t i = 0; i < all.size(); ++i) {
            keys[i] = Concatenate(keys[i].type(), std::array{all[i], keys[i]});
          }
          all = std::move(keys);
        }
        return LoggedKeys{std::make_unique<KeySet>(all)};
      });
}

StatusOr<LoggedRows> SearchPart(const Snapshot& snapshot, const Table& table, const Part& part,
                                const IndexList& indexes) {
  STARBIT_ASSIGN_OR_RETURN(const auto logged, GetLoggedKeys(snapshot, indexes, part));
  const std::span<const ColumnId> columns = indexes[0]->schema.OwnColumns();
  LoggedRows found;
  STARBIT_ASSIGN_OR_RETURN(found.rows, FindRowsWithKeys(snapshot, table, part, columns,
                                                        *logged->keys, DeletedRows::kInclude));
  found.keys.rows = found.rows.size();
  for (const ColumnId column : columns) {
    STARBIT_ASSIGN_OR_RETURN(found.keys.columns.emplace_back(),
                             snapshot.ReadRows(table, part, column, found.rows));
  }
  return found;
}

// A write to a dimension mostly touches several of its indexes, and one search serves them all.
StatusOr<LoggedRows> FindLoggedRows(const Snapshot& snapshot, const Table& table, const Part& part,
                                    const Index& index) {
  IndexList siblings;
  for (const Index& other : table.indexes) {
    if (!PendingEntries(other, part).empty() && other.schema.path[0] == index.schema.path[0]) {
      siblings.push_back(&other);
    }
  }
  if (siblings.size() == 1) return SearchPart(snapshot, table, part, siblings);
  STARBIT_ASSIGN_OR_RETURN(const auto all,
                           snapshot.directory().objects.Get<LoggedRows>(
                               {part.file.name.id, FingerprintPending(siblings, part)},
                               [&] { return SearchPart(snapshot, table, part, siblings); }));

  STARBIT_ASSIGN_OR_RETURN(const auto own, GetLoggedKeys(snapshot, {&index}, part));
  std::vector<uint8_t> is_own(all->rows.size());
  if (!is_own.empty()) own->keys->Test(all->keys.columns, is_own.data());
  LoggedRows found;
  std::vector<uint32_t> positions;
  for (uint32_t i = 0; i < is_own.size(); ++i) {
    if (is_own[i] == 0) continue;
    positions.push_back(i);
    found.rows.push_back(all->rows[i]);
  }
  found.keys = all->keys.Take(positions);
  return found;
}

StatusOr<StaleRows> FindStaleRows(const Snapshot& snapshot, const Table& table, const Part& part,
                                  const Index& index) {
  STARBIT_ASSIGN_OR_RETURN(LoggedRows logged, FindLoggedRows(snapshot, table, part, index));
  const std::vector<uint32_t>& rows = logged.rows;
  STARBIT_ASSIGN_OR_RETURN(const ReachedAttribute reached,
                           FollowPath(snapshot, index.schema, std::move(logged.keys.columns)));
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

#include "joinindex/stale_rows.h"

#include "compute/vectors/vector_builder.h"
#include "index/key_search.h"
#include "joinindex/change_log.h"
#include "joinindex/image_size.h"
#include "joinindex/path_reader.h"
#include "storage/block.h"

namespace starbit {
namespace {

// While they are found, and for the keys to be searched for.
constexpr uint64_t kBytesPerStaleRow = 32;
constexpr uint64_t kBytesPerLoggedKey = 128;

// The parts of a table mostly have the same entries pending, and share one of these.
struct LoggedKeys {
  size_t bytes() const { return keys->bytes(); }

  std::unique_ptr<const KeySet> keys;
  bool only_additions;
};

// The rows of a part that hold some logged keys, with the key of each.
struct LoggedRows {
  size_t bytes() const { return 4 * rows.size() + keys.bytes(); }

  std::vector<uint32_t> rows;
  Chunk keys;
};

using IndexList = std::vector<const Index*>;

ObjectCache::Key CacheKey(const Part& part, const Index& index) {
  return {part.index(index.schema.id).file.name.id, index.schema.id};
}

uint64_t CacheVersion(const Index& index) { return index.log.back().file.name.id; }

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
                                                          const Part& part,
                                                          const WorkContext& work) {
  const IndexId first = indexes[0]->schema.id;
  return snapshot.directory().objects.Get<LoggedKeys>(
      {first, indexes.size(), part.index(first).built}, FingerprintPending(indexes, part),
      [&]() -> StatusOr<LoggedKeys> {
        LoggedChanges all;
        for (const Index* index : indexes) {
          STARBIT_ASSIGN_OR_RETURN(LoggedChanges own,
                                   ReadLog(snapshot, *index, PendingEntries(*index, part)));
          for (size_t i = 0; i < all.keys.size(); ++i) {
            own.keys[i] = Concatenate(own.keys[i].type(), std::array{all.keys[i], own.keys[i]});
          }
          all = {std::move(own.keys), all.only_additions && own.only_additions};
        }
        std::vector<uint32_t> slots;
        STARBIT_ASSIGN_OR_RETURN(auto keys, KeySet::Hashed(all.keys, slots, work.cancellation));
        return LoggedKeys{std::move(keys), all.only_additions};
      });
}

StatusOr<LoggedRows> SearchPart(const Snapshot& snapshot, const Table& table, const Part& part,
                                const Index& index, const KeySet& keys, std::optional<RowSet> among,
                                const WorkContext& work) {
  const std::span<const ColumnId> columns = index.schema.OwnColumns();
  LoggedRows found;
  STARBIT_ASSIGN_OR_RETURN(
      found.rows,
      FindRowsWithKeys(snapshot, table, part, columns, keys,
                       {.includes_deleted = true, .among = std::move(among)}, work.cancellation));
  found.keys.rows = found.rows.size();
  for (const ColumnId column : columns) {
    STARBIT_ASSIGN_OR_RETURN(found.keys.columns.emplace_back(),
                             snapshot.ReadRows(table, part, column, found.rows, work.cancellation));
  }
  return found;
}

// A key that has only appeared can be held only by the rows that the index has without a match.
StatusOr<LoggedRows> SearchOrphans(const Snapshot& snapshot, const Table& table, const Part& part,
                                   const Index& index, const KeySet& keys,
                                   const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(auto reader, IndexReader::Open(snapshot, part, index.schema.id));
  STARBIT_ASSIGN_OR_RETURN(IndexMatch orphans, reader->FindUnmatched());
  if (orphans.rows == 0) return LoggedRows();
  return SearchPart(snapshot, table, part, index, keys,
                    RowSet(std::move(reader), std::move(orphans), part.rows), work);
}

// A write to a dimension mostly touches several of its indexes, and one search serves them all.
StatusOr<LoggedRows> FindLoggedRows(const Snapshot& snapshot, const Table& table, const Part& part,
                                    const Index& index, const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(const auto own, GetLoggedKeys(snapshot, {&index}, part, work));
  if (own->only_additions) return SearchOrphans(snapshot, table, part, index, *own->keys, work);
  IndexList siblings;
  for (const Index& other : table.indexes) {
    if (!PendingEntries(other, part).empty() && other.schema.path[0] == index.schema.path[0] &&
        (&other == &index || StaleRowsFit(snapshot.manifest().table(index.schema.path[0].dimension),
                                          table, other, work.memory.limit_bytes()))) {
      siblings.push_back(&other);
    }
  }
  if (siblings.size() == 1) return SearchPart(snapshot, table, part, index, *own->keys, {}, work);
  STARBIT_ASSIGN_OR_RETURN(
      const auto all, snapshot.directory().objects.Get<LoggedRows>(
                          {part.file.name.id, siblings[0]->schema.id},
                          FingerprintPending(siblings, part), [&]() -> StatusOr<LoggedRows> {
                            STARBIT_ASSIGN_OR_RETURN(const auto logged,
                                                     GetLoggedKeys(snapshot, siblings, part, work));
                            return SearchPart(snapshot, table, part, index, *logged->keys, {},
                                              work);
                          }));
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
                                  const Index& index, const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(LoggedRows logged, FindLoggedRows(snapshot, table, part, index, work));
  const std::vector<uint32_t>& rows = logged.rows;
  const Table& last = snapshot.manifest().table(index.schema.path.back().dimension);
  ReachedAttribute reached{Vector(last.schema.column(index.schema.column).type, 0)};
  MemoryReservation memory(work.memory, "the stale rows of a join index");
  if (!rows.empty()) {
    STARBIT_ASSIGN_OR_RETURN(PathReader path,
                             PathReader::Plan(snapshot, index.schema, rows.size(), work));
    memory.ResizeUpTo(rows.size() * (kBytesPerStaleRow + path.search_row_bytes()));
    STARBIT_ASSIGN_OR_RETURN(reached, path.Follow(std::move(logged.keys.columns)));
  }
  StaleRows stale{RowBuckets(rows, part.rows)};
  STARBIT_ASSIGN_OR_RETURN(stale.current, Postings::Build(reached.values, reached.unmatched, work));
  // Or the values would keep a whole dictionary alive.
  stale.current.values = CopyOf(stale.current.values);
  for (uint32_t& row : std::span(stale.current.rows.as<uint32_t>(), rows.size())) row = rows[row];
  return stale;
}

}  // namespace

StatusOr<std::shared_ptr<const StaleRows>> StaleRows::Get(const Snapshot& snapshot,
                                                          const Table& table, const Part& part,
                                                          const Index& index,
                                                          const WorkContext& work) {
  if (PendingEntries(index, part).empty()) return std::shared_ptr<const StaleRows>();
  return snapshot.directory().objects.Get<StaleRows>(
      CacheKey(part, index), CacheVersion(index),
      [&] { return FindStaleRows(snapshot, table, part, index, work); });
}

std::shared_ptr<const StaleRows> StaleRows::FindCached(const Snapshot& snapshot, const Part& part,
                                                       const Index& index) {
  if (PendingEntries(index, part).empty()) return nullptr;
  return snapshot.directory().objects.Find<StaleRows>(CacheKey(part, index), CacheVersion(index));
}

bool StaleRowsFit(const Table& dimension, const Table& table, const Index& index,
                  uint64_t memory_limit_bytes) {
  if (index.log.empty()) return true;
  const uint64_t all_keys = dimension.live_rows() + 1;
  uint64_t most_keys = 0;
  uint64_t rows = 0;
  for (const Part& part : table.parts) {
    uint64_t keys = 0;
    for (const LogEntry& entry : PendingEntries(index, part)) keys += entry.keys;
    most_keys = std::max(most_keys, keys);
    rows += part.rows * std::min(keys, all_keys) / all_keys;
  }
  return rows * kBytesPerStaleRow + most_keys * kBytesPerLoggedKey <=
         ImageAllowance(memory_limit_bytes);
}

StatusOr<RowSet> LookUp(const Snapshot& snapshot, const Table& table, const Part& part,
                        const Index& index, const ValueSet& values, const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(auto reader, IndexReader::Open(snapshot, part, index.schema.id));
  STARBIT_ASSIGN_OR_RETURN(IndexMatch match, reader->Find(values));
  RowSet rows(std::move(reader), std::move(match), part.rows);
  STARBIT_ASSIGN_OR_RETURN(const auto stale, StaleRows::Get(snapshot, table, part, index, work));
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

#include "joinindex/change_log.h"

#include <algorithm>
#include <memory>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "compute/hash/key_table.h"
#include "index/key_search.h"
#include "joinindex/build_indexes.h"
#include "joinindex/table_diff.h"

namespace starbit {
namespace {

// A log with more entries than this has its neighbours joined, so that readers open few files.
constexpr size_t kMaxSeparateEntries = 16;
constexpr uint64_t kMaxJoinedKeys = uint64_t{1} << 16;
// May follow an entry's keys. A reader that ignores it only searches more rows.
constexpr uint64_t kOnlyAdditions = 1;

std::vector<Type> KeyTypes(const Table& dimension) {
  std::vector<Type> types;
  for (const ColumnId column : dimension.schema.primary_key) {
    types.push_back(dimension.schema.column(column).type);
  }
  return types;
}

// A key is held as a vector or two, in a hash table, and in the log's block.
uint64_t HeldKeyBytes(uint64_t key_bytes) { return 96 + 4 * key_bytes; }

// Finds the keys that one statement has changed for each join index, as far as they fit in memory.
class ChangeFinder {
 public:
  ChangeFinder(const Snapshot& before, const Snapshot& after, TableId changed,
               const WorkContext& work)
      : before_(before),
        after_(after),
        changed_(after.manifest().table(changed)),
        work_(work),
        room_(work.memory.RoomForSlices()),
        memory_(work.memory, "the changes to a dimension") {}

  bool only_additions() const { return diff_->OnlyAddsRows(); }

  // Nullopt if they do not fit.
  StatusOr<std::optional<KeyTable>> ChangedKeys(const IndexSchema& index) {
    KeyTable all(KeyTypes(after_.manifest().table(index.path[0].dimension)));
    const uint64_t rows = TableDiff::CountRows(before_.manifest().table(changed_.id), changed_);
    wanted_bytes_ = 0;
    for (size_t hop = 0; hop < index.path.size(); ++hop) {
      if (index.path[hop].dimension != changed_.id) continue;
      STARBIT_ASSIGN_OR_RETURN(const bool fits, Admit(rows, changed_, index.ColumnsNeededAt(hop)));
      if (!fits) return std::nullopt;
      if (!diff_) {
        STARBIT_ASSIGN_OR_RETURN(
            diff_, TableDiff::Compute(before_, after_, changed_.id, work_.cancellation));
      }
      STARBIT_ASSIGN_OR_RETURN(std::optional<std::vector<Vector>> keys,
                               diff_->KeysWithChangesIn(index.ColumnsNeededAt(hop)));
      // A chain of rows that gives another answer than before has a first changed row. The links up
      // to it are unchanged, so it is enough to follow them backwards in the new state.
      for (size_t link = hop; link > 0 && keys && (*keys)[0].size() > 0; --link) {
        const Table& referrer = after_.manifest().table(index.path[link - 1].dimension);
        STARBIT_ASSIGN_OR_RETURN(keys,
                                 FindReferrers(referrer, index.path[link].foreign_key, *keys));
      }
      if (!keys) return std::nullopt;
      std::vector<uint32_t> ids((*keys)[0].size());
      if (ids.empty()) continue;
      if (all.size() == 0) STARBIT_RETURN_IF_ERROR(all.Reserve(ids.size(), work_.cancellation));
      STARBIT_RETURN_IF_ERROR(all.Insert(*keys, ids.data(), work_.cancellation));
    }
    return all;
  }

 private:
  // Charges for so many rows of a table's key and `columns`, unless they are too many.
  StatusOr<bool> Admit(uint64_t rows, const Table& table, std::span<const ColumnId> columns) {
    // The rows that went may have been longer than those that are there now.
    uint64_t row_bytes = 0;
    for (const Snapshot* snapshot : {&before_, &after_}) {
      const Table& state = snapshot->manifest().table(table.id);
      STARBIT_ASSIGN_OR_RETURN(const uint64_t key_bytes,
                               snapshot->RowBytes(state, state.schema.primary_key));
      STARBIT_ASSIGN_OR_RETURN(const uint64_t value_bytes, snapshot->RowBytes(state, columns));
      row_bytes = std::max(row_bytes, HeldKeyBytes(key_bytes) + value_bytes);
    }
    wanted_bytes_ += rows * row_bytes;
    if (wanted_bytes_ > room_) return false;
    memory_.ResizeUpTo(wanted_bytes_);
    return true;
  }

  // The keys of the rows of `table` whose `foreign_key` is one of `keys`.
  StatusOr<std::optional<std::vector<Vector>>> FindReferrers(const Table& table,
                                                             std::span<const ColumnId> foreign_key,
                                                             std::span<const Vector> keys) {
    std::vector<uint32_t> slots;
    STARBIT_ASSIGN_OR_RETURN(const auto wanted, KeySet::Hashed(keys, slots, work_.cancellation));
    RowsByPart found;
    for (const Part& part : table.parts) {
      STARBIT_ASSIGN_OR_RETURN(
          std::vector<uint32_t> rows,
          FindRowsWithKeys(after_, table, part, foreign_key, *wanted, {}, work_.cancellation));
      if (rows.empty()) continue;
      STARBIT_ASSIGN_OR_RETURN(const bool fits, Admit(rows.size(), table, {}));
      if (!fits) return std::nullopt;
      found.emplace_back(&part, std::move(rows));
    }
    return ReadColumns(after_, table, found, table.schema.primary_key, work_.cancellation);
  }

  const Snapshot& before_;
  const Snapshot& after_;
  const Table& changed_;
  const WorkContext& work_;
  const uint64_t room_;
  uint64_t wanted_bytes_ = 0;
  MemoryReservation memory_;
  std::optional<TableDiff> diff_;
};

// Collects the entries of one statement in one file, with a section per index.
class LogWriter {
 public:
  LogWriter(const Snapshot& snapshot, NewFiles& files) : snapshot_(snapshot), files_(files) {}

  Status Add(const Table& fact, Index& index, KeyTable keys, bool only_additions) {
    STARBIT_RETURN_IF_ERROR(AbsorbEarlierEntries(fact, index, keys, only_additions));
    if (writer_ == nullptr) {
      writer_ = files_.Create(FileKind::kLog);
    }
    SectionData section;
    for (const Vector& column : keys.Keys(0, keys.size())) section.root.WriteVector(column);
    if (only_additions) section.root.Varint(kOnlyAdditions);
    added_.push_back(
        &index.log.emplace_back(LogEntry{snapshot_.manifest().version, {}, keys.size()}));
    return writer_->Add(index.schema.id, std::move(section));
  }

  Status Finish() {
    if (writer_ == nullptr) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const FileRef file, writer_->Finish());
    for (LogEntry* entry : added_) entry->file = file;
    return OkStatus();
  }

 private:
  // Logging a key again at a later version is always safe. It is also free for the entries that no
  // part reflects yet.
  Status AbsorbEarlierEntries(const Table& fact, Index& index, KeyTable& keys,
                              bool& only_additions) const {
    size_t count = index.log.size();
    for (const Part& part : fact.parts) count = std::min(count, PendingEntries(index, part).size());
    uint64_t joined_keys = 0;
    for (size_t i = 0; i < count; ++i) {
      joined_keys += index.log[index.log.size() - 1 - i].keys;
      if (joined_keys > kMaxJoinedKeys) count = i;
    }
    if (count < kMaxSeparateEntries) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const LoggedChanges earlier,
                             ReadLog(snapshot_, index, std::span(index.log).last(count)));
    std::vector<uint32_t> ids(earlier.keys[0].size());
    keys.Insert(earlier.keys, ids.data());
    only_additions &= earlier.only_additions;
    index.log.resize(index.log.size() - count);
    return OkStatus();
  }

  const Snapshot& snapshot_;
  NewFiles& files_;
  std::unique_ptr<SectionFileWriter> writer_;
  std::vector<LogEntry*> added_;
};

// Returns the indexes, by fact, whose changed keys did not fit.
using IndexesByFact = absl::flat_hash_map<TableId, std::vector<Index>>;
// Whether the dimension was replaced by a table whose key or attribute has another type.
bool ReadsOtherColumns(const Manifest& before, const Manifest& now, TableId fact,
                       const IndexSchema& index, TableId dimension) {
  const IndexSchema& earlier = before.table(fact).index(index.id).schema;
  return earlier.path != index.path || earlier.column != index.column ||
         before.table(dimension).schema.primary_key != now.table(dimension).schema.primary_key;
}

StatusOr<IndexesByFact> WriteEntries(const Snapshot& before, const Snapshot& now, Manifest& after,
                                     TableId changed, NewFiles& files, const WorkContext& work) {
  ChangeFinder finder(before, now, changed, work);
  LogWriter writer(now, files);
  IndexesByFact unlogged;
  for (const Table& fact : now.manifest().tables) {
    for (size_t i = 0; i < fact.indexes.size(); ++i) {
      if (fact.parts.empty() || !fact.indexes[i].schema.PassesThrough(changed)) continue;
      Index& index = after.MutableTable(fact.id).indexes[i];
      std::optional<KeyTable> keys;
      if (!ReadsOtherColumns(before.manifest(), now.manifest(), fact.id, index.schema, changed)) {
        STARBIT_ASSIGN_OR_RETURN(keys, finder.ChangedKeys(index.schema));
      }
      if (!keys) {
        unlogged[fact.id].push_back({index.schema});
      } else if (keys->size() > 0) {
        STARBIT_RETURN_IF_ERROR(writer.Add(fact, index, *std::move(keys), finder.only_additions()));
      }
    }
  }
  STARBIT_RETURN_IF_ERROR(writer.Finish());
  return unlogged;
}

}  // namespace

Status LogChanges(const Snapshot& before, Manifest& after, TableId changed, NewFiles& files,
                  const WorkContext& work) {
  const Snapshot now = before.With(after);
  STARBIT_ASSIGN_OR_RETURN(const IndexesByFact unlogged,
                           WriteEntries(before, now, after, changed, files, work));
  for (const auto& [id, indexes] : unlogged) {
    Table& fact = after.MutableTable(id);
    STARBIT_RETURN_IF_ERROR(BuildIndexesOfAllParts(now, fact, indexes, files, work));
    TrimLogs(fact);
  }
  return OkStatus();
}

std::span<const LogEntry> PendingEntries(const Index& index, const Part& part) {
  if (index.log.empty()) return {};
  const Version built = part.index(index.schema.id).built;
  return {std::partition_point(index.log.begin(), index.log.end(),
                               [&](const LogEntry& entry) { return entry.version <= built; }),
          index.log.end()};
}

StatusOr<LoggedChanges> ReadLog(const Snapshot& snapshot, const Index& index,
                                std::span<const LogEntry> entries) {
  const std::vector<Type> types =
      KeyTypes(snapshot.manifest().table(index.schema.path[0].dimension));
  LoggedChanges changes;
  std::vector<std::vector<Vector>> pieces(types.size());
  for (const LogEntry& entry : entries) {
    STARBIT_ASSIGN_OR_RETURN(const Section section,
                             snapshot.OpenSection(entry.file, index.schema.id));
    STARBIT_ASSIGN_OR_RETURN(const BlockData root, section.ReadRoot());
    ByteReader in(root.bytes);
    for (size_t i = 0; i < types.size(); ++i) {
      const Vector& keys = pieces[i].emplace_back(in.ReadVector());
      in.Expect(keys.type() == types[i] && keys.size() == entry.keys);
    }
    changes.only_additions &= !in.rest().empty() && in.Varint() == kOnlyAdditions;
    if (!in.ok()) return section.Damaged("its keys are malformed");
  }
  for (size_t i = 0; i < types.size(); ++i)
    changes.keys.push_back(Concatenate(types[i], pieces[i]));
  return changes;
}

void TrimLogs(Table& table) {
  for (Index& index : table.indexes) {
    if (index.log.empty()) continue;
    size_t needed = 0;
    for (const Part& part : table.parts) {
      needed = std::max(needed, PendingEntries(index, part).size());
    }
    index.log.erase(index.log.begin(), index.log.end() - static_cast<ptrdiff_t>(needed));
  }
}

}  // namespace starbit

#include "joinindex/change_log.h"

#include <algorithm>
#include <memory>
#include <optional>

#include "compute/key_table.h"
#include "index/key_search.h"
#include "joinindex/table_diff.h"

namespace starbit {
namespace {

// A log with more entries than this has its neighbours joined, so that readers open few files.
constexpr size_t kMaxSeparateEntries = 16;

std::vector<Type> KeyTypes(const Table& dimension) {
  std::vector<Type> types;
  for (const ColumnId column : dimension.schema.primary_key) {
    types.push_back(dimension.schema.column(column).type);
  }
  return types;
}

// The keys of the rows of `table` whose `foreign_key` is one of `keys`.
StatusOr<std::vector<Vector>> FindReferrers(const Snapshot& snapshot, const Table& table,
                                            std::span<const ColumnId> foreign_key,
                                            std::span<const Vector> keys) {
  const KeySet wanted(keys);
  RowsByPart found;
  for (const Part& part : table.parts) {
    STARBIT_ASSIGN_OR_RETURN(
        std::vector<uint32_t> rows,
        FindRowsWithKeys(snapshot, table, part, foreign_key, wanted, DeletedRows::kSkip));
    if (!rows.empty()) found.emplace_back(&part, std::move(rows));
  }
  return ReadColumns(snapshot, table, found, table.schema.primary_key);
}

// A chain of rows that gives another answer than before has a first changed row. The links up to
// it are unchanged, so it is enough to follow them backwards in the new state.
StatusOr<std::vector<Vector>> WalkBack(const Snapshot& after, const IndexSchema& index, size_t hop,
                                       std::vector<Vector> keys) {
  for (; hop > 0 && keys[0].size() > 0; --hop) {
    const Table& referrer = after.manifest().table(index.path[hop - 1].dimension);
    STARBIT_ASSIGN_OR_RETURN(keys,
                             FindReferrers(after, referrer, index.path[hop].foreign_key, keys));
  }
  return keys;
}

// Collects the entries of one statement in one file, with a section per index.
class LogWriter {
 public:
  LogWriter(const Snapshot& snapshot, NewFiles& files) : snapshot_(snapshot), files_(files) {}

  Status Add(const Table& fact, Index& index, KeyTable keys) {
    STARBIT_RETURN_IF_ERROR(AbsorbEarlierEntries(fact, index, keys));
    if (writer_ == nullptr) {
      STARBIT_ASSIGN_OR_RETURN(writer_, files_.Create(FileKind::kLog));
    }
    SectionData section;
    for (const Vector& column : keys.Keys(0, keys.size())) section.root.WriteVector(column);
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
  Status AbsorbEarlierEntries(const Table& fact, Index& index, KeyTable& keys) const {
    size_t count = index.log.size();
    for (const Part& part : fact.parts) count = std::min(count, PendingEntries(index, part).size());
    if (count < kMaxSeparateEntries) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Vector> earlier,
                             ReadLog(snapshot_, index, std::span(index.log).last(count)));
    std::vector<uint32_t> ids(earlier[0].size());
    keys.Insert(earlier, ids.data());
    index.log.resize(index.log.size() - count);
    return OkStatus();
  }

  const Snapshot& snapshot_;
  NewFiles& files_;
  std::unique_ptr<SectionFileWriter> writer_;
  std::vector<LogEntry*> added_;
};

StatusOr<KeyTable> ChangedKeys(const Snapshot& after, const IndexSchema& index, TableId changed,
                               const TableDiff& diff) {
  KeyTable all(KeyTypes(after.manifest().table(index.path[0].dimension)));
  for (size_t hop = 0; hop < index.path.size(); ++hop) {
    if (index.path[hop].dimension != changed) continue;
    STARBIT_ASSIGN_OR_RETURN(std::vector<Vector> keys,
                             diff.KeysWithChangesIn(index.ColumnsNeededAt(hop)));
    STARBIT_ASSIGN_OR_RETURN(keys, WalkBack(after, index, hop, std::move(keys)));
    std::vector<uint32_t> ids(keys[0].size());
    if (!ids.empty()) all.Insert(keys, ids.data());
  }
  return all;
}

}  // namespace

Status LogChanges(const Snapshot& before, Manifest& after, TableId changed, NewFiles& files) {
  const Snapshot now = before.With(after);
  std::optional<TableDiff> diff;
  LogWriter writer(now, files);
  for (Table& fact : after.tables) {
    for (Index& index : fact.indexes) {
      if (fact.parts.empty() || !index.schema.PassesThrough(changed)) continue;
      if (!diff) {
        STARBIT_ASSIGN_OR_RETURN(diff, TableDiff::Compute(before, now, changed));
      }
      STARBIT_ASSIGN_OR_RETURN(KeyTable keys, ChangedKeys(now, index.schema, changed, *diff));
      if (keys.size() > 0) STARBIT_RETURN_IF_ERROR(writer.Add(fact, index, std::move(keys)));
    }
  }
  return writer.Finish();
}

std::span<const LogEntry> PendingEntries(const Index& index, const Part& part) {
  if (index.log.empty()) return {};
  const Version built = part.index(index.schema.id).built;
  return {std::partition_point(index.log.begin(), index.log.end(),
                               [&](const LogEntry& entry) { return entry.version <= built; }),
          index.log.end()};
}

StatusOr<std::vector<Vector>> ReadLog(const Snapshot& snapshot, const Index& index,
                                      std::span<const LogEntry> entries) {
  const std::vector<Type> types =
      KeyTypes(snapshot.manifest().table(index.schema.path[0].dimension));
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
    if (!in.ok()) return section.Damaged("its keys are malformed");
  }
  std::vector<Vector> keys;
  for (size_t i = 0; i < types.size(); ++i) keys.push_back(Concatenate(types[i], pieces[i]));
  return keys;
}

void TrimLogs(Table& table) {
  for (Index& index : table.indexes) {
    size_t needed = 0;
    for (const Part& part : table.parts) {
      needed = std::max(needed, PendingEntries(index, part).size());
    }
    index.log.erase(index.log.begin(), index.log.end() - static_cast<ptrdiff_t>(needed));
  }
}

}  // namespace starbit

#pragma once

// The manifest names everything in one version of a database: schemas, parts, deletions, indexes
// and change logs. It is a plain value whose copies share most of their memory. A write edits a
// copy, and commits the difference.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "storage/file_name.h"
#include "storage/schema.h"
#include "storage/shared_list.h"

namespace starbit {

// Counts the statements that have changed a database.
using Version = uint64_t;
inline constexpr Version kFirstVersion = 1;  // That of a new, empty database.

struct TemporaryFile;

// An immutable file.
struct FileRef {
  bool exists() const { return name.id != 0; }
  bool is_inline() const { return contents != nullptr; }

  FileName name;
  uint64_t bytes = 0;
  uint64_t footer_bytes = 0;
  uint64_t footer_checksum = 0;  // The footer leads to the checksum of each block.
  uint64_t checksum = 0;  // Of the whole file, so that it can be verified without being decoded.
  std::shared_ptr<const std::string> contents;  // Set if it is kept here, and not in the store.
  std::shared_ptr<const TemporaryFile> scratch = {};  // Likewise, for a temporary table.
};

// Why an aggregate index has no cells in a part. The numbers are stored in database files.
enum class NoCells : uint8_t { kTooMany, kFailingRow, kTooLittleMemory };

// Where a part's bitmaps or cells for one index are.
struct PartIndex {
  IndexId index = 0;
  FileRef file;
  Version built = 0;       // The version whose dimensions they were built from.
  bool has_codes = false;  // It can be read as a column.
  uint32_t cells = 0;      // Of an aggregate index. Without any, it has no file.
  NoCells no_cells = NoCells::kTooMany;
};

struct Part {
  uint32_t live_rows() const { return rows - deleted_rows; }
  // Requires: `index` is an index of the part's table.
  const PartIndex& index(IndexId id) const;
  void DropIndex(IndexId id);

  FileRef file;
  uint32_t rows = 0;  // Deleted ones included.
  uint32_t deleted_rows = 0;
  uint32_t granule_rows = 0;
  uint64_t memory_bytes = 0;  // The size of its rows as flat vectors.
  FileRef deletions;          // Exists if there are deleted rows.
  Value partition;            // The value of PARTITION BY for all its rows.
  std::vector<PartIndex> indexes;

  // What merges go by. No answer depends on these, but for `moved_rows`.
  Version ordering = 0;     // The table's, when it was written.
  bool has_strays = false;  // A dimension has changed since, in a key of that order.
  uint32_t level = 0;       // How often its rows have been redistributed.
  uint32_t moved_rows = 0;  // So many of its first rows are deleted, as merges have taken them.
};

// The keys of a join index's first dimension whose attribute one statement changed.
struct LogEntry {
  Version version = 0;
  FileRef file;
  uint64_t keys = 0;
};

struct Index {
  IndexSchema schema;
  std::vector<LogEntry> log;  // Oldest first.
};

struct Table {
  uint64_t live_rows() const;
  uint64_t stored_rows() const;  // Deleted ones included.
  // Requires: it exists.
  const Index& index(IndexId index_id) const;
  // Those of all three kinds.
  std::vector<std::pair<IndexId, std::string_view>> IndexNames() const;
  // The keys of CLUSTER BY as SQL, with commas between them.
  std::string ClusterKeysText() const;

  TableId id = 0;
  TableSchema schema;
  ColumnId next_column_id = 0;
  Version modified = 0;  // The last statement to change its rows or columns. Merges do not count.
  // Random, and new whenever its schema, parts or deletions change: a key for caches.
  uint64_t content_id = 0;
  SharedList<Part> parts;
  std::vector<Index> indexes;
  FileRef batch_ids;     // Exists if a load has given one.
  Version ordering = 0;  // The last statement to change the keys that order its rows.
  std::vector<AggregateIndex> aggregates;
  std::string former_name = {};  // Before its last RENAME. Only for a warning.
};

// A file that only the versions from its creator's to `last` need.
struct RetiredFile {
  FileName name;
  Version last = 0;
};

struct Manifest {
  // Null if there is none. Names are matched in any letter case.
  const Table* FindTable(std::string_view name, std::string_view schema_name = {}) const;
  const Table* FindTable(TableId id) const;
  const View* FindView(std::string_view name, std::string_view schema_name = {}) const;
  const Sequence* FindSequence(SequenceId id) const;

  // These require that the table exists.
  const Table& table(TableId id) const;
  // The result must not be changed once the manifest has been copied.
  Table& MutableTable(TableId id);

  // Every file that this version needs, once each.
  std::vector<FileRef> LiveFiles() const;

  // Random. With `version` it identifies the contents, also among a database's replicas.
  uint64_t database_id = 0;
  // Written by a sync. A replica's first commit of its own makes it another database.
  bool is_replica = false;
  Version version = 0;
  uint32_t next_id = 1;      // For tables, indexes and sequences.
  SharedList<Table> tables;  // By ascending id.
  SharedList<View> views;
  SharedList<RetiredFile> retired;
  uint64_t inline_bytes = 0;  // Of the inline files, as of the last commit.
  SharedList<NamedSchema> schemas = {};
  SharedList<Sequence> sequences = {};
};

// The files that only one of two versions names, once each.
struct FileChanges {
  std::vector<FileRef> added;
  std::vector<FileRef> removed;
};
// Its time follows what the two do not share.
FileChanges CompareFiles(const Manifest& before, const Manifest& after);

}  // namespace starbit

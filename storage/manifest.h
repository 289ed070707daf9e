#pragma once

// The manifest names everything in one version of a database: schemas, parts, deletions, indexes
// and change logs. It is a plain value; a write edits a copy and commits by replacing the file.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "storage/file_name.h"
#include "storage/schema.h"

namespace starbit {

// Counts the statements that have changed a database.
using Version = uint64_t;

// An immutable file. Its checksum covers the footer, which holds the checksum of all the rest.
struct FileRef {
  bool exists() const { return name.id != 0; }

  FileName name;
  uint64_t bytes = 0;
  uint64_t footer_bytes = 0;
  uint64_t footer_checksum = 0;
  Version added = 0;  // The first version to name it, or 0 while no commit has.
};

// Where a part's bitmaps for one index are.
struct PartIndex {
  IndexId index = 0;
  FileRef file;
  Version built = 0;  // The version whose dimensions they were built from.
};

struct Part {
  uint32_t live_rows() const { return rows - deleted_rows; }
  // Requires: `index` is an index of the part's table.
  const PartIndex& index(IndexId id) const;

  FileRef file;
  uint32_t rows = 0;  // Deleted ones included.
  uint32_t deleted_rows = 0;
  FileRef deletions;  // Exists if there are deleted rows.
  Value partition;    // The value of PARTITION BY for all its rows.
  std::vector<PartIndex> indexes;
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

  TableId id = 0;
  TableSchema schema;
  ColumnId next_column_id = 0;
  // Random, and new whenever the parts or their deletions change: a key for caches.
  uint64_t content_id = 0;
  std::vector<Part> parts;
  std::vector<Index> indexes;
};

// A file that only versions `first` to `last` need.
struct RetiredFile {
  FileName name;
  Version first = 0;
  Version last = 0;
};

struct Manifest {
  // Null if there is none. Names are matched in any letter case.
  const Table* FindTable(std::string_view name) const;
  const Table* FindTable(TableId id) const;
  // The table that has an index of this name, or null.
  const Table* FindTableOfIndex(std::string_view index_name) const;

  // These require that the table exists.
  const Table& table(TableId id) const;
  Table& table(TableId id);

  uint64_t database_id = 0;
  Version version = 0;
  uint32_t next_id = 1;  // For tables and indexes.
  std::vector<Table> tables;
  std::vector<RetiredFile> retired;
};

}  // namespace starbit

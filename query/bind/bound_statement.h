#pragma once

// Statements with their names and types resolved against one manifest.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "query/catalog/name_resolver.h"
#include "query/plan/plan.h"
#include "storage/schema.h"

namespace starbit {

struct BoundQuery {
  Plan plan;
  std::vector<Field> fields;  // One per output of the plan.
};

struct BoundExplain {
  Plan plan;
  bool is_query = false;
  bool analyze = false;  // Only for a query.
};

// As written, without quotes. A list of columns is their names with commas between them.
struct FileOption {
  std::string name;                  // In lower case. No two options of a list have the same.
  std::optional<std::string> value;  // Unset for a bare name, such as HEADER.
};

struct BoundFiles {
  std::vector<std::string> paths;
  std::vector<FileOption> options;
};

struct BoundCopyFrom {
  TablePlace table;  // It need not exist.
  BoundFiles files;
};

struct BoundCopyTo {
  BoundQuery query;
  std::string path;
  std::vector<FileOption> options;
};

struct BoundWrite {
  // "Rows" are all of the table's columns, in order and of exactly their types.
  enum class Kind : uint8_t {
    kAppend,     // The plan gives rows.
    kOverwrite,  // The plan gives rows.
    kReplace,    // The plan gives rows, which replace any with the same primary key.
    kDelete,     // The plan gives the locators of rows, each once.
    kUpdate,     // The plan gives new rows, each followed by the locator of the old.
    kMerge,      // Likewise, but a NULL locator adds its row, and a repeated one is an error.
  };

  Kind kind;
  TableId table;
  Plan plan;
  std::vector<std::string> columns_left_out = {};  // By a kReplace. They get their defaults.
  // For a kMerge: a BOOLEAN follows the locator, and is true if the old row has no new one.
  bool marks_deletions = false;
  std::vector<Field> returning = {};  // The last columns of the plan.
};

// A sequence to be made for a column of the same statement.
struct OwnedSequence {
  std::string column;
  Sequence sequence;
};

// If it is a new table, its columns have the ids 0, 1, 2 and so on.
struct BoundCreateTable {
  TableSchema schema;
  std::optional<TableId> replaced;
  std::optional<Plan> rows;  // For CREATE TABLE AS.
  bool is_new_table = true;  // Otherwise it only changes the type of a column.
  std::vector<OwnedSequence> sequences = {};
  std::vector<std::string> warnings = {};
};

// Other constraints, defaults or comments.
struct BoundAlterTable {
  TableId table;
  TableSchema schema;
  std::vector<OwnedSequence> sequences = {};
  std::vector<std::string> warnings = {};
};

// Each of these three replaces any of its name.
struct BoundPutSchema {
  NamedSchema schema;
};

struct BoundPutView {
  View view;
  std::string former_name = {};  // If it is renamed.
};

struct BoundPutSequence {
  Sequence sequence;
};

struct BoundDropSchema {
  std::string name;
  bool cascade;
};

struct BoundDropView {
  TablePlace view;
};

struct BoundDropSequence {
  SequenceId sequence;
  bool cascade;
};

// The index has no id yet. Any inherited index of its name goes.
struct BoundCreateIndex {
  TableId table;
  IndexSchema index;
  std::vector<ColumnId> more_columns = {};  // Each gets a bitmap index of the same name.
};

struct BoundCreateAggregateIndex {
  TableId table;
  AggregateIndex index;
};

struct BoundDropTable {
  TableId table;
  bool cascade;
};

struct BoundDropIndex {
  TableId table;
  std::string name;
  bool cascade;
};

// The column has no id yet.
struct BoundAddColumn {
  TableId table;
  ColumnSchema column;
};

struct BoundDropColumn {
  TableId table;
  ColumnId column;
  bool cascade;
};

struct BoundClusterBy {
  TableId table;
  std::vector<ClusterKey> keys;
};

struct BoundRenameColumn {
  TableId table;
  ColumnId column;
  std::string name;
};

struct BoundRenameTable {
  TableId table;
  std::string name;
};

struct BoundDropPartition {
  TableId table;
  Value partition;  // Of the type of the table's PARTITION BY.
};

struct BoundTruncate {
  TableId table;
};

struct BoundOptimize {
  TableId table;
};

struct BoundSet {
  std::string name;
  std::string value;
};

// IF EXISTS or IF NOT EXISTS found nothing to do.
struct BoundNothing {};

using BoundStatement =
    std::variant<BoundQuery, BoundExplain, BoundWrite, BoundCopyFrom, BoundCopyTo, BoundCreateTable,
                 BoundAlterTable, BoundCreateIndex, BoundCreateAggregateIndex, BoundDropTable,
                 BoundDropIndex, BoundAddColumn, BoundDropColumn, BoundRenameColumn,
                 BoundRenameTable, BoundDropPartition, BoundTruncate, BoundOptimize, BoundSet,
                 BoundPutSchema, BoundPutView, BoundPutSequence, BoundDropSchema, BoundDropView,
                 BoundDropSequence, BoundClusterBy, BoundNothing>;

}  // namespace starbit

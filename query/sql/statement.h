#pragma once

// The syntax tree of statements.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "query/sql/ast.h"
#include "storage/schema.h"

namespace starbit::ast {

using NameList = std::vector<Name>;

// One column, or several with a row or a subquery as their value.
struct Assignment {
  NameList columns;
  const Expr* value = nullptr;
};

// Without assignments, DO NOTHING.
struct OnConflict {
  uint32_t offset = 0;
  NameList key;  // Empty for any key.
  std::vector<Assignment> assignments;
  const Expr* where = nullptr;
};

struct Insert {
  enum class Mode : uint8_t { kAppend, kOverwrite, kReplace };

  std::vector<CommonTable> with;
  Mode mode = Mode::kAppend;
  TableName table;
  NameList columns;  // Empty for all.
  bool by_name = false;
  std::optional<Query> query;  // Unset for DEFAULT VALUES.
  std::optional<OnConflict> on_conflict;
  Name alias = {};
  bool overrides_identity = false;
  std::vector<SelectItem> returning = {};
};

// The rows that a DELETE or an UPDATE changes.
struct Target {
  std::vector<CommonTable> with;
  TableName table;
  Name alias;
  std::unique_ptr<TableRef> other_tables;  // USING or FROM. May be null.
  const Expr* where = nullptr;
  std::vector<SelectItem> returning = {};
};

struct Delete {
  Target target;
};

struct Update {
  Target target;
  std::vector<Assignment> assignments;
};

// One WHEN of a MERGE.
struct MergeAction {
  enum class Rows : uint8_t { kMatched, kOnlyInSource, kOnlyInTarget };
  enum class Kind : uint8_t { kNothing, kInsert, kUpdate, kDelete };
  // How the values are given. The last two take the source's columns.
  enum class Values : uint8_t { kListed, kByPosition, kByName };

  uint32_t offset = 0;
  Rows rows = Rows::kMatched;
  const Expr* condition = nullptr;
  Kind kind = Kind::kNothing;
  Values values = Values::kListed;
  std::vector<Assignment> assignments;  // For an UPDATE.
  NameList columns;                     // For an INSERT, which has no `row` for DEFAULT VALUES.
  ExprList row;
};

// The target's `other_tables` are the source, and its `where` is the ON.
struct Merge {
  Target target;
  NameList using_columns;
  std::vector<MergeAction> actions;
};

struct CopyFrom {
  TableName table;
  Files files;
};

struct CopyTo {
  Query query;
  Files file;  // One path.
};

struct ColumnName {
  TableName table;
  Name column;
};

// What is null or unset was not given. A kDefault stands for NO MINVALUE, or a bare RESTART.
struct SequenceOptions {
  const Expr* start = nullptr;
  const Expr* restart = nullptr;
  const Expr* increment = nullptr;
  const Expr* min = nullptr;
  const Expr* max = nullptr;
  std::optional<bool> cycles;
  std::optional<Type> type;
  std::optional<ColumnName> owner;
  Name name;  // For that of an identity column.
};

struct Identity {
  ColumnSchema::Identity kind;  // kNone for a SERIAL.
  SequenceOptions options = {};
};

struct ColumnDefinition {
  Name name;
  Type type;
  bool is_int8 = false;  // The name is 8 bytes in SQL, and 8 bits in ClickHouse.
  uint32_t max_characters = 0;
  bool not_null = false;
  Codec codec;
  const Expr* default_value = nullptr;
  std::optional<Identity> identity = {};
};

// Of a table, whether it was written beside a column or apart.
struct Constraint {
  starbit::Constraint::Kind kind;
  Name name;  // Its offset is set even if it has no text.
  NameList columns = {};
  const Expr* condition = nullptr;
  TableName parent = {};
  NameList parent_columns = {};  // Empty for its primary key.
  bool is_enforced = true;
  std::string_view unheeded = {};  // A clause such as ON DELETE CASCADE.
};

// What CREATE does if the name is taken.
enum class IfExists : uint8_t { kFail, kKeep, kReplace };

// The schema of a TEMPORARY table or view is `temp`.
struct CreateTable {
  TableName table;
  IfExists if_exists = IfExists::kFail;
  NameList column_aliases;  // For the columns of `query`, if there are no `columns`.
  std::vector<ColumnDefinition> columns;
  std::vector<Constraint> constraints;
  NameList order_by;
  const Expr* partition_by = nullptr;
  std::vector<const Expr*> cluster_by;
  std::optional<Query> query;
};

struct CreateView {
  TableName view;
  IfExists if_exists = IfExists::kFail;
  NameList column_aliases;
  Query query;
  std::string_view text;  // Of the query.
};

struct DropView {
  TableName view;
  bool if_exists = false;
  bool cascade = false;  // It changes nothing, since nothing depends on a view.
};

struct RenameView {
  TableName view;
  bool if_exists = false;
  Name name;
};

struct CreateSchema {
  TableName schema;  // Its `schema` is the database.
  IfExists if_exists = IfExists::kFail;
};

struct DropSchema {
  TableName schema;
  bool if_exists = false;
  bool cascade = false;
};

struct CreateSequence {
  TableName sequence;
  IfExists if_exists = IfExists::kFail;
  SequenceOptions options;
};

struct AlterSequence {
  TableName sequence;
  bool if_exists = false;
  SequenceOptions options;
};

struct DropSequence {
  TableName sequence;
  bool if_exists = false;
  bool cascade = false;
};

struct Comment {
  TableName table;  // Or a view, or a schema.
  Name column;
  bool is_on_schema = false;
  const Expr* text = nullptr;
};

// Such as ALTER TABLE ... OWNER TO, which has no meaning here.
struct NoEffect {};

struct CreateIndex {
  Name name;
  bool if_not_exists = false;
  TableName table;
  ExprList columns;  // A join index has one.
  bool is_unique = false;
  std::unique_ptr<TableRef> from;  // Join indexes only.
  const Expr* where = nullptr;
};

struct CreateAggregateIndex {
  Name name;
  bool if_not_exists = false;
  TableName table;
  Query query;
};

struct DropTable {
  TableName table;
  bool if_exists = false;
  bool cascade = false;
};

struct DropIndex {
  TableName index;
  bool if_exists = false;
  bool cascade = false;
};

struct DropConstraint {
  Name name;
  bool if_exists = false;
};

struct AlterColumn {
  enum class Kind : uint8_t { kType, kDefault, kNotNull, kIdentity };

  Kind kind;
  ColumnDefinition column;           // Its name, and what that kind changes.
  const Expr* conversion = nullptr;  // USING
};

struct AddColumn {
  ColumnDefinition column;
  bool if_not_exists = false;
};

struct DropColumn {
  Name column;
  bool if_exists = false;
  bool cascade = false;
};

struct RenameColumn {
  Name column;
  Name name;
};

struct RenameTable {
  Name name;
};

struct DropPartition {
  const Expr* value = nullptr;
};

struct ClusterBy {
  std::vector<const Expr*> keys;
};

struct AlterTable {
  using Action = std::variant<Constraint, DropConstraint, AlterColumn, AddColumn, DropColumn,
                              RenameColumn, RenameTable, DropPartition, ClusterBy>;

  TableName table;
  bool if_exists = false;
  Action action;
};

struct Truncate {
  TableName table;
};

struct Optimize {
  TableName table;
};

struct Set {
  Name name;
  std::string value;
};

struct ShowTables {
  TableName schema;  // As in CreateSchema. Empty for those on the search path.
};

// Of a table or a view.
struct ShowCreate {
  TableName table;
};

enum class Transaction : uint8_t { kBegin, kCommit, kRollback };

using Statement = std::variant<Query, Insert, Delete, Update, Merge, CopyFrom, CopyTo, CreateTable,
                               CreateIndex, CreateAggregateIndex, CreateView, DropView, DropTable,
                               DropIndex, AlterTable, Truncate, Optimize, ShowTables, ShowCreate,
                               Describe, Set, Transaction, RenameView, CreateSchema, DropSchema,
                               CreateSequence, AlterSequence, DropSequence, Comment, NoEffect>;

}  // namespace starbit::ast

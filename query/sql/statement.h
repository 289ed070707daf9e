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
};

// The rows that a DELETE or an UPDATE changes.
struct Target {
  std::vector<CommonTable> with;
  TableName table;
  Name alias;
  std::unique_ptr<TableRef> other_tables;  // USING or FROM. May be null.
  const Expr* where = nullptr;
};

struct Delete {
  Target target;
};

struct Update {
  Target target;
  std::vector<Assignment> assignments;
};

struct CopyFrom {
  TableName table;
  Files files;
};

struct CopyTo {
  Query query;
  Files file;  // One path.
};

struct ColumnDefinition {
  Name name;
  Type type;
  bool is_int8 = false;  // The name is 8 bytes in SQL, and 8 bits in ClickHouse.
  uint32_t max_characters = 0;
  bool not_null = false;
  Codec codec;
  const Expr* default_value = nullptr;
};

// The constraints of a table, whether they were written beside a column or apart.
struct Keys {
  NameList primary;
  std::vector<NameList> unique;
};

// What CREATE does if the name is taken.
enum class IfExists : uint8_t { kFail, kKeep, kReplace };

struct CreateTable {
  TableName table;
  IfExists if_exists = IfExists::kFail;
  NameList column_aliases;  // For the columns of `query`, if there are no `columns`.
  std::vector<ColumnDefinition> columns;
  Keys keys;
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
};

struct CreateIndex {
  Name name;
  bool if_not_exists = false;
  TableName table;
  const Expr* column = nullptr;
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
  Name name;
  bool if_exists = false;
  bool cascade = false;
};

struct AddPrimaryKey {
  NameList columns;
};

struct AddUniqueKey {
  NameList columns;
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
  using Action = std::variant<AddPrimaryKey, AddUniqueKey, AddColumn, DropColumn, RenameColumn,
                              RenameTable, DropPartition, ClusterBy>;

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

struct ShowTables {};

// Of a table or a view.
struct ShowCreate {
  TableName table;
};

struct Describe {
  std::variant<TableName, Query> subject;
};

enum class Transaction : uint8_t { kBegin, kCommit, kRollback };

using Statement =
    std::variant<Query, Insert, Delete, Update, CopyFrom, CopyTo, CreateTable, CreateIndex,
                 CreateAggregateIndex, CreateView, DropView, DropTable, DropIndex, AlterTable,
                 Truncate, Optimize, ShowTables, ShowCreate, Describe, Set, Transaction>;

}  // namespace starbit::ast

#pragma once

// The syntax tree of statements.

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "query/sql/ast.h"
#include "storage/schema.h"

namespace starbit::ast {

using NameList = std::vector<Name>;

struct Insert {
  enum class Mode : uint8_t { kAppend, kOverwrite, kReplace };

  Mode mode = Mode::kAppend;
  TableName table;
  NameList columns;  // Empty for all.
  Query query;
};

struct Delete {
  TableName table;
  Name alias;
  const Expr* where = nullptr;
};

struct Update {
  struct Assignment {
    Name column;
    const Expr* value = nullptr;
  };

  TableName table;
  Name alias;
  std::vector<Assignment> assignments;
  const Expr* where = nullptr;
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

struct CreateTable {
  TableName table;
  bool if_not_exists = false;
  std::vector<ColumnDefinition> columns;
  Keys keys;
  NameList order_by;
  const Expr* partition_by = nullptr;
};

struct CreateIndex {
  Name name;
  bool if_not_exists = false;
  TableName table;
  const Expr* column = nullptr;
  std::unique_ptr<TableRef> from;  // Join indexes only.
  const Expr* where = nullptr;
};

struct DropTable {
  TableName table;
  bool if_exists = false;
  bool cascade = false;
};

struct DropIndex {
  Name name;
  bool if_exists = false;
};

struct AddPrimaryKey {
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

struct AlterTable {
  using Action =
      std::variant<AddPrimaryKey, AddColumn, DropColumn, RenameColumn, RenameTable, DropPartition>;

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

enum class Transaction : uint8_t { kBegin, kCommit, kRollback };

using Statement =
    std::variant<Query, Insert, Delete, Update, CopyFrom, CopyTo, CreateTable, CreateIndex,
                 DropTable, DropIndex, AlterTable, Truncate, Optimize, Set, Transaction>;

}  // namespace starbit::ast

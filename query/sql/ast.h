#pragma once

// The syntax tree of expressions and queries. Offsets are bytes into the statement. Views and plain
// pointers lead into the statement's text or its arena.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "compute/expr.h"
#include "query/plan/plan.h"

namespace starbit::ast {

// An identifier without its quotes. Empty if it was left out.
struct Name {
  bool empty() const { return text.empty(); }

  std::string_view text;
  uint32_t offset = 0;
};

enum class ExprKind : uint8_t {
  kColumn,  // `text`, of the table `qualifier` if there is one.
  kStar,    // Of the table `qualifier` if there is one.
  kNull,
  kTrue,
  kFalse,
  kNumber,     // `text`, negated if `negative`.
  kString,     // `text`.
  kParameter,  // The one numbered `index`, from 0.
  kDefault,    // In VALUES and in the SET of an UPDATE.
  kCast,       // args[0] to `type`.
  kCompare,    // args[0] `op` args[1].
  kAnd,
  kOr,
  kNot,
  kIsNull,
  kIn,          // args[0] among the rest.
  kBetween,     // value, low, high.
  kCase,        // when, then, ..., else.
  kSimpleCase,  // value, when, then, ..., else.
  kExtract,     // The field `text` of args[0].
  kCall,        // The function, aggregate or operator `text`.
};

struct Expr;
using ExprList = std::span<const Expr* const>;

struct Expr {
  ExprKind kind = ExprKind::kNull;
  CompareOp op = CompareOp::kEqual;
  Type type;
  bool negative = false;
  bool distinct = false;  // kCall
  uint16_t height = 1;
  uint32_t weight = 1;  // Its nodes, each counted as often as its meaning repeats it.
  uint32_t offset = 0;
  uint32_t index = 0;
  std::string_view text;
  std::string_view qualifier;
  ExprList args;
};

struct Query;
struct TableRef;

struct TableName {
  Name schema;
  Name name;
};

// `name [=] value` in a list of options or settings. The value is without its quotes.
struct Option {
  Name name;
  std::optional<std::string> value;
};

// 'path', or a call such as read_csv('path', option = value).
struct Files {
  std::vector<Name> paths;
  std::vector<Option> options;
};

struct DerivedTable {
  std::unique_ptr<Query> query;
};

// With neither `on` nor `using_columns`, a cross join.
struct Join {
  JoinKind kind = JoinKind::kInner;
  std::unique_ptr<TableRef> left;
  std::unique_ptr<TableRef> right;
  const Expr* on = nullptr;
  std::vector<Name> using_columns;
};

struct TableRef {
  std::variant<TableName, Files, DerivedTable, Join> source;
  Name alias;
  std::vector<Name> column_aliases;
};

struct SelectItem {
  const Expr* expr = nullptr;
  Name alias;
  std::string_view text;  // The expression as it was written.
};

struct Select {
  bool distinct = false;
  std::vector<SelectItem> items;
  std::unique_ptr<TableRef> from;  // May be null.
  const Expr* where = nullptr;
  ExprList group_by;
  const Expr* having = nullptr;
};

// Rows of equal length.
struct Values {
  std::vector<ExprList> rows;
};

struct OrderItem {
  const Expr* expr = nullptr;
  SortDirection direction;
};

// Only a Select has an order or limits. The parser puts other bodies that need them under one.
struct Query {
  std::variant<Select, Values> body;
  std::vector<OrderItem> order_by;
  const Expr* limit = nullptr;
  const Expr* offset = nullptr;
};

}  // namespace starbit::ast

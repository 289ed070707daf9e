#pragma once

// The syntax tree of expressions and queries. Offsets are bytes into the statement. Views and plain
// pointers lead into the statement's text or its arena.

#include <cstdint>
#include <forward_list>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "compute/expr/expr.h"
#include "query/plan/plan.h"

namespace starbit::ast {

// An identifier without its quotes. Empty if it was left out.
struct Name {
  bool empty() const { return text.empty(); }

  std::string_view text;
  uint32_t offset = 0;
};

enum class ExprKind : uint8_t {
  kColumn,  // `text`, of the table `qualifier` if there is one, which may be "schema.table".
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
  kTryCast,     // args[0] to `type`.
  kInterval,    // args[0] of the unit `text`.
  kRow,         // (a, b, ...)
  kSubquery,    // The only row of `query`. For this and the next two, `text` is that query's.
  kExists,
  kAny,  // args[0] `op` any row of `query`.
  // These are only in GROUP BY, where a kRow is several groups that go together.
  kRollup,
  kCube,
  kGroupingSets,
};

struct CallClauses;
struct Describe;
struct Expr;
struct Query;
struct TableRef;

using ExprList = std::span<const Expr* const>;

struct Expr {
  ExprKind kind = ExprKind::kNull;
  CompareOp op = CompareOp::kEqual;
  Type type;
  bool negative = false;
  bool distinct = false;    // kCall
  bool reads_rows = false;  // It has a column or a subquery, at any depth.
  uint16_t height = 1;
  uint32_t weight = 1;  // Its nodes, each counted as often as its meaning repeats it.
  uint32_t offset = 0;
  uint32_t index = 0;
  std::string_view text;
  std::string_view qualifier;
  ExprList args;
  const Query* query = nullptr;
  const CallClauses* clauses = nullptr;  // kCall, if it has any.
};

struct OrderItem {
  const Expr* expr = nullptr;  // A kStar for ORDER BY ALL.
  SortDirection direction;
  std::string_view text;  // The expression as it was written.
};

struct Frame {
  struct Bound {
    FrameBound::Kind kind;
    const Expr* distance = nullptr;
  };

  uint32_t offset = 0;
  WindowFrame::Unit unit = WindowFrame::Unit::kRange;
  Bound start = {FrameBound::Kind::kUnboundedPreceding};
  Bound end = {FrameBound::Kind::kCurrentRow};
  WindowFrame::Exclusion exclusion = WindowFrame::Exclusion::kNoOthers;
};

struct Window {
  Name base;  // The named window that this one adds to.
  ExprList partition_by;
  std::span<const OrderItem> order_by;
  std::optional<Frame> frame;
};

struct NamedWindow {
  Name name;
  Window window;
};

// What only the call of an aggregate or a window function may have.
struct CallClauses {
  std::span<const OrderItem> order_by;
  bool within_group = false;  // How `order_by` was written.
  bool ignore_nulls = false;
  const Expr* filter = nullptr;
  std::optional<Window> over;
};

struct TableName {
  Name schema;
  Name name;
  Name database = {};
};

// Such as numbers(10).
struct TableFunction {
  Name name;
  ExprList args;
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
  bool lateral = false;
};

// With no `on`, no `using_columns` and not `natural`, a cross join.
struct Join {
  JoinKind kind = JoinKind::kInner;
  bool natural = false;
  uint32_t offset = 0;
  std::unique_ptr<TableRef> left;
  std::unique_ptr<TableRef> right;
  const Expr* on = nullptr;
  std::vector<Name> using_columns;
  bool is_as_of = false;
};

struct SelectItem {
  // In the EXCLUDE or REPLACE of a star.
  struct Exception {
    Name column;
    const Expr* replacement = nullptr;
  };

  const Expr* expr = nullptr;
  Name alias;
  std::string_view text;  // The expression as it was written.
  std::vector<Exception> exceptions;
};

// A column for each aggregate and each combination of the keys' values.
struct Pivot {
  struct Key {
    const Expr* expr = nullptr;      // May be a kRow.
    std::vector<SelectItem> values;  // Empty for all that occur, or for those of `query`.
    const Query* query = nullptr;
  };

  uint32_t offset = 0;
  std::unique_ptr<TableRef> source;
  std::vector<SelectItem> aggregates;  // Empty for count(*).
  std::vector<Key> keys;
  ExprList groups;  // Empty for all the columns that nothing else reads.
};

// A row for each of `columns`: a column, a kRow of them or a star.
struct Unpivot {
  uint32_t offset = 0;
  std::unique_ptr<TableRef> source;
  std::vector<SelectItem> columns;
  Name label_name = {"name"};
  std::vector<Name> value_names = {{"value"}};
  bool keeps_nulls = false;
};

struct Summary {
  std::unique_ptr<Query> query;
};

struct Sample {
  const Expr* size = nullptr;  // Null if all rows count.
  bool is_percent = false;
  bool is_exact = false;  // Else each row of a percentage is drawn by itself.
  const Expr* seed = nullptr;
};

struct TableRef {
  std::variant<TableName, TableFunction, Files, DerivedTable, Join, Pivot, Unpivot, Summary,
               std::unique_ptr<Describe>>
      source;
  Name alias;
  std::vector<Name> column_aliases;
  Sample sample = {};
};

inline int JoinedTables(const TableRef& from) {
  const auto* join = std::get_if<Join>(&from.source);
  return join == nullptr ? 1 : JoinedTables(*join->left) + JoinedTables(*join->right);
}

struct Select {
  bool distinct = false;
  ExprList distinct_on;
  std::vector<SelectItem> items;
  std::unique_ptr<TableRef> from;  // May be null.
  const Expr* where = nullptr;
  ExprList group_by;  // One kStar for GROUP BY ALL.
  const Expr* having = nullptr;
  std::vector<NamedWindow> windows;
  const Expr* qualify = nullptr;
  Sample sample = {};
};

// Rows of equal length.
struct Values {
  std::vector<ExprList> rows;
};

// A chain of one operator, applied from left to right.
struct SetOperation {
  enum class Kind : uint8_t { kUnion, kIntersect, kExcept };

  Kind kind = Kind::kUnion;
  bool all = false;
  bool by_name = false;
  std::vector<Query> inputs;
};

// One query of a WITH.
struct CommonTable {
  Name name;
  std::vector<Name> column_aliases;
  bool recursive = false;
  std::optional<bool> materialized;
  std::unique_ptr<Query> query;
};

// Only a Select has an order or limits. The parser puts other bodies that need them under one.
struct Query {
  uint32_t start = 0;
  std::vector<CommonTable> with;
  std::variant<Select, Values, SetOperation> body;
  std::span<const OrderItem> order_by;
  const Expr* limit = nullptr;
  const Expr* offset = nullptr;
};

struct Describe {
  std::variant<TableName, Query> subject;
};

// Owns the expressions of a statement, and what they point to.
struct Arena {
  // Enough for the expressions of most queries.
  static constexpr size_t kFirstBlockBytes = 4096;

  std::pmr::monotonic_buffer_resource memory{kFirstBlockBytes};
  std::forward_list<Query> subqueries;
};

}  // namespace starbit::ast

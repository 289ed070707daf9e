#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/bytes.h"
#include "base/status.h"
#include "base/value.h"

namespace starbit {

// Names a column within one plan, or within one table's schema.
using ColumnId = uint32_t;

struct Expr;
struct Function;
using ExprPtr = std::shared_ptr<const Expr>;

// The numbers of both enumerations are stored in database files: add new ones at the end.
enum class ExprKind : uint8_t {
  kColumn,
  kConstant,
  kCast,     // args[0] to `type`.
  kCompare,  // args[0] `op` args[1].
  kAnd,      // Two or more args.
  kOr,       // Two or more args.
  kNot,
  kIsNull,
  kIn,    // args[0] IN `list`.
  kCase,  // when, then, ..., else.
  kCoalesce,
  kCall,  // `function` of args; arithmetic, LIKE and EXTRACT too.
};

enum class CompareOp : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kDistinct,
  kNotDistinct,
};

// A typed, immutable, shared expression tree. Build one with the functions of expr_builder.h.
//
// The two sides of a comparison, and the argument and list of an IN, have key-compatible types with
// one representation. So INTEGER meets BIGINT without a cast.
struct Expr {
  ExprKind kind;
  Type type;
  std::vector<ExprPtr> args;

  ColumnId column = 0;                 // kColumn
  Value value;                         // kConstant
  bool is_literal = false;             // kConstant: its type may yield to another operand's.
  CompareOp op = CompareOp::kEqual;    // kCompare
  std::vector<Value> list;             // kIn: sorted and distinct, NULL last.
  const Function* function = nullptr;  // kCall
};

// Whether the trees are the same.
bool SameExpr(const Expr& a, const Expr& b);

// The columns that `expr` reads, sorted and distinct.
std::vector<ColumnId> ColumnsOf(const Expr& expr);

// Offers each node to `replace`, parents first. A non-null answer takes the node's place, and must
// have its type. Unchanged subtrees are shared.
ExprPtr ReplaceNodes(const ExprPtr& expr, absl::FunctionRef<ExprPtr(const ExprPtr&)> replace);

// Skips casts that change no stored value, such as from INTEGER to DECIMAL(38,0).
const ExprPtr& SkipKeyCasts(const ExprPtr& expr);

// Whether evaluating `expr` can fail for some row, as by an overflow or a bad cast.
bool CanFail(const Expr& expr);
// Likewise for the node itself, once its operands have their values.
bool NodeCanFail(const Expr& expr);

// `expr` as SQL.
std::string FormatExpr(const Expr& expr, absl::FunctionRef<std::string(ColumnId)> column_name);

// A stable form for database files. ReadExpr fails the reader and returns null on bad bytes.
void WriteExpr(const Expr& expr, ByteWriter& out);
ExprPtr ReadExpr(ByteReader& in);

}  // namespace starbit

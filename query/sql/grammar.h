#pragma once

// The parts of the recursive-descent parser. Each takes its construct from the cursor.

#include <cstdint>
#include <memory>
#include <optional>

#include "query/sql/cursor.h"
#include "query/sql/statement.h"

namespace starbit {

struct DeclaredType {
  Type type;
  uint32_t max_characters = 0;
  bool is_int8 = false;
};

// parse_type.cc
DeclaredType ParseType(Cursor& in);

// parse_expr.cc
const ast::Expr* ParseExpr(Cursor& in);
// Stops before a comparison, NOT, AND or OR, as the DEFAULT of a column must.
const ast::Expr* ParseArithmetic(Cursor& in);
const ast::Expr* ParseExprOrDefault(Cursor& in);

// An expression, a row or a subquery in parentheses.
const ast::Expr* ParseParenthesized(Cursor& in);
// At least one, with commas between them.
std::vector<const ast::Expr*> ParseExprs(Cursor& in);

// parse_primary.cc: an expression with no operator outside its parentheses.
const ast::Expr* ParsePrimary(Cursor& in);
// A query in parentheses, which becomes that of `node`.
const ast::Expr* ParseSubquery(Cursor& in, ast::Expr node, ast::ExprList args = {});

// parse_call.cc
const ast::Expr* ParseCall(Cursor& in);
// With its parentheses.
ast::Window ParseWindow(Cursor& in);

// parse_select.cc
ast::Select ParseSelect(Cursor& in);
ast::SelectItem ParseSelectItem(Cursor& in);
// At least one.
std::vector<ast::SelectItem> ParseSelectItems(Cursor& in);
// SELECT * FROM source.
ast::Query SelectAllFrom(Cursor& in, ast::TableRef source);

// parse_query.cc
bool AtQuery(const Cursor& in, size_t ahead = 0);
// Whether the token is a parenthesis that encloses just a query.
bool AtSubquery(const Cursor& in);
ast::Query ParseQuery(Cursor& in);
// From the word VALUES on.
ast::Query ParseValuesQuery(Cursor& in);
// ParseQuery in two steps. The list is empty if no WITH comes next.
std::vector<ast::CommonTable> ParseWith(Cursor& in);
ast::Query ParseQueryAfter(Cursor& in, std::vector<ast::CommonTable> with);
// The values of a key such as (a, b), or else `key` alone.
ast::ExprList PartsOfKey(const ast::Expr* const& key);
// Empty if no ORDER BY comes next.
std::span<const ast::OrderItem> ParseOrderBy(Cursor& in);

// parse_files.cc
// A word, number or string after `name =`, without any quotes.
std::string ParseOptionValue(Cursor& in);
// A quoted path, or a call such as read_csv(...).
bool AtFiles(const Cursor& in);
ast::Files ParseFiles(Cursor& in);
// What follows COPY.
ast::Statement ParseCopy(Cursor& in);

// parse_from.cc
ast::TableName ParseTableName(Cursor& in);
// Empty if there is none.
ast::Name ParseTableAlias(Cursor& in);
std::unique_ptr<ast::TableRef> ParseFrom(Cursor& in);
// One without joins, unless they are in parentheses.
std::unique_ptr<ast::TableRef> ParseTable(Cursor& in);
// What follows TABLESAMPLE or USING SAMPLE.
ast::Sample ParseSample(Cursor& in);
// These start after their keyword.
ast::Summary ParseSummary(Cursor& in);
ast::Describe ParseDescribe(Cursor& in);

// parse_pivot.cc: from the word PIVOT or UNPIVOT on. Without a `source`, the form that names it
// next.
ast::TableRef ParsePivot(Cursor& in, std::unique_ptr<ast::TableRef> source);

// parse_write.cc
bool AtWrite(const Cursor& in);
ast::Statement ParseWrite(Cursor& in, std::vector<ast::CommonTable> with);
// ClickHouse's DELETE or UPDATE after ALTER TABLE and the name.
ast::Statement ParseMutation(Cursor& in, const ast::TableName& table);

// parse_column.cc
ast::ColumnDefinition ParseColumnDefinition(Cursor& in, std::vector<ast::Constraint>& constraints);
// Unset if none comes next. `column` is set if it stands beside one.
std::optional<ast::Constraint> ParseConstraint(Cursor& in, const ast::Name* column = nullptr);
// What follows GENERATED.
ast::Identity ParseIdentity(Cursor& in);
ast::SequenceOptions ParseSequenceOptions(Cursor& in);
ast::ColumnName ParseColumnName(Cursor& in);

// parse_schema.cc
bool AcceptIfNotExists(Cursor& in);
bool AcceptCascade(Cursor& in);
// What follows CLUSTER, with or without parentheses.
std::vector<const ast::Expr*> ParseClusterBy(Cursor& in);
// These take what follows their first word.
ast::Statement ParseCreate(Cursor& in);
ast::Statement ParseDrop(Cursor& in);

// parse_alter.cc: likewise.
ast::Statement ParseAlter(Cursor& in);
ast::Statement ParseComment(Cursor& in);

}  // namespace starbit

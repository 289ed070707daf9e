#include <memory>
#include <optional>
#include <utility>

#include "query/sql/grammar.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

using TableRefPtr = std::unique_ptr<ast::TableRef>;

TableRefPtr NewTableRef(decltype(ast::TableRef::source) source) {
  return std::make_unique<ast::TableRef>(ast::TableRef{std::move(source)});
}

TableRefPtr NewDerivedTable(ast::Query query, bool lateral = false) {
  return NewTableRef(ast::DerivedTable{std::make_unique<ast::Query>(std::move(query)), lateral});
}

TableRefPtr ParseJoins(Cursor& in, TableRefPtr tree);

TableRefPtr ParseNamedSource(Cursor& in) {
  if (AtFiles(in)) return NewTableRef(ParseFiles(in));
  if (AtQuery(in)) in.Fail(in.offset(), "a query in FROM needs parentheses round it");
  const ast::TableName table = ParseTableName(in);
  if (!table.schema.empty() || !in.Accept("(")) return NewTableRef(table);
  ast::TableFunction function = {table.name};
  if (!in.At(")")) function.args = in.NewList(ParseExprs(in));
  in.Expect(")");
  return NewTableRef(function);
}

TableRefPtr ParseTable(Cursor& in) {
  const Cursor::Nested nested(in);
  TableRefPtr table;
  if (const bool lateral = in.Accept("LATERAL"); lateral || AtSubquery(in)) {
    in.CountTable();
    in.Expect("(");
    table = NewDerivedTable(ParseQuery(in), lateral);
    in.Expect(")");
  } else if (in.Accept("(")) {
    table = ParseJoins(in, ParseTable(in));
    in.Expect(")");
    if (!in.At("AS") && !in.AtBareAlias()) return table;
    table = NewDerivedTable(SelectAllFrom(in, std::move(*table)));
  } else {
    in.CountTable();
    table = ParseNamedSource(in);
  }
  table->alias = ParseTableAlias(in);
  if (!table->alias.empty() && in.At("(")) {
    table->column_aliases = in.ExpectNameList("a column alias");
  }
  in.Refuse({"TABLESAMPLE", "PIVOT", "UNPIVOT"});
  return table;
}

struct JoinWords {
  JoinKind kind = JoinKind::kInner;
  bool natural = false;
  bool cross = false;
  bool mirrored = false;  // RIGHT SEMI or RIGHT ANTI.
};

bool AtJoin(const Cursor& in) {
  if (in.kind() != TokenKind::kWord) return false;
  return in.At("JOIN") || in.At("INNER") || in.At("LEFT") || in.At("RIGHT") || in.At("FULL") ||
         in.At("CROSS") || in.At("NATURAL") || in.At("SEMI") || in.At("ANTI") || in.At("ASOF") ||
         in.At("POSITIONAL") || in.At("ANY") || in.At("ARRAY");
}

// The words up to and including JOIN.
JoinWords ParseJoinWords(Cursor& in) {
  JoinWords words = {.natural = in.Accept("NATURAL")};
  if (in.At("LEFT")) words.kind = JoinKind::kLeft;
  if (in.At("RIGHT")) words.kind = JoinKind::kRight;
  if (in.At("FULL")) words.kind = JoinKind::kFull;
  if (words.kind != JoinKind::kInner) in.Advance();
  if (words.kind != JoinKind::kFull && (in.At("SEMI") || in.At("ANTI"))) {
    words.mirrored = words.kind == JoinKind::kRight;
    words.kind = in.At("SEMI") ? JoinKind::kSemi : JoinKind::kAnti;
    in.Advance();
  } else if (words.kind != JoinKind::kInner) {
    in.Accept("OUTER");
  } else if (!in.Accept("INNER") && !words.natural) {
    words.cross = in.Accept("CROSS");
  }
  in.Refuse({"ASOF", "POSITIONAL", "ANY", "ARRAY"}, "a join with ");
  in.Expect("JOIN");
  return words;
}

// Takes the joins that follow `tree`.
TableRefPtr ParseJoins(Cursor& in, TableRefPtr tree) {
  while (AtJoin(in)) {
    const uint32_t offset = in.offset();
    const JoinWords words = ParseJoinWords(in);
    ast::Join join = {words.kind, words.natural, offset, std::move(tree), ParseTable(in)};
    if (!words.cross && !words.natural) {
      if (AtJoin(in)) {  // a JOIN b JOIN c ON ... ON ...
        const Cursor::Nested nested(in);
        join.right = ParseJoins(in, std::move(join.right));
      }
      if (!in.Accept("USING")) {
        if (!in.Accept("ON")) in.FailExpected("ON or USING");
        join.on = ParseExpr(in);
      } else if (in.At("(")) {
        join.using_columns = in.ExpectNameList("a column name");
      } else {
        join.using_columns = {in.ExpectName("a column name")};
      }
    }
    if (words.mirrored) std::swap(join.left, join.right);
    tree = NewTableRef(std::move(join));
  }
  return tree;
}

}  // namespace

ast::TableName ParseTableName(Cursor& in) {
  const ast::Name first = in.ExpectName("a table name");
  if (!in.Accept(".")) return {.name = first};
  return {first, in.ExpectLabel("a table name")};
}

ast::Name ParseTableAlias(Cursor& in) {
  return in.Accept("AS") || in.AtBareAlias() ? in.ExpectName("an alias") : ast::Name();
}

std::unique_ptr<ast::TableRef> ParseFrom(Cursor& in) {
  const uint32_t start = in.offset();
  TableRefPtr tree = ParseJoins(in, ParseTable(in));
  while (in.Accept(",")) {
    ast::Join join = {
        .offset = in.offset(), .left = std::move(tree), .right = ParseJoins(in, ParseTable(in))};
    tree = NewTableRef(std::move(join));
  }
  if (JoinedTables(*tree) > kMaxJoinedTables) {
    in.Fail(start, StrCat("the FROM clause has more than ", kMaxJoinedTables, " tables"));
  }
  return tree;
}

}  // namespace starbit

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
  if (in.At("VALUES") && in.At("(", 1)) return NewDerivedTable(ParseValuesQuery(in));
  if (AtQuery(in)) in.Fail(in.offset(), "a query in FROM needs parentheses round it");
  const ast::TableName table = ParseTableName(in);
  if (!table.schema.empty() || !in.Accept("(")) return NewTableRef(table);
  ast::TableFunction function = {table.name};
  if (!in.At(")")) function.args = in.NewList(ParseExprs(in));
  in.Expect(")");
  return NewTableRef(function);
}

void ParseAliases(Cursor& in, ast::TableRef& table) {
  table.alias = ParseTableAlias(in);
  if (!table.alias.empty() && in.At("("))
    table.column_aliases = in.ExpectNameList("a column alias");
}

bool AcceptSampleMethod(Cursor& in, ast::Sample& sample) {
  sample.is_exact = in.Accept("RESERVOIR");
  return sample.is_exact || in.Accept("BERNOULLI") || in.Accept("SYSTEM");
}

struct JoinWords {
  JoinKind kind = JoinKind::kInner;
  bool natural = false;
  bool cross = false;
  bool mirrored = false;  // RIGHT SEMI or RIGHT ANTI.
  bool is_as_of = false;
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
  words.is_as_of = !words.natural && in.Accept("ASOF");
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
  } else if (!in.Accept("INNER") && !words.natural && !words.is_as_of) {
    words.cross = in.Accept("CROSS");
  }
  if (in.At("ASOF")) in.Fail(in.offset(), "ASOF comes first, as in ASOF LEFT JOIN");
  if (words.is_as_of && words.mirrored)
    in.FailUnsupported("an ASOF join with RIGHT SEMI or RIGHT ANTI");
  in.Refuse({"POSITIONAL", "ANY", "ARRAY"}, "a join with ");
  in.Expect("JOIN");
  return words;
}

// Takes the joins that follow `tree`.
TableRefPtr ParseJoins(Cursor& in, TableRefPtr tree) {
  while (AtJoin(in)) {
    const uint32_t offset = in.offset();
    const JoinWords words = ParseJoinWords(in);
    ast::Join join = {words.kind, words.natural, offset, std::move(tree), ParseTable(in)};
    join.is_as_of = words.is_as_of;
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

std::unique_ptr<ast::TableRef> ParseTable(Cursor& in) {
  const Cursor::Nested nested(in);
  TableRefPtr table;
  if (const bool lateral = in.Accept("LATERAL"); lateral || AtSubquery(in)) {
    in.CountTable();
    in.Expect("(");
    table = NewDerivedTable(ParseQuery(in), lateral);
    in.Expect(")");
  } else if (in.Accept("(", "DESCRIBE")) {
    table = NewTableRef(std::make_unique<ast::Describe>(ParseDescribe(in)));
    in.Expect(")");
  } else if ((AtQuery(in, 2) || in.At(")", 3) || in.At(".", 3)) && in.Accept("(", "SUMMARIZE")) {
    table = NewTableRef(ParseSummary(in));
    in.Expect(")");
  } else if (in.Accept("(")) {
    table = ParseJoins(in, ParseTable(in));
    in.Expect(")");
    if (in.At("AS") || in.AtBareAlias())
      table = NewDerivedTable(SelectAllFrom(in, std::move(*table)));
  } else {
    in.CountTable();
    table = ParseNamedSource(in);
  }
  if (in.At("AS") || in.AtBareAlias()) ParseAliases(in, *table);
  if (in.Accept("TABLESAMPLE")) table->sample = ParseSample(in);
  while (in.At("PIVOT") || in.At("UNPIVOT")) {
    table = std::make_unique<ast::TableRef>(ParsePivot(in, std::move(table)));
    ParseAliases(in, *table);
  }
  return table;
}

ast::Summary ParseSummary(Cursor& in) {
  return {std::make_unique<ast::Query>(
      AtQuery(in) || in.At("(") ? ParseQuery(in) : SelectAllFrom(in, std::move(*ParseTable(in))))};
}

ast::Describe ParseDescribe(Cursor& in) {
  in.Accept("TABLE");
  if (AtQuery(in) || in.At("(")) return {ParseQuery(in)};
  if (AtFiles(in)) return {SelectAllFrom(in, {ParseFiles(in)})};
  return {ParseTableName(in)};
}

ast::Sample ParseSample(Cursor& in) {
  in.CountTable();
  ast::Sample sample;
  const bool has_method = AcceptSampleMethod(in, sample);
  const bool is_enclosed = in.Accept("(");
  if (in.kind() != TokenKind::kNumber && !in.At("?") && !in.At("$"))
    in.FailExpected("a size such as 10% or 100 ROWS");
  sample.size = ParsePrimary(in);
  sample.is_percent = in.Accept("%") || in.Accept("PERCENT");
  if (!sample.is_percent) in.Accept("ROWS");
  if (is_enclosed) in.Expect(")");
  if (!has_method && in.Accept("(")) {
    if (!AcceptSampleMethod(in, sample)) in.FailExpected("bernoulli, system or reservoir");
    if (in.Accept(",")) sample.seed = ParseExpr(in);
    in.Expect(")");
  }
  if (in.Accept("REPEATABLE", "(")) {
    sample.seed = ParseExpr(in);
    in.Expect(")");
  }
  return sample;
}

ast::TableName ParseTableName(Cursor& in) {
  const ast::Name first = in.ExpectName("a table name");
  if (!in.Accept(".")) return {.name = first};
  const ast::Name second = in.ExpectLabel("a table name");
  if (!in.Accept(".")) return {first, second};
  return {second, in.ExpectLabel("a table name"), first};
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

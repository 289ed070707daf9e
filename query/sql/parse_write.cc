// INSERT, DELETE and UPDATE.

#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

std::vector<ast::Assignment> ParseAssignments(Cursor& in) {
  std::vector<ast::Assignment> assignments;
  do {
    ast::NameList columns = in.At("(") ? in.ExpectNameList("a column name")
                                       : ast::NameList{in.ExpectName("a column name")};
    if (in.At(".")) in.Fail(columns[0].offset, "the column to set is named without its table");
    in.Expect("=");
    assignments.push_back({std::move(columns), ParseExprOrDefault(in)});
  } while (in.Accept(","));
  return assignments;
}

ast::OnConflict ParseOnConflict(Cursor& in) {
  ast::OnConflict conflict = {in.offset()};
  in.Expect("CONFLICT");
  if (in.At("(")) conflict.key = in.ExpectNameList("a column name");
  in.Expect("DO");
  if (in.Accept("NOTHING")) return conflict;
  if (!in.Accept("UPDATE", "SET")) in.FailExpected("NOTHING or UPDATE SET");
  conflict.assignments = ParseAssignments(in);
  if (in.Accept("WHERE")) conflict.where = ParseExpr(in);
  return conflict;
}

void ParseInsertMode(Cursor& in, ast::Insert& insert) {
  if (in.Accept("OVERWRITE")) {
    insert.mode = ast::Insert::Mode::kOverwrite;
    in.Accept("INTO");
    return;
  }
  if (const uint32_t offset = in.offset(); in.Accept("OR", "IGNORE")) {
    insert.on_conflict = {offset};
  } else if (in.Accept("OR")) {
    if (!in.Accept("REPLACE")) in.FailExpected("REPLACE or IGNORE");
    insert.mode = ast::Insert::Mode::kReplace;
  }
  in.Expect("INTO");
}

ast::Insert ParseInsert(Cursor& in, std::vector<ast::CommonTable> with) {
  ast::Insert insert = {std::move(with)};
  ParseInsertMode(in, insert);
  in.Accept("TABLE");
  insert.table = ParseTableName(in);
  if (in.Accept("DEFAULT", "VALUES")) return insert;
  insert.by_name = in.Accept("BY", "NAME");
  if (!insert.by_name && in.At("(") && !AtSubquery(in)) {
    insert.columns = in.ExpectNameList("a column name");
  }
  if (!in.At("VALUES") && !in.At("(") && !AtQuery(in)) in.FailExpected("VALUES or SELECT");
  insert.query = ParseQuery(in);
  if (!in.Accept("ON")) return insert;
  if (insert.mode != ast::Insert::Mode::kAppend || insert.on_conflict) {
    in.Fail(in.offset(), "only a plain INSERT INTO takes ON CONFLICT");
  }
  insert.on_conflict = ParseOnConflict(in);
  return insert;
}

// `word` leads the other tables.
void ParseTargetRows(Cursor& in, std::string_view word, ast::Target& target) {
  if (in.Accept(word)) target.other_tables = ParseFrom(in);
  if (in.Accept("WHERE")) target.where = ParseExpr(in);
}

}  // namespace

bool AtWrite(const Cursor& in) { return in.At("INSERT") || in.At("DELETE") || in.At("UPDATE"); }

ast::Statement ParseWrite(Cursor& in, std::vector<ast::CommonTable> with) {
  if (in.Accept("INSERT")) return ParseInsert(in, std::move(with));
  if (in.Accept("DELETE")) {
    in.Expect("FROM");
    ast::Delete statement = {{std::move(with), ParseTableName(in), ParseTableAlias(in)}};
    ParseTargetRows(in, "USING", statement.target);
    return statement;
  }
  in.Expect("UPDATE");
  ast::Update update = {{std::move(with), ParseTableName(in)}};
  if (!in.At("SET")) update.target.alias = ParseTableAlias(in);
  in.Expect("SET");
  update.assignments = ParseAssignments(in);
  ParseTargetRows(in, "FROM", update.target);
  return update;
}

ast::Statement ParseMutation(Cursor& in, const ast::TableName& table) {
  ast::Target target = {.table = table};
  std::vector<ast::Assignment> assignments;
  if (!in.Accept("DELETE")) {
    in.Expect("UPDATE");
    assignments = ParseAssignments(in);
  }
  in.Expect("WHERE");
  target.where = ParseExpr(in);
  if (assignments.empty()) return ast::Delete{std::move(target)};
  return ast::Update{std::move(target), std::move(assignments)};
}

}  // namespace starbit

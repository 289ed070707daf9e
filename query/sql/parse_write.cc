// INSERT, DELETE, UPDATE and MERGE.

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
  } while (in.AcceptComma(assignments.size()));
  return assignments;
}

std::vector<ast::SelectItem> ParseReturning(Cursor& in) {
  return in.Accept("RETURNING") ? ParseSelectItems(in) : std::vector<ast::SelectItem>();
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
  if (in.Accept("AS")) insert.alias = in.ExpectName("an alias");
  if (in.Accept("DEFAULT", "VALUES")) return insert;
  insert.by_name = !in.Accept("BY", "POSITION") && in.Accept("BY", "NAME");
  if (!insert.by_name && in.At("(") && !AtSubquery(in)) {
    insert.columns = in.ExpectNameList("a column name");
  }
  insert.overrides_identity = in.Accept("OVERRIDING", "SYSTEM");
  if (insert.overrides_identity) in.Expect("VALUE");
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
  target.returning = ParseReturning(in);
}

// Takes the words by which an action of a MERGE may stand for the source's columns.
void ParseSourceColumns(Cursor& in, ast::MergeAction& action) {
  const bool by_name = !in.Accept("BY", "POSITION") && in.Accept("BY", "NAME");
  in.Accept("*");
  action.values =
      by_name ? ast::MergeAction::Values::kByName : ast::MergeAction::Values::kByPosition;
}

void ParseMergedInsert(Cursor& in, ast::MergeAction& action) {
  if (in.Accept("DEFAULT", "VALUES")) return;
  if (in.At("(")) action.columns = in.ExpectNameList("a column name");
  if (action.columns.empty() && !in.At("VALUES")) return ParseSourceColumns(in, action);
  const std::vector<ast::ExprList> rows = std::get<ast::Values>(ParseValuesQuery(in).body).rows;
  if (rows.size() > 1) in.Fail(action.offset, "an INSERT in a MERGE takes one row");
  action.row = rows[0];
}

ast::MergeAction ParseMergeAction(Cursor& in) {
  using enum ast::MergeAction::Rows;
  using enum ast::MergeAction::Kind;
  ast::MergeAction action = {.offset = in.offset()};
  in.Expect("WHEN");
  const bool is_unmatched = in.Accept("NOT");
  in.Expect("MATCHED");
  if (is_unmatched)
    action.rows =
        !in.Accept("BY", "TARGET") && in.Accept("BY", "SOURCE") ? kOnlyInTarget : kOnlyInSource;
  if (in.Accept("AND")) action.condition = ParseExpr(in);
  in.Expect("THEN");
  if (in.Accept("DO", "NOTHING")) return action;
  in.Refuse({"ERROR"}, "a MERGE with THEN ");
  if (action.rows == kOnlyInSource) {
    if (!in.Accept("INSERT")) in.FailExpected("INSERT or DO NOTHING");
    action.kind = kInsert;
    ParseMergedInsert(in, action);
  } else if (in.Accept("DELETE")) {
    action.kind = kDelete;
  } else {
    if (!in.Accept("UPDATE")) in.FailExpected("UPDATE, DELETE or DO NOTHING");
    action.kind = kUpdate;
    if (in.Accept("SET") && !in.At("*")) {
      action.assignments = ParseAssignments(in);
    } else {
      ParseSourceColumns(in, action);
    }
  }
  return action;
}

ast::Merge ParseMerge(Cursor& in, std::vector<ast::CommonTable> with) {
  in.Expect("INTO");
  ast::Merge merge = {{std::move(with), ParseTableName(in), ParseTableAlias(in)}};
  in.Expect("USING");
  merge.target.other_tables = ParseFrom(in);
  if (in.Accept("USING")) {
    merge.using_columns = in.ExpectNameList("a column name");
  } else {
    in.Expect("ON");
    merge.target.where = ParseExpr(in);
  }
  do {
    in.CountTable();
    merge.actions.push_back(ParseMergeAction(in));
  } while (in.At("WHEN"));
  merge.target.returning = ParseReturning(in);
  return merge;
}

}  // namespace

bool AtWrite(const Cursor& in) {
  return in.At("INSERT") || in.At("DELETE") || in.At("UPDATE") || in.At("MERGE");
}

ast::Statement ParseWrite(Cursor& in, std::vector<ast::CommonTable> with) {
  if (in.Accept("INSERT")) {
    ast::Insert insert = ParseInsert(in, std::move(with));
    insert.returning = ParseReturning(in);
    return insert;
  }
  if (in.Accept("MERGE")) return ParseMerge(in, std::move(with));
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

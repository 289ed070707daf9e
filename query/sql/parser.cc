#include "query/sql/parser.h"

#include <string>
#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

ast::Insert ParseInsert(Cursor& in) {
  ast::Insert insert;
  if (in.Accept("OVERWRITE")) {
    insert.mode = ast::Insert::Mode::kOverwrite;
    if (!in.Accept("INTO")) in.Accept("TABLE");
  } else {
    if (in.Accept("OR")) {
      in.Refuse({"IGNORE"}, "INSERT OR ");
      in.Expect("REPLACE");
      insert.mode = ast::Insert::Mode::kReplace;
    }
    in.Expect("INTO");
    in.Accept("TABLE");
  }
  insert.table = ParseTableName(in);
  if (in.At("(") && !AtSubquery(in)) {
    insert.columns = in.ExpectNameList("a column name");
  }
  in.Refuse({"DEFAULT"}, "INSERT with ");
  if (!in.At("VALUES") && !in.At("(") && !AtQuery(in)) in.FailExpected("VALUES or SELECT");
  insert.query = ParseQuery(in);
  if (in.At("ON")) in.FailUnsupported("ON CONFLICT");
  return insert;
}

ast::Delete ParseDelete(Cursor& in) {
  in.Expect("FROM");
  ast::Delete statement = {.table = ParseTableName(in), .alias = ParseTableAlias(in)};
  if (in.Accept("USING")) statement.other_tables = ParseFrom(in);
  if (in.Accept("WHERE")) statement.where = ParseExpr(in);
  return statement;
}

ast::Update ParseUpdate(Cursor& in) {
  ast::Update update = {.table = ParseTableName(in)};
  if (!in.At("SET")) update.alias = ParseTableAlias(in);
  in.Expect("SET");
  do {
    const ast::Name column = in.ExpectName("a column name");
    in.Expect("=");
    update.assignments.push_back({column, ParseExprOrDefault(in)});
  } while (in.Accept(","));
  if (in.Accept("FROM")) update.other_tables = ParseFrom(in);
  if (in.Accept("WHERE")) update.where = ParseExpr(in);
  return update;
}

ast::Set ParseSet(Cursor& in) {
  ast::Set set = {.name = in.ExpectLabel("the name of a setting")};
  if (!in.Accept("TO")) in.Expect("=");
  set.value = ParseOptionValue(in);
  return set;
}

ast::Transaction ParseTransaction(Cursor& in, ast::Transaction action) {
  if (!in.Accept("TRANSACTION")) in.Accept("WORK");
  if (in.At("TO")) in.FailUnsupported("a savepoint");
  return action;
}

std::vector<ast::Set> ParseSettings(Cursor& in) {
  std::vector<ast::Set> settings;
  do {
    settings.push_back(ParseSet(in));
  } while (in.Accept(","));
  return settings;
}

// Returns whether they ask for ANALYZE. Every plan shows what ClickHouse's options would add.
bool ParseExplainOptions(Cursor& in) {
  if (in.Accept("ANALYZE")) return true;
  in.Accept("PLAN");
  if (!in.At("=", 1)) return false;
  do {
    if (!in.Accept("ACTIONS") && !in.Accept("INDEXES")) in.FailExpected("actions or indexes");
    in.Expect("=");
    in.ExpectCount("a number", 0, 1);
  } while (in.Accept(","));
  return false;
}

ast::Describe ParseDescribe(Cursor& in) {
  if (AtQuery(in) || in.At("(")) return {ParseQuery(in)};
  if (AtFiles(in)) return {SelectAllFrom(in, {ParseFiles(in)})};
  in.Accept("TABLE");
  return {ParseTableName(in)};
}

ast::Statement ParseShow(Cursor& in) {
  if (in.Accept("TABLES")) return ast::ShowTables();
  if (in.Accept("COLUMNS", "FROM")) return ast::Describe{ParseTableName(in)};
  if (!in.Accept("CREATE")) in.FailExpected("TABLES, COLUMNS FROM or CREATE TABLE");
  if (!in.Accept("TABLE")) in.Accept("VIEW");
  return ast::ShowCreate{ParseTableName(in)};
}

template <typename... Kinds>
bool IsAnyOf(const ast::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement) || ...);
}

// The statements that have a plan.
bool AtPlannedStatement(const Cursor& in) {
  return AtQuery(in) || in.At("(") || in.At("INSERT") || in.At("DELETE") || in.At("UPDATE");
}

ast::Statement ParseStatement(Cursor& in) {
  if (AtQuery(in) || in.At("(")) return ParseQuery(in);
  if (in.Accept("INSERT")) return ParseInsert(in);
  if (in.Accept("DELETE")) return ParseDelete(in);
  if (in.Accept("UPDATE")) return ParseUpdate(in);
  if (in.Accept("COPY")) return ParseCopy(in);
  if (in.Accept("CREATE")) return ParseCreate(in);
  if (in.Accept("DROP")) return ParseDrop(in);
  if (in.Accept("ALTER")) return ParseAlter(in);
  if (in.Accept("SET")) return ParseSet(in);
  if (in.Accept("RESET")) return ast::Set{in.ExpectLabel("the name of a setting"), "DEFAULT"};
  if (in.Accept("SHOW")) return ParseShow(in);
  if (in.Accept("DESCRIBE") || in.Accept("DESC")) return ParseDescribe(in);
  if (in.Accept("TRUNCATE")) {
    in.Accept("TABLE");
    return ast::Truncate{ParseTableName(in)};
  }
  if (in.Accept("OPTIMIZE")) {
    in.Expect("TABLE");
    const ast::Optimize optimize = {ParseTableName(in)};
    in.Accept("FINAL");
    return optimize;
  }
  if (in.Accept("BEGIN") || in.Accept("START", "TRANSACTION")) {
    return ParseTransaction(in, ast::Transaction::kBegin);
  }
  if (in.Accept("COMMIT") || in.Accept("END"))
    return ParseTransaction(in, ast::Transaction::kCommit);
  if (in.Accept("ROLLBACK") || in.Accept("ABORT"))
    return ParseTransaction(in, ast::Transaction::kRollback);
  in.Refuse({"ANALYZE", "ATTACH", "CALL", "CHECKPOINT", "GRANT", "MERGE", "PRAGMA", "PREPARE",
             "SAVEPOINT", "USE", "VACUUM"});
  in.FailExpected("a statement such as SELECT, INSERT or CREATE");
  return {};
}

}  // namespace

bool ParsedStatement::writes() const {
  return !explain && !IsAnyOf<ast::Query, ast::CopyTo, ast::ShowTables, ast::ShowCreate,
                              ast::Describe, ast::Set, ast::Transaction>(statement);
}

StatusOr<ParsedStatement> Parse(std::string_view sql, TextPosition start) {
  ParsedStatement parsed;
  parsed.source = {sql, start};
  parsed.arena = std::make_unique<ast::Arena>();
  STARBIT_ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(parsed.source));
  Cursor in(parsed.source, std::move(tokens), *parsed.arena);

  parsed.explain = in.Accept("EXPLAIN");
  if (parsed.explain) parsed.analyze = ParseExplainOptions(in);
  if (parsed.explain && !AtPlannedStatement(in)) {
    in.FailExpected("SELECT, INSERT, UPDATE or DELETE");
  }
  parsed.statement = ParseStatement(in);
  if (parsed.analyze && !std::holds_alternative<ast::Query>(parsed.statement)) {
    in.Fail(0, "EXPLAIN ANALYZE takes only a query");
  }
  if (in.Accept("SETTINGS")) parsed.settings = ParseSettings(in);
  parsed.parameter_count = in.parameter_count();
  in.Refuse({"RETURNING"});
  const bool terminated = in.At(";");
  while (in.At(";")) in.Advance();
  if (in.kind() != TokenKind::kEnd) {
    if (terminated) in.Fail(in.offset(), "only one statement can run at a time");
    in.FailExpected("the end of the statement");
  }
  STARBIT_RETURN_IF_ERROR(in.status());
  return parsed;
}

}  // namespace starbit

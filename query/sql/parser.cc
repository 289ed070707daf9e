#include "query/sql/parser.h"

#include <string>
#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

ast::Set ParseSet(Cursor& in) {
  ast::Set set = {.name = in.ExpectLabel("the name of a setting")};
  if (!in.Accept("TO")) in.Expect("=");
  set.value = ParseOptionValue(in);
  return set;
}

// The statement has more forms than a SETTINGS clause.
ast::Set ParseSetStatement(Cursor& in) {
  const uint32_t start = in.offset();
  if (in.Accept("TIME", "ZONE")) return {{"TimeZone", start}, ParseOptionValue(in)};
  if (!in.Accept("SEARCH_PATH") && !in.Accept("SCHEMA")) return ParseSet(in);
  if (!in.Accept("TO")) in.Accept("=");
  ast::Set set = {{"search_path", start}, ParseOptionValue(in)};
  while (in.Accept(",")) set.value += "," + ParseOptionValue(in);
  return set;
}

ast::Transaction ParseTransaction(Cursor& in, ast::Transaction action) {
  if (!in.Accept("TRANSACTION")) in.Accept("WORK");
  if (in.At("TO")) in.FailUnsupported("a savepoint");
  if (in.At("READ") || in.At("ISOLATION")) in.FailUnsupported("a transaction mode");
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
  if (in.Accept("(", "ANALYZE")) {
    in.Expect(")");
    return true;
  }
  if (in.At("(") && !AtSubquery(in)) in.FailUnsupported("an EXPLAIN option other than ANALYZE");
  in.Accept("PLAN");
  if (!in.At("=", 1)) return false;
  do {
    if (!in.Accept("ACTIONS") && !in.Accept("INDEXES")) in.FailExpected("actions or indexes");
    in.Expect("=");
    in.ExpectCount("a number", 0, 1);
  } while (in.Accept(","));
  return false;
}

ast::Statement ParseShow(Cursor& in) {
  if (in.Accept("TABLES"))
    return ast::ShowTables{in.Accept("FROM") ? ParseTableName(in) : ast::TableName()};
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
bool AtPlannedStatement(const Cursor& in) { return AtQuery(in) || in.At("(") || AtWrite(in); }

ast::Statement ParseStatement(Cursor& in) {
  if (AtPlannedStatement(in)) {
    std::vector<ast::CommonTable> with = ParseWith(in);
    if (AtWrite(in)) return ParseWrite(in, std::move(with));
    return ParseQueryAfter(in, std::move(with));
  }
  if (in.Accept("COPY")) return ParseCopy(in);
  if (in.Accept("CREATE")) return ParseCreate(in);
  if (in.Accept("DROP")) return ParseDrop(in);
  if (in.Accept("ALTER")) return ParseAlter(in);
  if (in.Accept("SET", "SESSION") || in.Accept("SET")) return ParseSetStatement(in);
  if (in.Accept("USE")) {
    const ast::Name schema = ParseTableName(in).name;
    return ast::Set{{"search_path", schema.offset}, std::string(schema.text)};
  }
  if (in.Accept("COMMENT")) return ParseComment(in);
  if (in.Accept("SUMMARIZE")) return SelectAllFrom(in, {ParseSummary(in)});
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
  if (in.Accept("COMMIT") || in.Accept("END")) {
    return ParseTransaction(in, ast::Transaction::kCommit);
  }
  if (in.Accept("ROLLBACK") || in.Accept("ABORT")) {
    return ParseTransaction(in, ast::Transaction::kRollback);
  }
  in.Refuse({"ANALYZE", "ATTACH", "CALL", "CHECKPOINT", "DETACH", "EXECUTE", "EXPORT", "INSTALL",
             "LOAD", "GRANT", "PRAGMA", "PREPARE", "REVOKE", "SAVEPOINT", "VACUUM"});
  in.FailExpected("a statement such as SELECT, INSERT or CREATE");
  return {};
}

}  // namespace

bool ParsedStatement::writes() const {
  if (changes_sequence && std::holds_alternative<ast::Query>(statement)) return !explain;
  return !explain && !IsAnyOf<ast::Query, ast::CopyTo, ast::ShowTables, ast::ShowCreate,
                              ast::Describe, ast::Set, ast::Transaction>(statement);
}

static StatusOr<ParsedStatement> ParseText(std::string_view sql, TextPosition start) {
  ParsedStatement parsed;
  parsed.source = {sql, start};
  parsed.arena = std::make_unique<ast::Arena>();
  STARBIT_ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(parsed.source));
  Cursor in(parsed.source, std::move(tokens), *parsed.arena);

  parsed.explain = in.Accept("EXPLAIN");
  if (parsed.explain) parsed.analyze = ParseExplainOptions(in);
  if (parsed.explain && !AtPlannedStatement(in)) {
    in.FailExpected("SELECT, INSERT, UPDATE, DELETE or MERGE");
  }
  parsed.statement = ParseStatement(in);
  if (parsed.analyze && !std::holds_alternative<ast::Query>(parsed.statement)) {
    in.Fail(0, "EXPLAIN ANALYZE takes only a query");
  }
  if (in.Accept("SETTINGS")) parsed.settings = ParseSettings(in);
  parsed.parameter_count = in.parameter_count();
  parsed.parameter_names.assign(in.parameter_names().begin(), in.parameter_names().end());
  parsed.changes_sequence = in.changes_sequence();
  in.Refuse({"FORMAT"});
  in.Refuse({"FOR", "WITH", "USING"}, "a final clause with ");
  const bool terminated = in.At(";");
  while (in.At(";")) in.Advance();
  if (in.kind() != TokenKind::kEnd) {
    if (terminated) in.Fail(in.offset(), "only one statement can run at a time");
    in.FailExpected("the end of the statement");
  }
  STARBIT_RETURN_IF_ERROR(in.status());
  return parsed;
}

StatusOr<ParsedStatement> Parse(std::string_view sql, TextPosition start) {
  StatusOr<ParsedStatement> parsed = ParseText(sql, start);
  if (!parsed.ok()) return WithKind(parsed.status(), ErrorKind::kSyntax);
  return parsed;
}

StatusOr<ast::TableName> ParseName(std::string_view text, ast::Arena& arena) {
  const Source source = {text};
  STARBIT_ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(source));
  Cursor in(source, std::move(tokens), arena);
  const ast::TableName name = ParseTableName(in);
  if (in.status().ok() && in.kind() == TokenKind::kEnd) return name;
  return InvalidArgument(QuoteString(text), " is not a name");
}

}  // namespace starbit

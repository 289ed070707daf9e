// CREATE and DROP.

#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

constexpr std::string_view kColumnName = "a column name";

ast::Name ParseKeyColumn(Cursor& in) {
  const ast::Name name = in.ExpectName(kColumnName);
  if (in.At("(")) in.FailUnsupported("an expression in a key");
  if (in.At("DESC")) in.FailUnsupported("a descending key");
  in.Accept("ASC");
  return name;
}

// Columns, with or without parentheses round them.
ast::NameList ParseKey(Cursor& in) {
  ast::NameList columns;
  if (in.At("(", 1)) in.Accept("TUPLE");
  if (in.Accept("(", ")")) return columns;
  const bool parenthesized = in.Accept("(");
  do {
    columns.push_back(ParseKeyColumn(in));
  } while (in.Accept(","));
  if (parenthesized) in.Expect(")");
  return columns;
}

void ParseTableElement(Cursor& in, ast::CreateTable& create) {
  if (std::optional<ast::Constraint> constraint = ParseConstraint(in)) {
    create.constraints.push_back(*std::move(constraint));
  } else {
    create.columns.push_back(ParseColumnDefinition(in, create.constraints));
  }
}

ast::TableName ParseNewName(Cursor& in, bool is_temporary) {
  ast::TableName name = ParseTableName(in);
  if (!is_temporary || SameName(name.database.text, kTemporarySchema)) return name;
  if (!name.schema.empty() && !SameName(name.schema.text, kTemporarySchema))
    in.Fail(name.schema.offset, "what is temporary can only be in the schema temp");
  return {{kTemporarySchema, name.name.offset}, name.name};
}

ast::IfExists ParseIfExists(Cursor& in, bool or_replace) {
  const uint32_t start = in.offset();
  if (!AcceptIfNotExists(in)) return or_replace ? ast::IfExists::kReplace : ast::IfExists::kFail;
  if (or_replace) in.Fail(start, "OR REPLACE and IF NOT EXISTS contradict each other");
  return ast::IfExists::kKeep;
}

// Naming an engine makes the types ClickHouse's.
void ParseEngine(Cursor& in, ast::CreateTable& create) {
  in.Accept("=");
  if (!in.Accept("MERGETREE")) in.FailUnsupported("an engine other than MergeTree");
  in.Accept("(", ")");
  for (ast::ColumnDefinition& column : create.columns) {
    if (column.is_int8) column.type = TypeId::kTinyInt;
  }
}

void ParseTableClauses(Cursor& in, ast::CreateTable& create) {
  while (true) {
    const uint32_t start = in.offset();
    if (in.Accept("PRIMARY")) {
      in.Expect("KEY");
      if (ast::NameList key = ParseKey(in); !key.empty())
        create.constraints.push_back(
            {Constraint::Kind::kPrimaryKey, {.offset = start}, std::move(key)});
    } else if (in.Accept("ORDER")) {
      in.Expect("BY");
      if (!create.order_by.empty()) in.Fail(start, "a table has only one ORDER BY");
      create.order_by = ParseKey(in);
    } else if (in.Accept("PARTITION")) {
      in.Expect("BY");
      if (create.partition_by != nullptr) in.Fail(start, "a table has only one PARTITION BY");
      create.partition_by = ParseExpr(in);
    } else if (in.Accept("CLUSTER")) {
      if (!create.cluster_by.empty()) in.Fail(start, "a table has only one CLUSTER BY");
      create.cluster_by = ParseClusterBy(in);
    } else if (in.Accept("ENGINE")) {
      ParseEngine(in, create);
    } else {
      in.Refuse({"TTL", "SAMPLE", "COMMENT"}, "CREATE TABLE with ");
      return;
    }
  }
}

ast::CreateTable ParseCreateTable(Cursor& in, bool or_replace, bool is_temporary) {
  ast::CreateTable create;
  create.if_exists = ParseIfExists(in, or_replace);
  create.table = ParseNewName(in, is_temporary);
  if (in.At("(") && (in.At(",", 2) || in.At(")", 2))) {
    create.column_aliases = in.ExpectNameList(kColumnName);
    if (in.kind() == TokenKind::kEnd || in.At(";"))
      in.Fail(create.column_aliases[0].offset, "a column needs a type");
  } else if (in.Accept("(")) {
    do {
      ParseTableElement(in, create);
    } while (in.Accept(",") && !in.At(")"));
    in.Expect(")");
  }
  ParseTableClauses(in, create);
  if (in.At("LIKE") || (in.At("AS") && in.AtName(1) && !AtQuery(in, 1))) {
    in.Fail(in.offset(),
            "copying a table's definition is not supported; SHOW CREATE TABLE gives its text");
  }
  if (in.Accept("AS")) {
    create.query = ParseQuery(in);
  } else if (create.columns.empty()) {
    in.FailExpected("columns in parentheses, or AS and a query");
  }
  return create;
}

ast::CreateView ParseCreateView(Cursor& in, bool or_replace, bool is_temporary) {
  ast::CreateView create;
  create.if_exists = ParseIfExists(in, or_replace);
  create.view = ParseNewName(in, is_temporary);
  if (in.At("(")) create.column_aliases = in.ExpectNameList(kColumnName);
  in.Expect("AS");
  const uint32_t start = in.offset();
  create.query = ParseQuery(in);
  create.text = in.TextSince(start);
  if (in.parameter_count() > 0) in.Fail(start, "a view cannot have parameters");
  if (in.changes_sequence()) in.Fail(start, "a view cannot change a sequence");
  if (in.At("SETTINGS")) in.Fail(in.offset(), "a view cannot have SETTINGS");
  return create;
}

ast::CreateIndex ParseCreateIndex(Cursor& in, bool join) {
  ast::CreateIndex create;
  create.if_not_exists = AcceptIfNotExists(in);
  create.name = in.ExpectName("an index name");
  in.Expect("ON");
  create.table = ParseTableName(in);
  if (in.Accept("USING") && !in.Accept("BTREE") && !in.Accept("HASH") && !in.Accept("ART"))
    in.FailUnsupported(StrCat("the index method ", in.text()));
  in.Expect("(");
  std::vector<const ast::Expr*> columns;
  do {
    const uint32_t start = in.offset();
    if (join && !columns.empty())
      in.Fail(start, "a join index on several columns is not supported; create one for each");
    if (columns.emplace_back(ParseExpr(in))->kind != ast::ExprKind::kColumn)
      in.Fail(start, "an index on an expression is not supported");
    if (in.AtName() && in.text().ends_with("_ops")) in.Advance();  // An operator class.
    // A bitmap index serves either direction.
    if (!in.Accept("ASC")) in.Accept("DESC");
    if (!in.Accept("NULLS", "FIRST")) in.Accept("NULLS", "LAST");
  } while (in.AcceptComma(columns.size()));
  create.columns = in.NewList(columns);
  in.Expect(")");
  if (join) {
    in.Expect("FROM");
    create.from = ParseFrom(in);
    if (in.Accept("WHERE")) create.where = ParseExpr(in);
  }
  if (in.At("FROM") && !join) in.Fail(in.offset(), "an index with FROM needs CREATE JOIN INDEX");
  if (in.At("WHERE")) in.FailUnsupported("a partial index");
  return create;
}

ast::CreateAggregateIndex ParseCreateAggregateIndex(Cursor& in) {
  ast::CreateAggregateIndex create;
  create.if_not_exists = AcceptIfNotExists(in);
  create.name = in.ExpectName("an index name");
  in.Expect("ON");
  create.table = ParseTableName(in);
  in.Expect("AS");
  create.query = ParseQuery(in);
  return create;
}

}  // namespace

bool AcceptIfNotExists(Cursor& in) {
  if (!in.Accept("IF", "NOT")) return false;
  in.Expect("EXISTS");
  return true;
}

bool AcceptCascade(Cursor& in) { return !in.Accept("RESTRICT") && in.Accept("CASCADE"); }

std::vector<const ast::Expr*> ParseClusterBy(Cursor& in) {
  in.Expect("BY");
  std::vector<const ast::Expr*> keys;
  if (in.Accept("(", ")")) return keys;
  const bool parenthesized = in.Accept("(");
  do {
    keys.push_back(ParseExpr(in));
    if (in.At("DESC")) in.FailUnsupported("a descending key");
    in.Accept("ASC");
  } while (in.Accept(","));
  if (parenthesized) in.Expect(")");
  return keys;
}

ast::Statement ParseCreate(Cursor& in) {
  const bool or_replace = in.Accept("OR", "REPLACE");
  if (!in.Accept("LOCAL")) in.Accept("UNLOGGED");
  const bool is_temporary = in.Accept("TEMP") || in.Accept("TEMPORARY");
  if (in.Accept("TABLE")) return ParseCreateTable(in, or_replace, is_temporary);
  if (in.Accept("VIEW")) return ParseCreateView(in, or_replace, is_temporary);
  in.Refuse({"MATERIALIZED", "RECURSIVE", "DATABASE", "MACRO", "FUNCTION", "TYPE", "TRIGGER",
             "EXTENSION", "DOMAIN"},
            "CREATE ");
  if (is_temporary && in.At("SEQUENCE")) in.FailUnsupported("a temporary sequence");
  if (is_temporary) in.FailExpected("TABLE or VIEW");
  if (const bool is_schema = in.Accept("SCHEMA"); is_schema || in.Accept("SEQUENCE")) {
    const ast::IfExists if_exists = ParseIfExists(in, or_replace);
    if (is_schema) return ast::CreateSchema{ParseTableName(in), if_exists};
    return ast::CreateSequence{ParseTableName(in), if_exists, ParseSequenceOptions(in)};
  }
  if (or_replace) in.FailExpected("TABLE, VIEW, SCHEMA or SEQUENCE");
  if (const bool is_unique = in.Accept("UNIQUE", "INDEX"); is_unique || in.Accept("INDEX")) {
    ast::CreateIndex create = ParseCreateIndex(in, /*join=*/false);
    create.is_unique = is_unique;
    return create;
  }
  if (in.Accept("JOIN", "INDEX")) return ParseCreateIndex(in, /*join=*/true);
  if (in.Accept("AGGREGATE", "INDEX")) return ParseCreateAggregateIndex(in);
  in.FailExpected("TABLE, VIEW, SCHEMA, SEQUENCE, INDEX, JOIN INDEX or AGGREGATE INDEX");
  return {};
}

ast::Statement ParseDrop(Cursor& in) {
  const auto parse = [&]<typename Drop>(Drop /*kind*/) {
    const bool if_exists = in.Accept("IF", "EXISTS");
    return Drop{ParseTableName(in), if_exists, AcceptCascade(in)};
  };
  if (in.Accept("TABLE")) return parse(ast::DropTable());
  if (in.Accept("VIEW")) return parse(ast::DropView());
  if (in.Accept("SCHEMA")) return parse(ast::DropSchema());
  if (in.Accept("SEQUENCE")) return parse(ast::DropSequence());
  if (!in.Accept("INDEX") && !in.Accept("JOIN", "INDEX") && !in.Accept("AGGREGATE", "INDEX")) {
    in.Refuse({"DATABASE"}, "DROP ");
    in.FailExpected("TABLE, VIEW, SCHEMA, SEQUENCE or INDEX");
  }
  return parse(ast::DropIndex());
}

}  // namespace starbit

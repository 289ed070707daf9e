// CREATE, DROP and ALTER.

#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

constexpr std::string_view kColumnName = "a column name";

bool AcceptIfNotExists(Cursor& in) {
  if (!in.Accept("IF", "NOT")) return false;
  in.Expect("EXISTS");
  return true;
}

bool AcceptCascade(Cursor& in) { return !in.Accept("RESTRICT") && in.Accept("CASCADE"); }

// Takes any "CONSTRAINT name", and refuses the constraints that are not supported.
bool AcceptConstraintName(Cursor& in) {
  const bool named = in.Accept("CONSTRAINT");
  if (named) in.ExpectName("a constraint name");
  if (in.At("FOREIGN") || in.At("REFERENCES")) {
    in.Fail(in.offset(), StrCat(in.At("FOREIGN") ? "FOREIGN KEY" : "REFERENCES",
                                " is not supported; leave it out, since joins and join indexes "
                                "need only the dimension's PRIMARY KEY"));
  }
  in.Refuse({"CHECK"});
  return named;
}

void SetPrimaryKey(Cursor& in, ast::NameList columns, ast::Keys& keys) {
  if (!keys.primary.empty())
    in.Fail(columns.empty() ? in.offset() : columns[0].offset, "a table has only one PRIMARY KEY");
  keys.primary = std::move(columns);
}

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

// What follows CLUSTER, with or without parentheses.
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

Codec ParseCodec(Cursor& in) {
  Codec codec;
  in.Expect("(");
  if (in.Accept("NONE")) {
    codec.kind = Codec::Kind::kNone;
  } else if (in.Accept("LZ4")) {
    codec.kind = Codec::Kind::kLz4;
  } else if (in.Accept("ZSTD")) {
    codec.kind = Codec::Kind::kZstd;
    if (in.Accept("(")) {
      codec.level = static_cast<int>(in.ExpectCount("a level", 1, 22));
      in.Expect(")");
    }
  } else {
    in.FailExpected("NONE, LZ4 or ZSTD");
  }
  in.Expect(")");
  return codec;
}

ast::ColumnDefinition ParseColumnDefinition(Cursor& in, ast::Keys& keys) {
  ast::ColumnDefinition column = {.name = in.ExpectName(kColumnName)};
  const DeclaredType declared = ParseType(in);
  column.type = declared.type;
  if (column.type.id == TypeId::kInterval)
    in.Fail(column.name.offset, "a column cannot be an INTERVAL");
  column.is_int8 = declared.is_int8;
  column.max_characters = declared.max_characters;
  bool nullable = false;
  while (true) {
    const bool named = AcceptConstraintName(in);
    const uint32_t start = in.offset();
    if (in.Accept("NOT")) {
      in.Expect("NULL");
      column.not_null = true;
    } else if (in.Accept("NULL")) {
      nullable = true;
    } else if (in.Accept("PRIMARY")) {
      in.Expect("KEY");
      column.not_null = true;
      SetPrimaryKey(in, {column.name}, keys);
    } else if (in.Accept("UNIQUE")) {
      keys.unique.push_back({column.name});
    } else if (in.Accept("DEFAULT")) {
      if (column.default_value != nullptr) in.Fail(start, "a column has only one DEFAULT");
      column.default_value = ParseArithmetic(in);
    } else if (in.Accept("CODEC")) {
      if (column.codec.kind != Codec::Kind::kDefault) in.Fail(start, "a column has only one CODEC");
      column.codec = ParseCodec(in);
    } else {
      in.Refuse({"COLLATE", "GENERATED", "AUTO_INCREMENT", "AUTOINCREMENT", "IDENTITY", "COMMENT",
                 "MATERIALIZED"});
      if (named) in.FailExpected("a constraint");
      return column;
    }
    if (nullable && column.not_null) in.Fail(start, "a column cannot be both NULL and NOT NULL");
  }
}

void ParseTableElement(Cursor& in, ast::CreateTable& create) {
  const bool named = AcceptConstraintName(in);
  if (in.Accept("PRIMARY")) {
    in.Expect("KEY");
    SetPrimaryKey(in, in.ExpectNameList(kColumnName), create.keys);
  } else if (in.Accept("UNIQUE")) {
    create.keys.unique.push_back(in.ExpectNameList(kColumnName));
  } else {
    if (named) in.FailExpected("PRIMARY KEY or UNIQUE");
    create.columns.push_back(ParseColumnDefinition(in, create.keys));
  }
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
      SetPrimaryKey(in, ParseKey(in), create.keys);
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

ast::CreateTable ParseCreateTable(Cursor& in, bool or_replace) {
  ast::CreateTable create;
  create.if_exists = ParseIfExists(in, or_replace);
  create.table = ParseTableName(in);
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

ast::CreateView ParseCreateView(Cursor& in, bool or_replace) {
  ast::CreateView create;
  create.if_exists = ParseIfExists(in, or_replace);
  create.view = ParseTableName(in);
  if (in.At("(")) create.column_aliases = in.ExpectNameList(kColumnName);
  in.Expect("AS");
  const uint32_t start = in.offset();
  create.query = ParseQuery(in);
  create.text = in.TextSince(start);
  if (in.parameter_count() > 0) in.Fail(start, "a view cannot have parameters");
  if (in.At("SETTINGS")) in.Fail(in.offset(), "a view cannot have SETTINGS");
  return create;
}

ast::CreateIndex ParseCreateIndex(Cursor& in, bool join) {
  ast::CreateIndex create;
  create.if_not_exists = AcceptIfNotExists(in);
  create.name = in.ExpectName("an index name");
  in.Expect("ON");
  create.table = ParseTableName(in);
  if (in.At("USING")) in.FailUnsupported("a choice of index method");
  in.Expect("(");
  const uint32_t start = in.offset();
  create.column = ParseExpr(in);
  if (create.column->kind != ast::ExprKind::kColumn) {
    in.Fail(start, "an index on an expression is not supported");
  }
  if (in.At(","))
    in.Fail(in.offset(), "an index on several columns is not supported; create one for each");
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

ast::AlterTable::Action ParseAdd(Cursor& in) {
  const bool named = AcceptConstraintName(in);
  if (in.Accept("UNIQUE")) return ast::AddUniqueKey{in.ExpectNameList(kColumnName)};
  if (named || in.At("PRIMARY")) {
    in.Expect("PRIMARY");
    in.Expect("KEY");
    return ast::AddPrimaryKey{in.ExpectNameList(kColumnName)};
  }
  in.Accept("COLUMN");
  const bool if_not_exists = AcceptIfNotExists(in);
  ast::Keys keys;
  const ast::ColumnDefinition column = ParseColumnDefinition(in, keys);
  if (!keys.primary.empty() || !keys.unique.empty()) {
    in.Fail(column.name.offset, "adding a column with a key is not supported");
  }
  return ast::AddColumn{column, if_not_exists};
}

ast::AlterTable::Action ParseAlterAction(Cursor& in) {
  if (in.Accept("ADD")) return ParseAdd(in);
  if (in.Accept("CLUSTER")) return ast::ClusterBy{ParseClusterBy(in)};
  if (in.Accept("DROP", "PARTITION")) return ast::DropPartition{ParseExpr(in)};
  if (in.Accept("DROP")) {
    in.Refuse({"CONSTRAINT", "PRIMARY"}, "DROP ");
    in.Accept("COLUMN");
    const bool if_exists = in.Accept("IF", "EXISTS");
    return ast::DropColumn{in.ExpectName(kColumnName), if_exists, AcceptCascade(in)};
  }
  if (in.Accept("RENAME", "TO")) return ast::RenameTable{in.ExpectName("a table name")};
  in.Refuse({"ALTER", "MODIFY"}, "ALTER TABLE with ");
  if (!in.Accept("RENAME")) in.FailExpected("ADD, DROP, RENAME or CLUSTER BY");
  in.Accept("COLUMN");
  const ast::Name column = in.ExpectName(kColumnName);
  in.Expect("TO");
  return ast::RenameColumn{column, in.ExpectName(kColumnName)};
}

}  // namespace

ast::Statement ParseCreate(Cursor& in) {
  const bool or_replace = in.Accept("OR", "REPLACE");
  if (in.Accept("TABLE")) return ParseCreateTable(in, or_replace);
  if (in.Accept("VIEW")) return ParseCreateView(in, or_replace);
  in.Refuse({"TEMP", "TEMPORARY", "MATERIALIZED", "SCHEMA", "DATABASE", "SEQUENCE", "MACRO",
             "FUNCTION", "TYPE", "TRIGGER"},
            "CREATE ");
  if (or_replace) in.FailExpected("TABLE or VIEW");
  if (in.Accept("INDEX")) return ParseCreateIndex(in, /*join=*/false);
  if (in.Accept("JOIN", "INDEX")) return ParseCreateIndex(in, /*join=*/true);
  if (in.Accept("AGGREGATE", "INDEX")) return ParseCreateAggregateIndex(in);
  if (in.At("UNIQUE"))
    in.Fail(in.offset(), "CREATE UNIQUE INDEX is not supported; use ALTER TABLE ... ADD UNIQUE");
  in.FailExpected("TABLE, VIEW, INDEX, JOIN INDEX or AGGREGATE INDEX");
  return {};
}

ast::Statement ParseDrop(Cursor& in) {
  if (in.Accept("VIEW")) {
    const bool if_exists = in.Accept("IF", "EXISTS");
    return ast::DropView{ParseTableName(in), if_exists};
  }
  const bool table = in.Accept("TABLE");
  if (!table && !in.Accept("INDEX") && !in.Accept("JOIN", "INDEX") &&
      !in.Accept("AGGREGATE", "INDEX")) {
    in.Refuse({"SCHEMA", "DATABASE", "SEQUENCE"}, "DROP ");
    in.FailExpected("TABLE, VIEW or INDEX");
  }
  const bool if_exists = in.Accept("IF", "EXISTS");
  if (table) return ast::DropTable{ParseTableName(in), if_exists, AcceptCascade(in)};
  return ast::DropIndex{in.ExpectName("an index name"), if_exists, AcceptCascade(in)};
}

ast::Statement ParseAlter(Cursor& in) {
  in.Refuse({"VIEW", "INDEX"}, "ALTER ");
  in.Expect("TABLE");
  const bool if_exists = in.Accept("IF", "EXISTS");
  const ast::TableName table = ParseTableName(in);
  if (!if_exists && AtWrite(in)) return ParseMutation(in, table);
  ast::AlterTable alter = {table, if_exists, ParseAlterAction(in)};
  if (in.At(",")) in.FailUnsupported("more than one change in an ALTER TABLE");
  return alter;
}

}  // namespace starbit

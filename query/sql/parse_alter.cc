// ALTER and COMMENT ON.

#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

ast::AlterTable::Action ParseAdd(Cursor& in) {
  if (std::optional<ast::Constraint> constraint = ParseConstraint(in))
    return *std::move(constraint);
  in.Accept("COLUMN");
  const bool if_not_exists = AcceptIfNotExists(in);
  std::vector<ast::Constraint> constraints;
  const ast::ColumnDefinition column = ParseColumnDefinition(in, constraints);
  if (!constraints.empty()) {
    in.Fail(column.name.offset,
            "adding a column with a key or a CHECK is not supported; add that afterwards");
  }
  return ast::AddColumn{column, if_not_exists};
}

ast::AlterColumn ParseAlterColumn(Cursor& in) {
  using enum ast::AlterColumn::Kind;
  in.Accept("COLUMN");
  ast::AlterColumn alter = {kDefault, {.name = in.ExpectName("a column name")}};
  ast::ColumnDefinition& column = alter.column;
  if (in.Accept("SET", "DEFAULT")) {
    column.default_value = ParseExpr(in);
  } else if (in.At("NOT", 1) && (in.At("SET") || in.At("DROP"))) {
    alter.kind = kNotNull;
    column.not_null = in.At("SET");
    in.Advance();
    if (!in.Accept("NOT", "NULL")) in.FailExpected("NOT NULL");
  } else if (in.Accept("ADD", "GENERATED")) {
    alter.kind = kIdentity;
    column.identity = ParseIdentity(in);
  } else if (in.Accept("SET", "DATA") || in.At("TYPE")) {
    in.Expect("TYPE");
    const DeclaredType declared = ParseType(in);
    alter.kind = kType;
    column.type = declared.type;
    column.max_characters = declared.max_characters;
    if (in.Accept("USING")) alter.conversion = ParseExpr(in);
  } else if (!in.Accept("DROP", "DEFAULT") && !in.Accept("DROP", "IDENTITY")) {
    in.FailExpected("TYPE, SET or DROP DEFAULT, SET or DROP NOT NULL, or ADD GENERATED");
  }
  return alter;
}

ast::AlterTable::Action ParseAlterAction(Cursor& in) {
  if (in.Accept("ADD")) return ParseAdd(in);
  if (in.Accept("ALTER")) return ParseAlterColumn(in);
  if (in.Accept("CLUSTER")) return ast::ClusterBy{ParseClusterBy(in)};
  if (in.Accept("DROP", "PARTITION")) return ast::DropPartition{ParseExpr(in)};
  if (in.Accept("DROP", "CONSTRAINT")) {
    const bool if_exists = in.Accept("IF", "EXISTS");
    return ast::DropConstraint{in.ExpectName("a constraint name"), if_exists};
  }
  if (in.Accept("DROP")) {
    in.Refuse({"PRIMARY"}, "DROP ");
    in.Accept("COLUMN");
    const bool if_exists = in.Accept("IF", "EXISTS");
    return ast::DropColumn{in.ExpectName("a column name"), if_exists, AcceptCascade(in)};
  }
  if (in.Accept("RENAME", "TO")) return ast::RenameTable{in.ExpectName("a table name")};
  in.Refuse({"MODIFY"}, "ALTER TABLE with ");
  if (!in.Accept("RENAME")) in.FailExpected("ADD, ALTER, DROP, RENAME or CLUSTER BY");
  in.Accept("COLUMN");
  const ast::Name column = in.ExpectName("a column name");
  in.Expect("TO");
  return ast::RenameColumn{column, in.ExpectName("a column name")};
}

// PostgreSQL's word for a table without those that inherit from it. It may also be a table's name.
void SkipOnly(Cursor& in) {
  const bool at_action = in.At("ADD", 1) || in.At("ALTER", 1) || in.At("DROP", 1) ||
                         in.At("RENAME", 1) || in.At("CLUSTER", 1) || in.At("DELETE", 1) ||
                         in.At("UPDATE", 1);
  if (in.AtName(1) && !at_action) in.Accept("ONLY");
}

}  // namespace

ast::Statement ParseAlter(Cursor& in) {
  in.Refuse({"INDEX", "DATABASE"}, "ALTER ");
  const bool is_view = in.At("VIEW");
  const bool is_sequence = in.At("SEQUENCE");
  const bool is_schema = in.At("SCHEMA");
  if (!is_view && !is_sequence && !is_schema && !in.At("TABLE"))
    in.FailExpected("TABLE, VIEW or SEQUENCE");
  in.Advance();
  const bool if_exists = in.Accept("IF", "EXISTS");
  SkipOnly(in);
  const ast::TableName name = ParseTableName(in);
  if (in.Accept("OWNER", "TO")) {
    in.ExpectLabel("a role");
    return ast::NoEffect();
  }
  if (is_schema) in.FailUnsupported("ALTER SCHEMA");
  if (is_sequence) return ast::AlterSequence{name, if_exists, ParseSequenceOptions(in)};
  if (is_view) {
    if (!in.Accept("RENAME", "TO")) in.FailExpected("RENAME TO");
    return ast::RenameView{name, if_exists, in.ExpectName("a view name")};
  }
  if (!if_exists && AtWrite(in)) return ParseMutation(in, name);
  ast::AlterTable alter = {name, if_exists, ParseAlterAction(in)};
  if (in.At(",")) in.FailUnsupported("more than one change in an ALTER TABLE");
  return alter;
}

ast::Statement ParseComment(Cursor& in) {
  in.Expect("ON");
  ast::Comment comment;
  if (in.Accept("COLUMN")) {
    const ast::ColumnName name = ParseColumnName(in);
    comment = {name.table, name.column};
  } else {
    comment.is_on_schema = in.Accept("SCHEMA");
    if (!comment.is_on_schema && !in.Accept("TABLE") && !in.Accept("VIEW"))
      in.FailUnsupported("a comment on anything but a schema, a table, a view or a column");
    comment.table = ParseTableName(in);
  }
  in.Expect("IS");
  comment.text = ParseExpr(in);
  return comment;
}

}  // namespace starbit

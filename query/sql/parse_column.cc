// The definitions of columns, constraints and sequences, for CREATE and ALTER.

#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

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

// What follows REFERENCES.
void ParseReference(Cursor& in, ast::Constraint& key) {
  key.parent = ParseTableName(in);
  if (in.At("(")) key.parent_columns = in.ExpectNameList("a column name");
  while (true) {
    const uint32_t start = in.offset();
    bool is_heeded = true;
    if (in.Accept("ON", "DELETE") || in.Accept("ON", "UPDATE")) {
      is_heeded = in.Accept("RESTRICT") || in.Accept("NO", "ACTION");
      if (!is_heeded && !in.Accept("SET", "NULL") && !in.Accept("SET", "DEFAULT"))
        in.Expect("CASCADE");
    } else if (in.Accept("INITIALLY", "DEFERRED") || in.Accept("MATCH", "FULL")) {
      is_heeded = false;
    } else if (in.Accept("NOT", "ENFORCED")) {
      key.is_enforced = false;
    } else if (!in.Accept("ENFORCED") && !in.Accept("DEFERRABLE") &&
               !in.Accept("NOT", "DEFERRABLE") && !in.Accept("INITIALLY", "IMMEDIATE") &&
               !in.Accept("MATCH", "SIMPLE")) {
      return;
    }
    if (!is_heeded) key.unheeded = in.TextSince(start);
  }
}

// PostgreSQL's integers that draw from a sequence of their own.
std::optional<Type> ParseSerial(Cursor& in) {
  if (in.Accept("SMALLSERIAL")) return TypeId::kSmallInt;
  if (in.Accept("SERIAL")) return TypeId::kInteger;
  if (in.Accept("BIGSERIAL")) return TypeId::kBigInt;
  return std::nullopt;
}

void ParseColumnType(Cursor& in, ast::ColumnDefinition& column) {
  if (const std::optional<Type> serial = ParseSerial(in)) {
    column.type = *serial;
    column.identity = {ColumnSchema::Identity::kNone};
    return;
  }
  if (in.At("AS") || in.At("GENERATED")) in.FailUnsupported("a computed column");
  const DeclaredType declared = ParseType(in);
  if (in.At("[")) in.FailUnsupported("an array");
  column.type = declared.type;
  column.is_int8 = declared.is_int8;
  column.max_characters = declared.max_characters;
}

}  // namespace

std::optional<ast::Constraint> ParseConstraint(Cursor& in, const ast::Name* column) {
  using enum Constraint::Kind;
  ast::Constraint constraint = {.name = {.offset = in.offset()}};
  if (in.Accept("CONSTRAINT")) constraint.name = in.ExpectName("a constraint name");
  const auto parse_columns = [&] {
    return column != nullptr ? ast::NameList{*column} : in.ExpectNameList("a column name");
  };
  if (in.Accept("PRIMARY")) {
    in.Expect("KEY");
    constraint.kind = kPrimaryKey;
    constraint.columns = parse_columns();
  } else if (in.Accept("UNIQUE")) {
    constraint.kind = kUnique;
    constraint.columns = parse_columns();
  } else if (in.Accept("CHECK")) {
    constraint.kind = kCheck;
    in.Expect("(");
    constraint.condition = ParseExpr(in);
    in.Expect(")");
  } else if (column != nullptr ? in.At("REFERENCES") : in.Accept("FOREIGN", "KEY")) {
    constraint.kind = kForeignKey;
    constraint.columns = parse_columns();
    in.Expect("REFERENCES");
    ParseReference(in, constraint);
  } else {
    const bool names_other =
        column != nullptr && (in.At("NOT") || in.At("NULL") || in.At("DEFAULT"));
    if (!constraint.name.empty() && !names_other) in.FailExpected("a constraint");
    return std::nullopt;
  }
  in.Accept("NOT", "VALID");  // The rows are checked all the same.
  return constraint;
}

ast::ColumnDefinition ParseColumnDefinition(Cursor& in, std::vector<ast::Constraint>& constraints) {
  ast::ColumnDefinition column = {.name = in.ExpectName("a column name")};
  ParseColumnType(in, column);
  bool nullable = false;
  while (true) {
    const uint32_t start = in.offset();
    if (std::optional<ast::Constraint> constraint = ParseConstraint(in, &column.name)) {
      column.not_null |= constraint->kind == Constraint::Kind::kPrimaryKey;
      constraints.push_back(*std::move(constraint));
    } else if (in.Accept("NOT")) {
      in.Expect("NULL");
      column.not_null = true;
    } else if (in.Accept("NULL")) {
      nullable = true;
    } else if (in.At("DEFAULT") || in.At("GENERATED")) {
      if (column.default_value != nullptr || column.identity)
        in.Fail(start, "a column has only one DEFAULT");
      if (in.Accept("GENERATED")) column.identity = ParseIdentity(in);
      if (!column.identity && in.Accept("DEFAULT")) column.default_value = ParseArithmetic(in);
    } else if (in.Accept("CODEC")) {
      if (column.codec.kind != Codec::Kind::kDefault) in.Fail(start, "a column has only one CODEC");
      column.codec = ParseCodec(in);
    } else {
      if (in.At("AS")) in.FailUnsupported("a computed column");
      in.Refuse(
          {"COLLATE", "AUTO_INCREMENT", "AUTOINCREMENT", "IDENTITY", "COMMENT", "MATERIALIZED"});
      return column;
    }
    if (nullable && column.not_null) in.Fail(start, "a column cannot be both NULL and NOT NULL");
  }
}

ast::Identity ParseIdentity(Cursor& in) {
  using enum ColumnSchema::Identity;
  ast::Identity identity = {in.Accept("BY", "DEFAULT") ? kByDefault : kAlways};
  if (identity.kind == kAlways) in.Expect("ALWAYS");
  in.Expect("AS");
  if (!in.Accept("IDENTITY")) in.FailUnsupported("a computed column");
  if (in.Accept("(")) {
    identity.options = ParseSequenceOptions(in);
    in.Expect(")");
  }
  return identity;
}

ast::SequenceOptions ParseSequenceOptions(Cursor& in) {
  ast::SequenceOptions options;
  while (true) {
    const uint32_t start = in.offset();
    const auto set = [&](const ast::Expr*& option, bool has_value = true) {
      if (option != nullptr) in.Fail(start, "this option is given twice");
      option = has_value ? ParseArithmetic(in) : in.NewExpr({.kind = ast::ExprKind::kDefault});
    };
    const bool is_negated = in.Accept("NO");
    if (in.Accept("MINVALUE")) {
      set(options.min, !is_negated);
    } else if (in.Accept("MAXVALUE")) {
      set(options.max, !is_negated);
    } else if (in.Accept("CYCLE")) {
      options.cycles = !is_negated;
    } else if (is_negated) {
      in.FailExpected("MINVALUE, MAXVALUE or CYCLE");
    } else if (in.Accept("START", "WITH") || in.Accept("START")) {
      set(options.start);
    } else if (in.Accept("RESTART")) {
      set(options.restart, in.Accept("WITH") || in.kind() == TokenKind::kNumber || in.At("-"));
    } else if (in.Accept("INCREMENT", "BY") || in.Accept("INCREMENT")) {
      set(options.increment);
    } else if (in.Accept("AS")) {
      options.type = ParseType(in).type;
    } else if (in.Accept("CACHE")) {
      in.ExpectCount("a count", 1, UINT32_MAX);
    } else if (in.Accept("OWNED", "BY")) {
      options.owner = in.Accept("NONE") ? ast::ColumnName() : ParseColumnName(in);
    } else if (in.Accept("SEQUENCE", "NAME")) {
      options.name = ParseTableName(in).name;
    } else {
      return options;
    }
  }
}

ast::ColumnName ParseColumnName(Cursor& in) {
  const ast::TableName parts = ParseTableName(in);
  if (in.Accept(".")) return {parts, in.ExpectLabel("a column name")};
  if (parts.schema.empty())
    in.Fail(parts.name.offset, "the column needs its table, as in shop.city");
  return {{parts.database, parts.schema}, parts.name};
}

}  // namespace starbit

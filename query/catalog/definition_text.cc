#include "query/catalog/definition_text.h"

#include "compute/text/text.h"

namespace starbit {

std::string ColumnList(const TableSchema& table, const std::vector<ColumnId>& columns) {
  std::string list;
  for (const ColumnId column : columns) {
    list += StrCat(list.empty() ? "" : ", ", QuoteName(table.column(column).name));
  }
  return StrCat("(", list, ")");
}

std::string DeclaredTypeOf(const ColumnSchema& column) {
  if (column.max_characters == 0) return column.type.ToString();
  return StrCat("VARCHAR(", column.max_characters, ")");
}

std::optional<std::string> DefaultSql(const Catalog& catalog, const ColumnSchema& column) {
  if (column.defaults_to_uuid) return "uuid()";
  if (const Sequence* sequence = catalog.FindSequence(column.sequence))
    return StrCat("nextval(", QuoteString(QuoteQualified(sequence->schema_name, sequence->name)),
                  ")");
  if (column.default_value.is_null()) return std::nullopt;
  if (!column.defaults_to_now) return ToSqlLiteral(column.default_value);
  return column.type.id == TypeId::kDate ? "current_date" : "current_timestamp";
}

std::optional<std::string> IdentitySql(const Catalog& catalog, const ColumnSchema& column) {
  using enum ColumnSchema::Identity;
  if (column.identity == kNone) return std::nullopt;
  const Sequence& sequence = *catalog.FindSequence(column.sequence);
  const bool is_usual = sequence.start == 1 && sequence.increment == 1;
  return StrCat("GENERATED ", column.identity == kAlways ? "ALWAYS" : "BY DEFAULT", " AS IDENTITY",
                is_usual ? ""
                         : StrCat(" (START ", sequence.start, " INCREMENT ", sequence.increment,
                                  " MINVALUE ", sequence.min, " MAXVALUE ", sequence.max, ")"));
}

std::string ConstraintSql(const Catalog& catalog, const Table& table,
                          const Constraint& constraint) {
  const TableSchema& schema = table.schema;
  const size_t i = constraint.position;
  const std::string columns = ColumnList(schema, constraint.columns);
  const auto named = [](std::string_view name, const std::string& sql) {
    return name.empty() ? sql : StrCat("CONSTRAINT ", QuoteName(name), " ", sql);
  };
  switch (constraint.kind) {
    case Constraint::Kind::kPrimaryKey:
      return named(schema.primary_key_name, "PRIMARY KEY " + columns);
    case Constraint::Kind::kUnique:
      return named(i < schema.unique_key_names.size() ? schema.unique_key_names[i] : "",
                   "UNIQUE " + columns);
    case Constraint::Kind::kCheck:
      return named(schema.checks[i].name,
                   StrCat("CHECK (", schema.Format(*schema.checks[i].condition), ")"));
    case Constraint::Kind::kForeignKey:
      break;
  }
  const ForeignKey& key = schema.foreign_keys[i];
  const TableSchema& parent = catalog.table(key.ParentOf(table.id)).schema;
  return named(key.name,
               StrCat("FOREIGN KEY ", columns, " REFERENCES ", parent.SqlName(), " ",
                      ColumnList(parent, key.parent_key), key.is_enforced ? "" : " NOT ENFORCED"));
}

}  // namespace starbit

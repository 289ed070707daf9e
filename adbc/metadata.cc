#include "adbc/metadata.h"

#include <arrow-adbc/adbc.h>

#include <algorithm>
#include <map>
#include <utility>

#include "adbc/nested_batch.h"
#include "starbit.h"

namespace starbit::adbc {
namespace {

NestedField Required(const char* name) { return {name, "u", {}, false}; }

NestedField ListOf(const char* name, std::vector<NestedField> members) {
  return {name, "+l", {{"item", "+s", std::move(members)}}};
}

std::vector<NestedField> ObjectFields() {
  const NestedField columns = ListOf("table_columns", {Required("column_name"),
                                                       {"ordinal_position", "i"},
                                                       {"remarks", "u"},
                                                       {"xdbc_data_type", "s"},
                                                       {"xdbc_type_name", "u"},
                                                       {"xdbc_column_size", "i"},
                                                       {"xdbc_decimal_digits", "s"},
                                                       {"xdbc_num_prec_radix", "s"},
                                                       {"xdbc_nullable", "s"},
                                                       {"xdbc_column_def", "u"},
                                                       {"xdbc_sql_data_type", "s"},
                                                       {"xdbc_datetime_sub", "s"},
                                                       {"xdbc_char_octet_length", "i"},
                                                       {"xdbc_is_nullable", "u"},
                                                       {"xdbc_scope_catalog", "u"},
                                                       {"xdbc_scope_schema", "u"},
                                                       {"xdbc_scope_table", "u"},
                                                       {"xdbc_is_autoincrement", "b"},
                                                       {"xdbc_is_generatedcolumn", "b"}});
  const NestedField usage = ListOf("constraint_column_usage", {{"fk_catalog", "u"},
                                                               {"fk_db_schema", "u"},
                                                               Required("fk_table"),
                                                               Required("fk_column_name")});
  const NestedField constraints =
      ListOf("table_constraints", {{"constraint_name", "u"},
                                   Required("constraint_type"),
                                   {"constraint_column_names", "+l", {{"item", "u"}}, false},
                                   usage});
  const NestedField tables = ListOf(
      "db_schema_tables", {Required("table_name"), Required("table_type"), columns, constraints});
  return {{"catalog_name", "u"}, ListOf("catalog_db_schemas", {{"db_schema_name", "u"}, tables})};
}

Datum TextOf(const std::optional<std::string>& text) { return text ? Datum::Text(*text) : Datum(); }

Datum NumberOf(const std::optional<std::string>& text) {
  return text ? Datum::Number(std::stoll(*text)) : Datum();
}

// The items of each catalog, schema or table, by the names that lead to it.
class Groups {
 public:
  std::vector<Datum>& At(const TextRow& row, ptrdiff_t names) {
    return items_[{row.begin(), row.begin() + names}];
  }
  Datum Take(const TextRow& row, ptrdiff_t names, bool is_wanted) {
    return is_wanted ? Datum::Of(std::move(At(row, names))) : Datum();
  }

 private:
  std::map<TextRow, std::vector<Datum>> items_;
};

absl::Status GroupColumns(Link& link, const ObjectFilter& filter, Groups& columns) {
  const auto rows = link.Fetch(
      "SELECT table_catalog, table_schema, table_name, column_name, ordinal_position, "
      "column_comment, "
      "data_type, coalesce(character_maximum_length, numeric_precision), numeric_scale, "
      "(is_nullable = 'YES')::INTEGER, column_default, is_nullable, (is_identity = 'YES')::INTEGER "
      "FROM information_schema.columns WHERE column_name LIKE ? ORDER BY ordinal_position",
      {filter.column == nullptr ? "%" : filter.column});
  STARBIT_ADBC_TRY(rows.status());
  const Datum none;
  for (const TextRow& row : *rows) {
    columns.At(row, 3).push_back(
        Datum::Of({TextOf(row[3]), NumberOf(row[4]), TextOf(row[5]), none, TextOf(row[6]),
                   NumberOf(row[7]), NumberOf(row[8]), none, NumberOf(row[9]), TextOf(row[10]),
                   none, none, none, TextOf(row[11]), none, none, none, NumberOf(row[12])}));
  }
  return absl::OkStatus();
}

absl::Status GroupConstraints(Link& link, Groups& constraints) {
  const auto rows = link.Fetch(
      "SELECT DISTINCT c.table_catalog, c.table_schema, c.table_name, c.constraint_name, "
      "c.constraint_type, "
      "  k.column_name, p.table_catalog, p.table_schema, p.table_name, p.column_name, "
      "k.ordinal_position "
      "FROM information_schema.table_constraints c "
      "LEFT JOIN information_schema.key_column_usage k "
      "  USING (table_catalog, table_schema, table_name, constraint_name) "
      "LEFT JOIN system.foreign_keys f ON f.schema_name = c.table_schema "
      "  AND f.table_name = c.table_name AND f.name = c.constraint_name "
      "LEFT JOIN information_schema.referential_constraints r "
      "  ON r.constraint_schema = c.table_schema AND r.constraint_name = c.constraint_name "
      "LEFT JOIN information_schema.key_column_usage p ON p.table_catalog = c.table_catalog "
      "  AND p.table_schema = f.parent_schema_name AND p.table_name = f.parent_table "
      "  AND p.constraint_name = r.unique_constraint_name AND p.ordinal_position = "
      "k.ordinal_position "
      "ORDER BY 4, k.ordinal_position");
  STARBIT_ADBC_TRY(rows.status());
  for (const TextRow& row : *rows) {
    std::vector<Datum>& own = constraints.At(row, 3);
    if (own.empty() || own.back().items[0].text != row[3])
      own.push_back(Datum::Of({TextOf(row[3]), TextOf(row[4]), Datum::Of({}), Datum::Of({})}));
    if (row[5]) own.back().items[2].items.push_back(TextOf(row[5]));
    if (row[9]) {
      own.back().items[3].items.push_back(
          Datum::Of({TextOf(row[6]), TextOf(row[7]), TextOf(row[8]), TextOf(row[9])}));
    }
  }
  return absl::OkStatus();
}

absl::Status GroupTables(Link& link, const ObjectFilter& filter, Groups& tables) {
  const bool has_columns = filter.depth == ADBC_OBJECT_DEPTH_COLUMNS;
  Groups columns;
  Groups constraints;
  if (has_columns) STARBIT_ADBC_TRY(GroupColumns(link, filter, columns));
  if (has_columns) STARBIT_ADBC_TRY(GroupConstraints(link, constraints));
  const auto rows = link.Fetch(
      "SELECT table_catalog, table_schema, table_name, table_type FROM information_schema.tables "
      "WHERE table_name LIKE ? ORDER BY ALL",
      {filter.table == nullptr ? "%" : filter.table});
  STARBIT_ADBC_TRY(rows.status());
  for (const TextRow& row : *rows) {
    bool is_wanted = filter.table_types == nullptr;
    for (const char* const* type = filter.table_types; !is_wanted && *type != nullptr; ++type)
      is_wanted = row[3] == *type;
    if (!is_wanted) continue;
    tables.At(row, 2).push_back(
        Datum::Of({TextOf(row[2]), TextOf(row[3]), columns.Take(row, 3, has_columns),
                   constraints.Take(row, 3, has_columns)}));
  }
  return absl::OkStatus();
}

}  // namespace

void ListInfo(std::span<const uint32_t> codes, ArrowArrayStream* out) {
  enum Member { kString, kBool, kInt64 };
  const std::map<uint32_t, Datum> known = {
      {ADBC_INFO_VENDOR_NAME, Datum::OfUnion(kString, Datum::Text("Starbit"))},
      {ADBC_INFO_VENDOR_VERSION, Datum::OfUnion(kString, Datum::Text(starbit_version()))},
      {ADBC_INFO_VENDOR_SQL, Datum::OfUnion(kBool, Datum::Number(1))},
      {ADBC_INFO_VENDOR_SUBSTRAIT, Datum::OfUnion(kBool, Datum::Number(0))},
      {ADBC_INFO_DRIVER_NAME, Datum::OfUnion(kString, Datum::Text("ADBC Starbit Driver"))},
      {ADBC_INFO_DRIVER_VERSION, Datum::OfUnion(kString, Datum::Text(starbit_version()))},
      {ADBC_INFO_DRIVER_ADBC_VERSION, Datum::OfUnion(kInt64, Datum::Number(ADBC_VERSION_1_1_0))}};
  std::vector<Datum> rows;
  for (const auto& [code, value] : known) {
    if (codes.data() == nullptr || std::ranges::count(codes, code) > 0)
      rows.push_back(Datum::Of({Datum::Number(code), value}));
  }
  const NestedField entries = {
      "entries", "+s", {{"key", "i", {}, false}, {"value", "+l", {{"item", "i"}}}}, false};
  ExportNestedRows({{"info_name", "I", {}, false},
                    {"info_value",
                     "+ud:0,1,2,3,4,5",
                     {{"string_value", "u"},
                      {"bool_value", "b"},
                      {"int64_value", "l"},
                      {"int32_bitmask", "i"},
                      {"string_list", "+l", {{"item", "u"}}},
                      {"int32_to_int32_list_map", "+m", {entries}}}}},
                   rows, out);
}

void ListTableTypes(ArrowArrayStream* out) {
  const auto row = [](const char* type) { return Datum::Of({Datum::Text(type)}); };
  ExportNestedRows({Required("table_type")},
                   {row("BASE TABLE"), row("LOCAL TEMPORARY"), row("VIEW")}, out);
}

absl::Status ListObjects(Link& link, const ObjectFilter& filter, ArrowArrayStream* out) {
  const bool has_schemas = filter.depth != ADBC_OBJECT_DEPTH_CATALOGS;
  const bool has_tables = has_schemas && filter.depth != ADBC_OBJECT_DEPTH_DB_SCHEMAS;
  Groups tables;
  if (has_tables) STARBIT_ADBC_TRY(GroupTables(link, filter, tables));
  const auto rows = link.Fetch(
      "SELECT catalog_name, schema_name, schema_name LIKE ? FROM information_schema.schemata "
      "WHERE catalog_name LIKE ? ORDER BY ALL",
      {filter.schema == nullptr ? "%" : filter.schema,
       filter.catalog == nullptr ? "%" : filter.catalog});
  STARBIT_ADBC_TRY(rows.status());
  std::vector<Datum> catalogs;
  for (const TextRow& row : *rows) {
    if (catalogs.empty() || catalogs.back().items[0].text != row[0])
      catalogs.push_back(Datum::Of({TextOf(row[0]), has_schemas ? Datum::Of({}) : Datum()}));
    if (has_schemas && row[2] == "true")
      catalogs.back().items[1].items.push_back(
          Datum::Of({TextOf(row[1]), tables.Take(row, 2, has_tables)}));
  }
  ExportNestedRows(ObjectFields(), catalogs, out);
  return absl::OkStatus();
}

}  // namespace starbit::adbc

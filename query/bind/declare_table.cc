#include "query/bind/declare_table.h"

#include <utility>

#include <absl/strings/ascii.h>

#include "formats/column_names.h"
#include "formats/file_options.h"
#include "query/bind/binder.h"
#include "query/bind/table_text.h"

namespace starbit {
namespace {

StatusOr<size_t> FindFileField(std::string_view option, std::string_view name,
                               std::span<const Field> fields) {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (SameName(fields[i].name, name)) return i;
  }
  return InvalidArgument(option, " names ", QuoteName(name), ", but the columns are ",
                         ListNames(NamesOfFields(fields)));
}

StatusOr<std::string> KeyClause(std::string_view option, std::span<const std::string> names,
                                std::span<const Field> fields) {
  for (const std::string& name : names) {
    STARBIT_RETURN_IF_ERROR(FindFileField(option, name, fields).status());
  }
  return names.empty() ? "" : StrCat("(", ListNames(names), ")");
}

// Text that names no field is taken as an expression.
std::string NameOrExpression(const std::string& text, std::span<const Field> fields) {
  if (FindFileField("", text, fields).ok()) return QuoteName(text);
  return text.empty() ? " " : text;  // An empty one must fail to parse, and not be left out.
}

}  // namespace

StatusOr<DeclaredTable> DeclareTable(const TablePlace& place, std::span<const Field> fields,
                                     const LoadOptions& options, const Catalog& catalog) {
  const auto option = [&](const char* text) { return NameOption(options.option_style, text); };
  std::vector<std::string> types;
  for (const Field& field : fields) types.push_back(field.type.ToString());
  for (const auto& [column, type] : options.types) {
    STARBIT_ASSIGN_OR_RETURN(const size_t position, FindFileField(option("types"), column, fields));
    types[position] = std::string(absl::StripAsciiWhitespace(type));
  }
  TableText parts{QuoteQualified(place.schema_name, place.name)};
  for (size_t i = 0; i < fields.size(); ++i)
    parts.columns.push_back(StrCat(QuoteName(fields[i].name), " ", types[i]));
  STARBIT_ASSIGN_OR_RETURN(parts.primary_key,
                           KeyClause(option("primary_key"), options.primary_key, fields));
  STARBIT_ASSIGN_OR_RETURN(parts.order_by, KeyClause(option("order_by"), options.order_by, fields));
  if (options.partition_by.has_value())
    parts.partition_by = NameOrExpression(*options.partition_by, fields);
  for (const std::string& key : options.cluster_by)
    parts.cluster_by +=
        StrCat(parts.cluster_by.empty() ? "(" : ", ", NameOrExpression(key, fields));
  if (!parts.cluster_by.empty()) parts.cluster_by += ")";
  std::string sql = parts.Sql(TableText::Layout::kColumnPerLine);

  const auto bind = [&]() -> StatusOr<BoundStatement> {
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(sql, {}));
    return Bind(parsed, catalog);
  };
  StatusOr<BoundStatement> bound = bind();
  if (!bound.ok()) {
    const Status error = WithContext(bound.status(), "in the CREATE TABLE made for the files");
    // The message shows that statement, but the caller has no text that a position could refer to.
    return MakeError(error.code(), DetailsOf(WithoutPosition(error)), MessageOf(error));
  }
  auto* create = std::get_if<BoundCreateTable>(&*bound);
  if (create == nullptr || create->schema.columns.size() != fields.size()) {
    return InvalidArgument(option("types"), " takes one type for a column, and ",
                           option("partition_by"), " one expression");
  }
  if (create->schema.cluster_by.size() != options.cluster_by.size())
    return InvalidArgument(option("cluster_by"), " takes one column or expression for each key");
  return DeclaredTable{std::move(sql), std::move(create->schema)};
}

}  // namespace starbit

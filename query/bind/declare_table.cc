#include "query/bind/declare_table.h"

#include <utility>

#include <absl/strings/ascii.h>

#include "formats/column_names.h"
#include "query/bind/binder.h"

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

StatusOr<std::string> KeyClause(std::string_view option, std::string_view keywords,
                                std::span<const std::string> names, std::span<const Field> fields) {
  for (const std::string& name : names) {
    STARBIT_RETURN_IF_ERROR(FindFileField(option, name, fields).status());
  }
  return names.empty() ? "" : StrCat(" ", keywords, " (", ListNames(names), ")");
}

}  // namespace

StatusOr<DeclaredTable> DeclareTable(std::string_view name, std::span<const Field> fields,
                                     const LoadOptions& options, const Catalog& catalog) {
  std::vector<std::string> types;
  for (const Field& field : fields) types.push_back(field.type.ToString());
  for (const auto& [column, type] : options.types) {
    STARBIT_ASSIGN_OR_RETURN(const size_t position, FindFileField("--types", column, fields));
    types[position] = std::string(absl::StripAsciiWhitespace(type));
  }
  std::string sql = StrCat("CREATE TABLE ", QuoteName(name), " (");
  for (size_t i = 0; i < fields.size(); ++i) {
    sql += StrCat(i == 0 ? "\n  " : ",\n  ", QuoteName(fields[i].name), " ", types[i]);
  }
  STARBIT_ASSIGN_OR_RETURN(const std::string primary_key,
                           KeyClause("--primary-key", "PRIMARY KEY", options.primary_key, fields));
  STARBIT_ASSIGN_OR_RETURN(const std::string order_by,
                           KeyClause("--order-by", "ORDER BY", options.order_by, fields));
  sql += StrCat("\n)", primary_key, order_by);
  if (options.partition_by.has_value()) {
    const bool is_name = FindFileField("", *options.partition_by, fields).ok();
    sql += " PARTITION BY " + (is_name ? QuoteName(*options.partition_by) : *options.partition_by);
  }

  const auto bind = [&]() -> StatusOr<BoundStatement> {
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(sql, {}));
    return Bind(parsed, catalog);
  };
  StatusOr<BoundStatement> bound = bind();
  if (!bound.ok()) return WithContext(bound.status(), "in the CREATE TABLE made for the files");
  auto* create = std::get_if<BoundCreateTable>(&*bound);
  if (create == nullptr || create->schema.columns.size() != fields.size()) {
    return InvalidArgument(
        "--types takes one type for a column, and --partition-by one expression");
  }
  return DeclaredTable{std::move(sql), std::move(create->schema)};
}

}  // namespace starbit

#include "formats/column_names.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "formats/text/cell.h"

namespace starbit {

Status TooManyColumns() {
  return InvalidArgument("there are more than the limit of ", kMaxFileColumns, " columns");
}

std::vector<std::string> DistinctNames(std::vector<std::string> names) {
  absl::flat_hash_set<std::string> taken;
  for (const std::string& name : names) taken.insert(absl::AsciiStrToLower(name));
  absl::flat_hash_map<std::string, size_t> copies;
  for (std::string& name : names) {
    const std::string key = absl::AsciiStrToLower(name);
    size_t& copy = copies[key];
    if (++copy == 1) continue;
    while (!taken.insert(StrCat(key, "_", copy)).second) ++copy;
    name += StrCat("_", copy);
  }
  return names;
}

std::vector<std::string> UsableNames(std::span<const std::string> names) {
  std::vector<std::string> usable;
  for (const std::string& name : names) {
    usable.emplace_back(TrimSpace(name));
    if (usable.back().empty()) usable.back() = StrCat("column", usable.size());
  }
  return DistinctNames(std::move(usable));
}

std::optional<size_t> MatchColumn(std::string_view name, const TableSchema& table) {
  if (const std::optional<size_t> column = table.FindColumn(name)) return column;
  name = TrimSpace(name);
  if (const std::optional<size_t> column = table.FindColumn(name)) return column;
  // Its CREATE TABLE may have passed through a tool that changes line ends.
  const std::string with_feeds = absl::StrReplaceAll(ToAbsl(name), {{"\r\n", "\n"}, {"\r", "\n"}});
  if (const std::optional<size_t> column = table.FindColumn(with_feeds)) return column;
  return table.FindColumn(absl::StrReplaceAll(ToAbsl(name), {{" ", "_"}, {"-", "_"}}));
}

StatusOr<std::vector<std::string>> MatchColumns(std::string_view subject,
                                                std::span<const std::string> names,
                                                const TableSchema& table) {
  const std::vector<std::string> usable = UsableNames(names);
  std::vector<std::string> matched;
  std::vector<bool> is_named(table.columns.size());
  for (size_t i = 0; i < names.size(); ++i) {
    std::optional<size_t> column = MatchColumn(names[i], table);
    const bool is_repeat = column.has_value() && is_named[*column];
    if (!column.has_value() || is_repeat) column = MatchColumn(usable[i], table);
    if (!column.has_value() || is_named[*column]) {
      const std::string name = Cell::Of(names[i], Cell::Form::kString).Describe();
      if (is_repeat) return InvalidArgument(subject, " names ", name, " twice");
      return InvalidArgument(subject, " names ", name, " in column ", i + 1,
                             ", but the columns of ", QuoteName(table.name), " are ",
                             ListNames(NamesOfColumns(table)));
    }
    is_named[*column] = true;
    matched.push_back(table.columns[*column].name);
  }
  for (size_t i = 0; i < is_named.size(); ++i) {
    const ColumnSchema& column = table.columns[i];
    if (is_named[i] || !column.not_null || !column.default_value.is_null()) continue;
    return InvalidArgument(subject, " lacks the column ", QuoteName(column.name),
                           ", which is NOT NULL and has no default");
  }
  return matched;
}

std::vector<std::string> NamesOfColumns(const TableSchema& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const ColumnSchema& column : table.columns) names.push_back(column.name);
  return names;
}

std::vector<std::string> NamesOfFields(std::span<const Field> fields) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

std::string ListNames(std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names) list += StrCat(list.empty() ? "" : ", ", QuoteName(name));
  return list;
}

}  // namespace starbit

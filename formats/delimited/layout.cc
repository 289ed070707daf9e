#include "formats/delimited/layout.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "formats/delimited/record_splitter.h"

namespace starbit {
namespace {

constexpr std::array kUsualDelimiters = {',', '\t', '|', ';'};

bool HasExtension(std::string_view path, std::string_view extension) {
  return absl::EndsWithIgnoreCase(ToAbsl(path), ToAbsl(extension)) ||
         absl::EndsWithIgnoreCase(ToAbsl(path), StrCat(extension, ".gz"));
}

std::optional<char> DelimiterOfName(std::string_view path) {
  if (HasExtension(path, ".csv")) return ',';
  if (HasExtension(path, ".tsv") || HasExtension(path, ".tab")) return '\t';
  if (HasExtension(path, ".psv") || IsTblFile(path)) return '|';
  return std::nullopt;
}

// Lines end with a lone CR if nothing else ends one. Quoted fields may hold LF even then.
char DetectNewline(std::string_view sample, char delimiter) {
  const size_t carriage_return = sample.find('\r');
  if (carriage_return == std::string_view::npos || carriage_return + 1 == sample.size())
    return '\n';
  if (sample[carriage_return + 1] == '\n') return '\n';
  bool inside = false;
  for (const char byte : sample) {
    inside ^= byte == kQuote;
    if (byte == '\n' && !inside) return '\n';
  }
  return SizeOfWholeRecords(sample, {delimiter, '\r'}) > 0 ? '\r' : '\n';
}

std::span<const Cell> WithoutTrailingBlank(std::span<const Cell> cells) {
  return cells.size() > 1 && cells.back().is_blank() ? cells.first(cells.size() - 1) : cells;
}

std::optional<size_t> FindColumn(const Cell& name, const TableSchema& schema) {
  const std::string text = name.Unescaped();
  const std::optional<size_t> column = schema.FindColumn(text);
  return column.has_value() ? column : schema.FindColumn(TrimSpace(text));
}

size_t CountKnownNames(std::span<const Cell> names, const TableSchema& schema) {
  return std::count_if(names.begin(), names.end(),
                       [&](const Cell& name) { return FindColumn(name, schema).has_value(); });
}

// How the first record looks when it is split by one dialect.
struct Trial {
  Dialect dialect;
  size_t field_count = 0;
  bool fits_table = false;
};

Trial Try(char delimiter, std::string_view sample, const TableSchema& schema, bool has_header) {
  Trial trial{.dialect = {delimiter, DetectNewline(sample, delimiter)}};
  const std::string text = std::string(sample) + trial.dialect.newline;
  size_t lines_before = 0;
  const StatusOr<std::vector<Cell>> cells =
      RecordSplitter(text, trial.dialect).NextNonBlank(FieldsToExamine(schema), lines_before);
  if (!cells.ok()) return trial;
  const std::span<const Cell> filled = WithoutTrailingBlank(*cells);
  const size_t columns = schema.columns.size();
  trial.field_count = cells->size();
  trial.fits_table = has_header ? CountKnownNames(filled, schema) == filled.size()
                                : cells->size() == columns || filled.size() == columns;
  return trial;
}

std::string ListColumns(const TableSchema& schema) {
  std::string list;
  for (const ColumnSchema& column : schema.columns) {
    list += StrCat(list.empty() ? "" : ", ", QuoteName(column.name));
  }
  return list;
}

}  // namespace

bool IsTblFile(std::string_view path) { return HasExtension(path, ".tbl"); }

bool HasHeader(std::string_view path, const LoadOptions& options) {
  return options.header.value_or(!IsTblFile(path));
}

StatusOr<Dialect> DetectDialect(std::string_view path, std::string_view sample,
                                const TableSchema& schema, const LoadOptions& options) {
  if (sample.starts_with("\xFF\xFE") || sample.starts_with("\xFE\xFF") ||
      sample.substr(0, 2).find('\0') != std::string_view::npos) {
    return InvalidArgument("the file is UTF-16 or binary; convert it to UTF-8 text");
  }
  if (options.delimiter.has_value()) {
    const char delimiter = *options.delimiter;
    if (!absl::ascii_isascii(delimiter) || delimiter == kQuote || delimiter == '\0' ||
        delimiter == '\r' || delimiter == '\n') {
      return InvalidArgument("the delimiter must be ASCII, and not a quote, a line end or NUL");
    }
    return Dialect{delimiter, DetectNewline(sample, delimiter)};
  }

  const bool has_header = HasHeader(path, options);
  const std::optional<char> named = DelimiterOfName(path);
  Trial best = Try(named.value_or(','), sample, schema, has_header);
  if (named.has_value() && best.fits_table) return best.dialect;
  size_t fitting = 0;
  for (const char delimiter : kUsualDelimiters) {
    const Trial trial = Try(delimiter, sample, schema, has_header);
    if (trial.field_count < 2) continue;
    // If none fits, the one that gives the most fields leads to the most useful error.
    if (trial.fits_table || (!best.fits_table && trial.field_count > best.field_count))
      best = trial;
    if (trial.fits_table) ++fitting;
  }
  if (fitting > 1) {
    return InvalidArgument("more than one delimiter fits the first line; choose with --delimiter");
  }
  return best.dialect;
}

StatusOr<std::vector<size_t>> MatchHeader(std::span<const Cell> names, const TableSchema& schema) {
  names = WithoutTrailingBlank(names);
  std::vector<size_t> columns;
  std::vector<bool> named(schema.columns.size());
  for (const Cell& name : names) {
    const std::optional<size_t> column = FindColumn(name, schema);
    if (!column.has_value()) {
      const bool looks_like_data = 2 * CountKnownNames(names, schema) < names.size();
      return InvalidArgument("the header names ", name.Describe(), " in column ",
                             columns.size() + 1, ", but the columns of ", QuoteName(schema.name),
                             " are ", ListColumns(schema),
                             looks_like_data ? "; if the first line is data, use --no-header" : "");
    }
    if (named[*column]) return InvalidArgument("the header names ", name.Describe(), " twice");
    named[*column] = true;
    columns.push_back(*column);
  }
  for (size_t i = 0; i < named.size(); ++i) {
    const ColumnSchema& column = schema.columns[i];
    if (!named[i] && column.not_null && column.default_value.is_null()) {
      return InvalidArgument("the header lacks the column ", QuoteName(column.name),
                             ", which is NOT NULL and has no default");
    }
  }
  return columns;
}

}  // namespace starbit

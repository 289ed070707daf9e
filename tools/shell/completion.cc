#include "tools/shell/completion.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "tools/support/text.h"

namespace starbit::tools {
namespace {

constexpr char kKeywords[] =
    "ADD ALL ALTER ANALYZE AND ANTI ANY AS ASC AVG BEGIN BETWEEN BIGINT BOOLEAN BY CASCADE CASE "
    "CAST "
    "COALESCE CODEC COLUMN COMMIT COPY COUNT CREATE CROSS CUBE DATE DECIMAL DEFAULT DELETE DESC "
    "DESCRIBE DISTINCT DOUBLE DROP ELSE END EXCEPT EXISTS EXPLAIN EXTRACT FALSE FILTER FIRST FLOAT "
    "FROM FULL GROUP GROUPING HAVING IF ILIKE IN INDEX INNER INSERT INTEGER INTERSECT INTERVAL "
    "INTO "
    "IS JOIN KEY LAST LEFT LIKE LIMIT MAX MIN NATURAL NOT NULL NULLS OFFSET ON OPTIMIZE OR ORDER "
    "OUTER OVER OVERWRITE PARTITION PRIMARY RENAME REPLACE RIGHT ROLLBACK ROLLUP SELECT SEMI SET "
    "SETTINGS SHOW SMALLINT SUM TABLE TABLES THEN TIMESTAMP TINYINT TO TRUE TRUNCATE UNION UNIQUE "
    "UPDATE USING VALUES VARCHAR VIEW WHEN WHERE WINDOW WITH";

struct KnownColumn {
  std::string table;
  std::string name;
};

// Empty if they cannot be read, which is no reason to disturb the typing.
std::vector<KnownColumn> ReadColumns(Connection& connection) {
  std::vector<KnownColumn> columns;
  absl::StatusOr<Result> result = connection.Query("SELECT * FROM system.columns");
  while (result.ok()) {
    const std::optional<Batch> batch = result->Next().value_or(std::nullopt);
    if (!batch.has_value()) break;
    for (size_t row = 0; row < batch->row_count(); ++row) {
      columns.push_back({batch->column(0).ToString(row), batch->column(1).ToString(row)});
    }
  }
  return columns;
}

// The word that ends `text`, with its opening quote if that is not closed yet.
std::string LastWord(std::string_view text) {
  SqlScanner scanner;
  SqlScanner::Piece last{SqlScanner::Kind::kSpace};
  for (; !text.empty(); text.remove_prefix(last.text.size())) last = scanner.Next(text);
  const bool is_open_name = scanner.is_in_quotes() && last.text.starts_with('"');
  return std::string(last.kind == SqlScanner::Kind::kWord || is_open_name ? last.text : "");
}

// The parser knows best which names need quotes.
std::string NameAsSql(const Connection& connection, const std::string& name, bool quote) {
  if (!quote && std::all_of(name.begin(), name.end(), SqlScanner::IsWordByte) &&
      connection.Prepare("SELECT 1 FROM " + name).ok()) {
    return name;
  }
  std::string quoted;
  AppendQuoted(name, '"', quoted);
  return quoted;
}

}  // namespace

Completions Complete(Connection& connection, std::string_view before_cursor) {
  const std::string word = LastWord(before_cursor);
  const bool is_quoted = word.starts_with('"');
  const std::string start = word.substr(is_quoted ? 1 : 0);
  std::string_view before = before_cursor.substr(0, before_cursor.size() - word.size());
  const bool is_qualified = before.ends_with('.');
  before = before.substr(0, before.find_last_not_of(". ") + 1);
  const std::string previous = absl::AsciiStrToUpper(LastWord(before));
  const bool wants_table =
      std::set<std::string>{"FROM", "JOIN", "INTO", "UPDATE", "DESCRIBE"}.contains(previous);

  const std::vector<KnownColumn> columns = ReadColumns(connection);
  const auto is_of_qualifier = [&](const KnownColumn& column) {
    return absl::EqualsIgnoreCase(column.table, previous);
  };
  // Any other qualifier is an alias, which could stand for any table.
  const bool names_table =
      is_qualified && std::any_of(columns.begin(), columns.end(), is_of_qualifier);

  std::set<std::string> words;
  const auto offer = [&](const std::string& name) {
    // A name with control characters would act on the terminal.
    if (absl::StartsWithIgnoreCase(name, start) && ForTerminal(name).text == name) {
      words.insert(NameAsSql(connection, name, is_quoted));
    }
  };
  for (const KnownColumn& column : columns) {
    if (!is_qualified) offer(column.table);
    if (!wants_table && (!names_table || is_of_qualifier(column))) offer(column.name);
  }
  if (!is_qualified && !is_quoted && !wants_table) {
    const bool in_lower_case = !start.empty() && absl::ascii_islower(start[0]);
    for (const absl::string_view keyword : absl::StrSplit(kKeywords, ' ')) {
      if (!absl::StartsWithIgnoreCase(keyword, start)) continue;
      words.insert(in_lower_case ? absl::AsciiStrToLower(keyword) : std::string(keyword));
    }
  }
  return {word.size(), {words.begin(), words.end()}};
}

}  // namespace starbit::tools

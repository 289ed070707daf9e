#include "tools/shell/completion.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "tools/support/fetch.h"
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
  return SqlIdentifier(name);
}

Completions CompletePath(const std::string& typed) {
  const std::string folder = typed.substr(0, typed.rfind('/') + 1);
  const std::string start = typed.substr(folder.size());
  std::set<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder + ".", error)) {
    const std::string name = entry.path().filename();
    const bool is_plain = ForTerminal(name).text == name && name.find('\'') == std::string::npos;
    if (is_plain && name.starts_with(start) && !(start.empty() && name.starts_with('.')))
      names.insert(entry.is_directory(error) ? name + "/" : name);
  }
  return {start.size(), {names.begin(), names.end()}};
}

// Whether a string that follows `text` is a path.
bool ExpectsPath(std::string_view text) {
  const std::string word =
      absl::AsciiStrToLower(LastWord(text.substr(0, text.find_last_not_of("([ ") + 1)));
  return word == "from" || word == "join" || word == "to" || word.starts_with("read");
}

Completions CompleteWord(Connection& connection, std::string_view before_cursor) {
  const std::string word = LastWord(before_cursor);
  const bool is_quoted = word.starts_with('"');
  const std::string start = word.substr(is_quoted ? 1 : 0);
  std::string_view before = before_cursor.substr(0, before_cursor.size() - word.size());
  const bool is_qualified = before.ends_with('.');
  before = before.substr(0, before.find_last_not_of(". ") + 1);
  const std::string previous = absl::AsciiStrToUpper(LastWord(before));
  const bool wants_table =
      std::set<std::string>{"FROM", "JOIN", "INTO", "UPDATE", "DESCRIBE"}.contains(previous);

  // A failure is no reason to disturb the typing.
  const auto read = [&](const char* sql) { return FetchRows(connection, sql).value_or(Rows()); };
  const Rows columns = read("SELECT table_name, column_name FROM information_schema.columns");
  const auto is_of_qualifier = [&](const std::vector<std::string>& column) {
    return absl::EqualsIgnoreCase(column[0], previous);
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
  for (const std::vector<std::string>& column : columns) {
    if (!is_qualified) offer(column[0]);
    if (!wants_table && (!names_table || is_of_qualifier(column))) offer(column[1]);
  }
  if (!is_qualified && !is_quoted && !wants_table) {
    const bool in_lower_case = !start.empty() && absl::ascii_islower(start[0]);
    std::vector<std::string> known = absl::StrSplit(kKeywords, ' ');
    // They are many, and would get in the way of the user's own names.
    for (const auto& function :
         words.empty() ? read("SELECT upper(name) FROM system.functions") : Rows())
      known.push_back(function[0]);
    for (const std::string& name : known) {
      if (absl::StartsWithIgnoreCase(name, start) && SqlScanner::IsWordByte(name[0]))
        words.insert(in_lower_case ? absl::AsciiStrToLower(name) : name);
    }
  }
  return {word.size(), {words.begin(), words.end()}};
}

}  // namespace

std::optional<Completions> Complete(Connection& connection, std::string_view before_cursor) {
  if (std::ranges::count(before_cursor, '\'') % 2 == 1) {
    const size_t quote = before_cursor.rfind('\'');
    if (!ExpectsPath(before_cursor.substr(0, quote))) return std::nullopt;
    return CompletePath(std::string(before_cursor.substr(quote + 1)));
  }
  if (const std::string_view command = ".read "; before_cursor.starts_with(command))
    return CompletePath(std::string(before_cursor.substr(command.size())));
  if (before_cursor.empty() || absl::ascii_isspace(before_cursor.back())) return std::nullopt;
  return CompleteWord(connection, before_cursor);
}

}  // namespace starbit::tools

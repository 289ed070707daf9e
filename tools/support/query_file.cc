#include "tools/support/query_file.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <optional>
#include <utility>

#include <absl/strings/ascii.h>

#include "tools/support/program.h"

namespace starbit::tools {
namespace {

// Removes the space and comments that `sql` starts with, and returns the text of the last `--`
// comment among them.
std::string_view SkipSpaceAndComments(std::string_view& sql) {
  std::string_view comment;
  for (SqlScanner scanner; !sql.empty();) {
    const auto [kind, text] = scanner.Next(sql);
    if (kind != SqlScanner::Kind::kSpace && kind != SqlScanner::Kind::kComment) break;
    if (text.starts_with("--")) comment = text.substr(2);
    sql.remove_prefix(text.size());
  }
  return comment;
}

}  // namespace

bool NamedQuery::is_setting() const {
  const std::string word(sql.begin(),
                         std::find_if_not(sql.begin(), sql.end(), absl::ascii_isalpha));
  const std::string keyword = absl::AsciiStrToUpper(word);
  return keyword == "SET" || keyword == "RESET";
}

std::vector<NamedQuery> SplitQueries(std::string_view script) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (script.starts_with(kByteOrderMark)) script.remove_prefix(kByteOrderMark.size());
  ScriptSplitter splitter;
  splitter.Append(script);
  splitter.Finish();
  std::vector<NamedQuery> queries;
  while (const std::optional<ScriptStatement> statement = splitter.Next()) {
    const std::string_view text = statement->sql;
    std::string_view sql = text;
    std::string name(SkipSpaceAndComments(sql));
    absl::StripAsciiWhitespace(&name);
    const TextPosition start =
        PositionAfter(statement->start, text.substr(0, text.size() - sql.size()));
    if (name.empty()) name = "line " + std::to_string(start.line);
    queries.push_back({{std::string(sql), start}, std::move(name)});
  }
  return queries;
}

absl::StatusOr<std::vector<NamedQuery>> ReadQueryFile(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(
      path == "-" ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  std::FILE* file = path == "-" ? stdin : opened.get();
  if (file == nullptr) return SystemError("open " + path);
  std::string script;
  std::array<char, 4096> buffer;
  while (const size_t count = std::fread(buffer.data(), 1, buffer.size(), file)) {
    script.append(buffer.data(), count);
  }
  if (std::ferror(file) != 0) return SystemError("read " + path);

  std::vector<NamedQuery> queries = SplitQueries(script);
  if (std::all_of(queries.begin(), queries.end(),
                  [](const NamedQuery& query) { return query.is_setting(); })) {
    return absl::InvalidArgumentError(path + " holds no query");
  }
  return queries;
}

}  // namespace starbit::tools

#include "tools/advise/tokens.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>

#include "tools/support/query_file.h"

namespace starbit::tools::advise {
namespace {

bool IsWordByte(unsigned char byte) {
  return absl::ascii_isalnum(byte) || byte == '_' || byte >= 0x80;
}

bool IsComparisonByte(unsigned char byte) {
  return byte == '<' || byte == '>' || byte == '=' || byte == '!';
}

std::string TakeQuoted(std::string_view& sql) {
  const char quote = sql[0];
  std::string text;
  size_t end = 1;
  for (; end < sql.size(); ++end) {
    if (sql[end] == quote && (++end == sql.size() || sql[end] != quote)) break;
    text += sql[end];
  }
  sql.remove_prefix(end);
  return text;
}

// Takes at least one byte.
std::string TakeWhile(std::string_view& sql, bool (*belongs)(unsigned char)) {
  const auto count = std::find_if_not(sql.begin(), sql.end(), belongs) - sql.begin();
  std::string text(sql.substr(0, std::max<size_t>(count, 1)));
  sql.remove_prefix(text.size());
  return text;
}

Token TakeToken(std::string_view& sql) {
  using Kind = Token::Kind;
  if (sql[0] == '\'') return {Kind::kLiteral, TakeQuoted(sql)};
  if (sql[0] == '"' || sql[0] == '`') return {Kind::kQuotedName, TakeQuoted(sql)};
  if (absl::ascii_isdigit(sql[0])) return {Kind::kLiteral, TakeWhile(sql, IsWordByte)};
  if (IsWordByte(sql[0])) return {Kind::kWord, TakeWhile(sql, IsWordByte)};
  return {Kind::kSymbol, TakeWhile(sql, IsComparisonByte)};
}

}  // namespace

std::vector<Token> Tokenize(std::string_view sql) {
  std::vector<Token> tokens;
  for (SkipSpaceAndComments(sql); !sql.empty(); SkipSpaceAndComments(sql)) {
    absl::AsciiStrToLower(&tokens.emplace_back(TakeToken(sql)).text);
  }
  return tokens;
}

std::vector<std::string> NamesIn(std::string_view sql) {
  std::vector<std::string> names;
  for (Token& token : Tokenize(sql)) {
    if (token.is_name()) names.push_back(std::move(token.text));
  }
  return names;
}

}  // namespace starbit::tools::advise

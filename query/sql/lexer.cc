#include "query/sql/lexer.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <absl/strings/ascii.h>

#include "compute/text/text.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

// Characters that word processors put in, and that look like SQL but are not.
struct Lookalike {
  std::string_view text;
  std::string_view advice;
};

constexpr std::string_view kUseApostrophe = "typographic quote; write a plain ' instead";
constexpr std::string_view kUseQuote = "typographic quote; write a plain \" instead";
constexpr std::string_view kUseHyphen = "typographic dash; write a plain - instead";
constexpr std::string_view kRemove = "invisible character; remove it";
constexpr auto kLookalikes = std::to_array<Lookalike>({
    {"\u2018", kUseApostrophe},
    {"\u2019", kUseApostrophe},
    {"\u201A", kUseApostrophe},
    {"\u201C", kUseQuote},
    {"\u201D", kUseQuote},
    {"\u201E", kUseQuote},
    {"\u2013", kUseHyphen},
    {"\u2014", kUseHyphen},
    {"\u2212", kUseHyphen},
    {"\u00A0", "no-break space; write a plain space instead"},
    {"\u200B", kRemove},
    {"\uFEFF", kRemove},
});

constexpr auto kPairs = std::to_array<std::string_view>(
    {"<=", ">=", "<>", "!=", "==", "||", "::", "//", "<<", ">>", "**", "!~", "~~", "->"});

// Requires: `text` is not valid UTF-8.
size_t FirstInvalidByte(std::string_view text) {
  size_t offset = 0;
  for (size_t size = 1; size <= 4; ++size) {
    if (IsValidUtf8(text.substr(offset, size))) {
      offset += size;
      size = 0;
    }
  }
  return offset;
}

class Lexer {
 public:
  explicit Lexer(const Source& source) : source_(source), text_(source.text) {}

  StatusOr<std::vector<Token>> Run() {
    std::vector<Token> tokens;
    tokens.reserve(std::min<size_t>(text_.size() / 3 + 4, 1024));
    if (text_.starts_with("\uFEFF")) next_ = 3;
    while (next_ < text_.size()) {
      const auto start = static_cast<uint32_t>(next_);
      const SqlScanner::Piece piece = scanner_.Next(text_.substr(start));
      if (scanner_.is_in_block_comment())
        return source_.Error(start, "this comment is never closed");
      if (piece.kind == Kind::kSpace || piece.kind == Kind::kComment) {
        next_ += piece.text.size();
        continue;
      }
      STARBIT_ASSIGN_OR_RETURN(const TokenKind kind, ScanToken(piece));
      tokens.push_back({kind, start, static_cast<uint32_t>(next_ - start)});
    }
    const uint32_t end = tokens.empty() ? 0 : tokens.back().offset + tokens.back().size;
    tokens.push_back({TokenKind::kEnd, end, 0});
    return tokens;
  }

 private:
  using Kind = SqlScanner::Kind;

  char At(size_t ahead) const { return next_ + ahead < text_.size() ? text_[next_ + ahead] : '\0'; }

  StatusOr<TokenKind> ScanToken(SqlScanner::Piece piece) {
    const char c = At(0);
    if (absl::ascii_isdigit(c) || (c == '.' && absl::ascii_isdigit(At(1)))) return ScanNumber();
    if (piece.kind == Kind::kWord) return ScanWord();
    if (piece.kind != Kind::kSymbol) return TakeQuoted(piece.text);
    if (!absl::ascii_ispunct(c)) {
      return source_.Error(next_, "unexpected control character with code ", int{c});
    }
    const bool pair = std::any_of(kPairs.begin(), kPairs.end(), [&](std::string_view symbol) {
      return symbol[0] == c && symbol[1] == At(1);
    });
    if (text_.substr(next_).starts_with("->>") || text_.substr(next_).starts_with("!~~")) ++next_;
    if (pair && At(0) == '~' && At(1) == '~' && At(2) == '*') ++next_;
    // The second slash of "//*" opens a comment.
    next_ += pair && (c != '/' || At(2) != '*') ? 2 : 1;
    return TokenKind::kSymbol;
  }

  StatusOr<TokenKind> ScanWord() {
    for (; SqlScanner::IsWordByte(At(0)); ++next_) {
      if (absl::ascii_isascii(At(0))) continue;
      for (const Lookalike& lookalike : kLookalikes) {
        if (text_.substr(next_).starts_with(lookalike.text)) {
          return source_.Error(next_, lookalike.advice);
        }
      }
    }
    return TokenKind::kWord;
  }

  // An underscore may stand between two digits.
  void SkipDigits() {
    while (absl::ascii_isdigit(At(0))) next_ += At(1) == '_' && absl::ascii_isdigit(At(2)) ? 2 : 1;
  }

  StatusOr<TokenKind> ScanNumber() {
    const size_t start = next_;
    SkipDigits();
    if (At(0) == '.') {
      ++next_;
      SkipDigits();
    }
    if (At(0) == 'e' || At(0) == 'E') {
      const size_t first_digit = At(1) == '+' || At(1) == '-' ? 2 : 1;
      if (absl::ascii_isdigit(At(first_digit))) {
        next_ += first_digit;
        SkipDigits();
      }
    }
    if (SqlScanner::IsWordByte(At(0)) || At(0) == '.') {
      STARBIT_RETURN_IF_ERROR(ScanWord().status());
      return source_.Error(start, "malformed number; text and amounts with a unit need quotes");
    }
    return TokenKind::kNumber;
  }

  StatusOr<TokenKind> TakeQuoted(std::string_view quoted) {
    const size_t start = std::exchange(next_, next_ + quoted.size());
    const char quote = quoted[0];
    if (scanner_.is_in_quotes()) return Unclosed(start, quote);
    if (quote == '\'') return TokenKind::kString;
    if (next_ - start == 2) return source_.Error(start, "a name cannot be empty");
    return TokenKind::kQuotedName;
  }

  Status Unclosed(size_t start, char quote) const {
    const bool string = quote == '\'';
    const size_t curly = text_.find(string ? "\u2019" : "\u201D", start);
    if (curly != std::string_view::npos) {
      return source_.Error(curly, string ? kUseApostrophe : kUseQuote);
    }
    return source_.Error(start, "this ", string ? "string" : "quoted name", " is never closed");
  }

  const Source& source_;
  std::string_view text_;
  SqlScanner scanner_;
  size_t next_ = 0;
};

}  // namespace

StatusOr<std::vector<Token>> Tokenize(const Source& source) {
  if (source.text.size() > kMaxStatementBytes) {
    return source.Error(0, "the statement is longer than ", FormatBytes(kMaxStatementBytes));
  }
  if (!IsValidUtf8(source.text)) {
    return source.Error(FirstInvalidByte(source.text), "the statement is not valid UTF-8");
  }
  return Lexer(source).Run();
}

}  // namespace starbit

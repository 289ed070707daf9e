#pragma once

#include <string>
#include <string_view>
#include <vector>

// Cuts SQL into just the tokens that show which columns it names.
namespace starbit::tools::advise {

struct Token {
  enum class Kind { kWord, kQuotedName, kLiteral, kSymbol };

  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }

  // Whether it is this keyword or symbol, given in lower case.
  bool Is(std::string_view word) const {
    return (kind == Kind::kWord || kind == Kind::kSymbol) && text == word;
  }

  Kind kind = Kind::kSymbol;
  std::string text;  // In lower case, without its quotes.
};

std::vector<Token> Tokenize(std::string_view sql);

// The names in text such as `a, "b c"` or `t.a`, in lower case.
std::vector<std::string> NamesIn(std::string_view sql);

}  // namespace starbit::tools::advise

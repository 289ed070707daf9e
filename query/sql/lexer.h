#pragma once

#include <cstdint>
#include <vector>

#include "base/status.h"
#include "query/sql/source.h"

namespace starbit {

enum class TokenKind : uint8_t { kWord, kQuotedName, kNumber, kString, kSymbol, kEnd };

// A range of the statement's text, quotes included.
struct Token {
  TokenKind kind;
  uint32_t offset;
  uint32_t size;
};

// The tokens of `source` without space and comments. The last one is kEnd.
StatusOr<std::vector<Token>> Tokenize(const Source& source);

}  // namespace starbit

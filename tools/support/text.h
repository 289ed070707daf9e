#pragma once

// Makes users' text stay text in a terminal.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "starbit/text.h"

namespace starbit::tools {

struct TerminalText {
  std::string text;
  size_t width = 0;  // In columns.
};

// Shows control characters, direction overrides and bytes that are not UTF-8 as escapes.
TerminalText ForTerminal(std::string_view text);

// `shown` in at most `width` columns, with an ellipsis if it is cut. Requires: width > 0.
TerminalText CutToWidth(const TerminalText& shown, size_t width);

// As ForTerminal, but keeps the line breaks, or other such characters.
std::string LinesForTerminal(std::string_view text, std::string_view kept = "\n");

// Such as "1 row" or "2 rows".
std::string CountOf(uint64_t count, std::string_view noun);

// Such as "512 bytes" or "1.5 MiB".
std::string SizeOf(uint64_t bytes);

}  // namespace starbit::tools

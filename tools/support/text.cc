#include "tools/support/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cwchar>

#include <absl/strings/str_format.h>

#include "starbit/text.h"

namespace starbit::tools {
namespace {

struct Character {
  uint32_t code = 0;
  size_t size = 0;  // 0 if the bytes are not UTF-8.
};

Character DecodeFirst(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t size = std::countl_one(lead);
  if (size > text.size() || !IsValidUtf8(text.substr(0, size))) return {};
  uint32_t code = lead & (0x7F >> size);
  for (const char byte : text.substr(1, size - 1)) code = code << 6 | (byte & 0x3F);
  return {code, size};
}

size_t WidthOf(Character character) {
  const int width = wcwidth(static_cast<wchar_t>(character.code));
  return width < 0 ? 1 : width;
}

// Such as "\n", or nothing if the character has no escape of that kind.
std::string_view ShortEscape(uint32_t code) {
  switch (code) {
    case '\n':
      return "\\n";
    case '\r':
      return "\\r";
    case '\t':
      return "\\t";
    default:
      return {};
  }
}

// The escape that a terminal gets in place of `character`, or nothing if it is harmless.
std::string TerminalEscape(Character character, uint8_t first_byte) {
  const uint32_t code = character.code;
  if (!ShortEscape(code).empty()) return std::string(ShortEscape(code));
  if (character.size == 0 || code < 0x20 || code == 0x7F) {
    return absl::StrFormat("\\x%02x", first_byte);
  }
  const bool is_control = code >= 0x80 && code < 0xA0;
  const bool moves_text = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return is_control || moves_text ? absl::StrFormat("\\u%04x", code) : "";
}

}  // namespace

TerminalText ForTerminal(std::string_view text) {
  TerminalText shown;
  while (!text.empty()) {
    const Character character = DecodeFirst(text);
    const std::string escape = TerminalEscape(character, text[0]);
    if (escape.empty()) {
      shown.text += text.substr(0, character.size);
      shown.width += WidthOf(character);
    } else {
      shown.text += escape;
      shown.width += escape.size();
    }
    text.remove_prefix(std::max<size_t>(character.size, 1));
  }
  return shown;
}

TerminalText CutToWidth(const TerminalText& shown, size_t width) {
  if (shown.width <= width) return shown;
  TerminalText cut{.width = 1};
  for (std::string_view rest = shown.text; !rest.empty();) {
    const Character character = DecodeFirst(rest);
    if (cut.width + WidthOf(character) > width) break;
    cut.text += rest.substr(0, character.size);
    cut.width += WidthOf(character);
    rest.remove_prefix(character.size);
  }
  cut.text += "…";
  return cut;
}

std::string LinesForTerminal(std::string_view text, std::string_view kept) {
  std::string shown;
  for (size_t end = 0; (end = text.find_first_of(kept)) != std::string_view::npos;) {
    shown += ForTerminal(text.substr(0, end)).text + text[end];
    text.remove_prefix(end + 1);
  }
  return shown + ForTerminal(text).text;
}

std::string CountOf(uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string SizeOf(uint64_t bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  constexpr double kStep = 1024;
  double size = static_cast<double>(bytes) / kStep;
  if (size < 1) return CountOf(bytes, "byte");
  size_t unit = 0;
  for (; size >= kStep && unit + 1 < kUnits.size(); ++unit) size /= kStep;
  return absl::StrFormat("%.1f %s", size, kUnits[unit]);
}

}  // namespace starbit::tools

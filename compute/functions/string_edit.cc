// Functions that search text, or make new text from it.

#include <array>
#include <string>

#include <absl/strings/ascii.h>

#include "compute/functions/map_rows.h"
#include "compute/text/text.h"
#include "compute/text/utf8.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

using std::string_view;

constexpr size_t kNotFound = string_view::npos;

bool ContainsText(string_view text, string_view part) { return FindText(text, part) != kNotFound; }
bool StartsWith(string_view text, string_view part) { return text.starts_with(part); }
bool EndsWith(string_view text, string_view part) { return text.ends_with(part); }
size_t BitLength(string_view text) { return text.size() * 8; }

size_t PositionOfText(string_view text, string_view part) {
  const size_t at = FindText(text, part);
  return at == kNotFound ? 0 : CountCharacters(text.substr(0, at)) + 1;
}

// A negative `count` says how many characters to leave out.
size_t CharactersTaken(string_view text, int64_t count) {
  if (count >= 0) return count;
  return std::max<int64_t>(static_cast<int64_t>(CountCharacters(text)) + count, 0);
}

string_view Left(string_view text, int64_t count) {
  return text.substr(0, PrefixBytes(text, CharactersTaken(text, count)));
}

string_view Right(string_view text, int64_t count) {
  const size_t all = CountCharacters(text);
  return text.substr(PrefixBytes(text, all - std::min(all, CharactersTaken(text, count))));
}

// A negative `number` counts from the end. An empty separator splits between characters.
string_view SplitPart(string_view text, string_view separator, int64_t number) {
  const auto part_end = [&](size_t at) {
    if (!separator.empty()) return text.find(separator, at);
    return at < text.size() && NextCharacter(text, at) < text.size() ? NextCharacter(text, at)
                                                                     : kNotFound;
  };
  if (number < 0) {
    number += 2;  // With the separators counted in, its place from the start.
    for (size_t at = part_end(0); at != kNotFound; at = part_end(at + separator.size())) ++number;
  }
  for (size_t start = 0; number > 0; --number) {
    const size_t end = part_end(start);
    if (number == 1) return text.substr(start, end - start);
    if (end == kNotFound) break;
    start = end + separator.size();
  }
  return {};
}

Status RepeatText(string_view text, int64_t count, std::string& out) {
  if (text.empty() || count <= 0) return OkStatus();
  STARBIT_RETURN_IF_ERROR(CheckTextBytes(UInt128{text.size()} * count));
  const size_t size = text.size() * count;
  for (out = text; out.size() < size;) out.append(out, 0, size - out.size());
  return OkStatus();
}

template <bool kLeft>
Status Pad(string_view text, int64_t length, string_view fill, std::string& out) {
  const int64_t missing =
      std::max<int64_t>(length, 0) - static_cast<int64_t>(CountCharacters(text));
  if (missing <= 0) {
    out = Left(text, std::max<int64_t>(length, 0));
    return OkStatus();
  }
  const auto fill_length = static_cast<int64_t>(CountCharacters(fill));
  if (fill_length == 0) return InvalidArgument("cannot pad with an empty string");
  STARBIT_RETURN_IF_ERROR(RepeatText(fill, missing / fill_length, out));
  out += Left(fill, missing % fill_length);
  out.insert(kLeft ? out.size() : 0, text);
  return OkStatus();
}

Status ReplaceText(string_view text, string_view from, string_view to, std::string& out) {
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != kNotFound;) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
    STARBIT_RETURN_IF_ERROR(CheckTextBytes(out.size()));
  }
  out += text;
  return OkStatus();
}

void Translate(string_view text, string_view from, string_view to, std::string& out) {
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = NextCharacter(text, at);
    const string_view character = text.substr(at, end - at);
    const size_t place = PositionOfText(from, character);
    out += place == 0 ? character : Left(to.substr(PrefixBytes(to, place - 1)), 1);
  }
}

void ReverseText(string_view text, std::string& out) {
  for (size_t end = text.size(), at = 0; end > 0; end = at) {
    at = PreviousCharacter(text, end);
    out += text.substr(at, end - at);
  }
}

// Any character beyond ASCII counts as a letter.
Status CapitalizeWords(string_view text, std::string& out) {
  std::string changed;
  bool in_word = false;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = NextCharacter(text, at);
    STARBIT_RETURN_IF_ERROR(ChangeCase(text.substr(at, end - at),
                                       in_word ? LetterCase::kLower : LetterCase::kUpper, changed));
    out += changed;
    in_word = end - at > 1 || absl::ascii_isalnum(text[at]);
  }
  return OkStatus();
}

template <int64_t kIfEmpty>
int64_t FirstCodePoint(string_view text) {
  return text.empty() ? kIfEmpty : DecodeCharacter(text.substr(0, NextCharacter(text, 0)));
}

Status CharacterOf(int64_t code, std::string& out) {
  if (code < 0 || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
    return InvalidArgument("there is no character with the code ", code);
  }
  AppendCharacter(static_cast<char32_t>(code), out);
  return OkStatus();
}

constexpr auto kStringEditFunctions = [] {
  using enum TypeId;
  return std::to_array<Function>({
      RowByRow<ContainsText, kBoolean, kVarchar, kVarchar>("contains"),
      RowByRow<StartsWith, kBoolean, kVarchar, kVarchar>("starts_with", {"prefix"}),
      RowByRow<EndsWith, kBoolean, kVarchar, kVarchar>("ends_with", {"suffix"}),
      RowByRow<PositionOfText, kBigInt, kVarchar, kVarchar>("strpos", {"instr"}),
      RowByRow<BitLength, kBigInt, kVarchar>("bit_length"),
      RowByRow<Left, kVarchar, kVarchar, kBigInt>("left"),
      RowByRow<Right, kVarchar, kVarchar, kBigInt>("right"),
      RowByRow<SplitPart, kVarchar, kVarchar, kVarchar, kBigInt>("split_part"),
      RowByRow<RepeatText, kVarchar, kVarchar, kBigInt>("repeat"),
      RowByRow<Pad<true>, kVarchar, kVarchar, kBigInt, kVarchar>("lpad"),
      RowByRow<Pad<false>, kVarchar, kVarchar, kBigInt, kVarchar>("rpad"),
      RowByRow<ReplaceText, kVarchar, kVarchar, kVarchar, kVarchar>("replace"),
      RowByRow<Translate, kVarchar, kVarchar, kVarchar, kVarchar>("translate"),
      RowByRow<ReverseText, kVarchar, kVarchar>("reverse"),
      RowByRow<CapitalizeWords, kVarchar, kVarchar>("initcap"),
      RowByRow<FirstCodePoint<0>, kInteger, kVarchar>("ascii"),
      RowByRow<FirstCodePoint<-1>, kInteger, kVarchar>("unicode", {"ord"}),
      RowByRow<CharacterOf, kVarchar, kBigInt>("chr"),
  });
}();

}  // namespace

std::span<const Function> StringEditFunctions() { return kStringEditFunctions; }

}  // namespace starbit

#include "compute/utf8.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <clocale>
#include <cstdint>
#include <cstring>
#include <cwctype>

#include "base/bytes.h"
#include "compute/text.h"

namespace starbit {
namespace {

bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  size_t at = 0;
  for (; at + 8 <= text.size(); at += 8) bits |= LoadUnaligned<uint64_t>(text.data() + at);
  for (; at < text.size(); ++at) bits |= static_cast<uint8_t>(text[at]);
  return (bits & 0x8080'8080'8080'8080) == 0;
}

bool IsValidCharacter(std::string_view bytes) {
  constexpr std::array<char32_t, 5> kLeastCode = {0, 0, 0x80, 0x800, 0x10000};
  const size_t ones = std::countl_one(static_cast<uint8_t>(bytes[0]));
  if (bytes.size() == 1) return ones == 0;
  if (bytes.size() > 4 || ones != bytes.size()) return false;
  const char32_t code = DecodeCharacter(bytes);
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= kLeastCode[ones] && code <= 0x10FFFF && !is_surrogate;
}

}  // namespace

char32_t DecodeCharacter(std::string_view character) {
  const auto lead = static_cast<uint8_t>(character[0]);
  char32_t code = lead & (0x7F >> std::countl_one(lead));
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

void AppendCharacter(char32_t code, std::string& out) {
  constexpr std::array<uint8_t, 4> kLeads = {0x00, 0xC0, 0xE0, 0xF0};
  int rest = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
  out.push_back(static_cast<char>(kLeads[rest] | code >> (6 * rest)));
  while (rest-- > 0) out.push_back(static_cast<char>(0x80 | (code >> (6 * rest) & 0x3F)));
}

bool IsValidUtf8(std::string_view text) {
  if (IsAscii(text)) return true;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = NextCharacter(text, at);
    if (!IsValidCharacter(text.substr(at, end - at))) return false;
  }
  return true;
}

size_t CountCharacters(std::string_view utf8) {
  if (IsAscii(utf8)) return utf8.size();
  return utf8.size() - std::count_if(utf8.begin(), utf8.end(), IsContinuationByte);
}

size_t PrefixBytes(std::string_view text, size_t count) {
  if (count >= text.size()) return text.size();
  if (IsAscii(text.substr(0, count))) return count;
  size_t at = 0;
  for (; count > 0 && at < text.size(); --count) at = NextCharacter(text, at);
  return at;
}

size_t FindText(std::string_view text, std::string_view part) {
#ifdef __SSE2__
  // Tests 16 places at a time for the first and the last byte, which seldom both match by chance.
  constexpr size_t kPlaces = sizeof(__m128i);
  if (part.size() >= 2 && text.size() >= part.size() - 1 + kPlaces) {
    const auto matches = [](const char* at, char byte) {
      return _mm_cmpeq_epi8(LoadUnaligned<__m128i>(at), _mm_set1_epi8(byte));
    };
    const size_t last_start = text.size() - (part.size() - 1) - kPlaces;
    for (size_t start = 0;; start = std::min(start + kPlaces, last_start)) {
      const char* at = text.data() + start;
      unsigned places = _mm_movemask_epi8(
          _mm_and_si128(matches(at, part.front()), matches(at + part.size() - 1, part.back())));
      for (; places != 0; places &= places - 1) {
        const size_t place = std::countr_zero(places);
        if (std::memcmp(at + place, part.data(), part.size()) == 0) return start + place;
      }
      if (start == last_start) return std::string_view::npos;
    }
  }
#endif
  return text.find(part);
}

Status ChangeCase(std::string_view text, LetterCase letter_case, std::string& out) {
  const bool upper = letter_case == LetterCase::kUpper;
  if (IsAscii(text)) {
    out.assign(text);
    const char first = upper ? 'a' : 'A';
    for (char& c : out) c = static_cast<char>(static_cast<uint8_t>(c - first) < 26 ? c ^ 0x20 : c);
    return OkStatus();
  }
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (kUnicode == nullptr) {
    return FailedPrecondition("changing the case of non-ASCII text needs the C.UTF-8 locale");
  }
  out.clear();
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = NextCharacter(text, at);
    const std::string_view character = text.substr(at, end - at);
    if (!IsValidCharacter(character)) return InvalidArgument("text is not valid UTF-8");
    const char32_t code = DecodeCharacter(character);
    if (upper) {
      AppendCharacter(code == U'ß' ? U'ẞ' : towupper_l(code, kUnicode), out);
    } else {
      AppendCharacter(towlower_l(code, kUnicode), out);
    }
  }
  return OkStatus();
}

}  // namespace starbit

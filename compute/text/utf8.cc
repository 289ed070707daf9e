#include "compute/text/utf8.h"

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
#include <vector>

#include "base/bytes.h"
#include "base/fork.h"
#include "compute/text/text.h"

namespace starbit {
namespace {

bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  size_t at = 0;
  for (; at + 8 <= text.size(); at += 8) bits |= LoadUnaligned<uint64_t>(text.data() + at);
  for (; at < text.size(); ++at) bits |= static_cast<uint8_t>(text[at]);
  return (bits & 0x8080'8080'8080'8080) == 0;
}

// Returns the end of what it wrote.
char* WriteCharacter(char32_t code, char* out) {
  constexpr std::array<uint8_t, 4> kLeads = {0x00, 0xC0, 0xE0, 0xF0};
  int rest = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
  *out++ = static_cast<char>(kLeads[rest] | code >> (6 * rest));
  while (rest-- > 0) *out++ = static_cast<char>(0x80 | (code >> (6 * rest) & 0x3F));
  return out;
}

// The bytes from `at`, with zeros past the end. Requires: at < text.size().
uint64_t LoadUpToEightBytes(std::string_view text, size_t at) {
  if (at + 8 <= text.size()) return LoadUnaligned<uint64_t>(text.data() + at);
  if (text.size() >= 8) {
    return LoadUnaligned<uint64_t>(text.data() + text.size() - 8) >> 8 * (at + 8 - text.size());
  }
  uint64_t bytes = 0;
  for (size_t i = text.size(); i-- > at;) bytes = bytes << 8 | static_cast<uint8_t>(text[i]);
  return bytes;
}

// The C library's mapping of characters to one case, with a table for those of up to two bytes.
class CaseMap {
 public:
  // Null without the locale.
  static const CaseMap* Of(LetterCase letter_case) {
    const std::vector<CaseMap>& maps = MadeOnce<MakeBoth>();
    return maps.empty() ? nullptr : &maps[letter_case == LetterCase::kUpper ? 1 : 0];
  }

  char32_t operator[](char32_t code) const {
    return code < table_.size() ? table_[code] : Ask(code);
  }

 private:
  static std::vector<CaseMap> MakeBoth() {
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    if (unicode == nullptr) return {};
    return {CaseMap(unicode, LetterCase::kLower), CaseMap(unicode, LetterCase::kUpper)};
  }

  CaseMap(locale_t locale, LetterCase letter_case) : locale_(locale), letter_case_(letter_case) {
    for (char32_t code = 0; code < table_.size(); ++code) table_[code] = Ask(code);
  }

  char32_t Ask(char32_t code) const {
    if (letter_case_ == LetterCase::kLower) return towlower_l(code, locale_);
    return code == U'ß' ? U'ẞ' : towupper_l(code, locale_);
  }

  locale_t locale_;
  LetterCase letter_case_;
  std::array<char32_t, 0x800> table_;
};

}  // namespace

char32_t DecodeCharacter(std::string_view character) {
  const auto lead = static_cast<uint8_t>(character[0]);
  char32_t code = lead & (0x7F >> std::countl_one(lead));
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

void AppendCharacter(char32_t code, std::string& out) {
  std::array<char, 4> bytes;
  out.append(bytes.data(), WriteCharacter(code, bytes.data()));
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
  // Tests 16 places at a time for the first, middle and last byte, which seldom all match by
  // chance.
  constexpr size_t kPlaces = sizeof(__m128i);
  if (part.size() >= 2 && text.size() >= part.size() - 1 + kPlaces) {
    const auto matches = [](const char* at, __m128i byte) {
      return _mm_cmpeq_epi8(LoadUnaligned<__m128i>(at), byte);
    };
    const __m128i first = _mm_set1_epi8(part.front());
    const __m128i middle = _mm_set1_epi8(part[part.size() / 2]);
    const __m128i last = _mm_set1_epi8(part.back());
    const size_t last_start = text.size() - (part.size() - 1) - kPlaces;
    for (size_t start = 0;; start = std::min(start + kPlaces, last_start)) {
      const char* at = text.data() + start;
      const __m128i ends = _mm_and_si128(matches(at, first), matches(at + part.size() - 1, last));
      unsigned places =
          _mm_movemask_epi8(_mm_and_si128(ends, matches(at + part.size() / 2, middle)));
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
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  constexpr uint64_t kHighBits = 0x80 * kOnes;
  const uint64_t first = letter_case == LetterCase::kUpper ? U'a' : U'A';
  // Only a character of two bytes can grow, by one.
  out.resize(text.size() + text.size() / 2 + sizeof(uint64_t));
  char* next = out.data();
  for (size_t at = 0; at < text.size();) {
    // Eight bytes at a time are changed as if they were ASCII, and kept as far as they are.
    const size_t size = std::min(sizeof(uint64_t), text.size() - at);
    const uint64_t bytes = LoadUpToEightBytes(text, at);
    const uint64_t low = bytes & ~kHighBits;
    const uint64_t letters = (low + (0x80 - first) * kOnes) & ~(low + (0x80 - first - 26) * kOnes);
    const uint64_t changed = bytes ^ (letters & kHighBits) >> 2;
    std::memcpy(next, &changed, sizeof(changed));
    if ((bytes & kHighBits) == 0) {
      at += size;
      next += size;
      continue;
    }
    const size_t ascii = std::countr_zero(bytes & kHighBits) / 8;
    at += ascii;
    next += ascii;
    const CaseMap* map = CaseMap::Of(letter_case);
    if (map == nullptr) {
      return FailedPrecondition("changing the case of non-ASCII text needs the C.UTF-8 locale");
    }
    do {
      const std::string_view character = text.substr(at, NextCharacter(text, at) - at);
      if (!IsValidUtf8(character)) return InvalidArgument("text is not valid UTF-8");
      next = WriteCharacter((*map)[DecodeCharacter(character)], next);
      at += character.size();
    } while (at < text.size() && static_cast<uint8_t>(text[at]) >= 0x80);
  }
  out.resize(next - out.data());
  return OkStatus();
}

}  // namespace starbit

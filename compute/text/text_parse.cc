#include <algorithm>
#include <array>
#include <cmath>

#include <absl/strings/ascii.h>
#include <fast_float/fast_float.h>

#include "base/strings.h"
#include "compute/text/text.h"
#include "compute/values/calendar.h"
#include "compute/values/exact_math.h"
#include "compute/values/interval.h"
#include "compute/values/time_zone.h"

namespace starbit {
namespace {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Reads a value's text from left to right, without the space round it.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {
    SkipSpace();
    while (!done() && IsSpace(end_[-1])) --end_;
  }

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }

  void SkipSpace() {
    while (!done() && IsSpace(*at_)) ++at_;
  }

  bool Take(char c) {
    if (done() || *at_ != c) return false;
    ++at_;
    return true;
  }

  // Takes an optional sign, and returns whether it is a minus.
  bool TakeSign() { return !Take('+') && Take('-'); }

  std::string_view TakeDigits() {
    const char* start = at_;
    while (!done() && IsDigit(*at_)) ++at_;
    return {start, static_cast<size_t>(at_ - start)};
  }

  // Takes a number of `least` to `most` digits.
  bool TakeNumber(int least, int most, int& number) {
    int count = 0;
    for (number = 0; count < most && !done() && IsDigit(*at_); ++count) {
      number = number * 10 + (*at_++ - '0');
    }
    return count >= least;
  }

 private:
  const char* at_;
  const char* end_;
};

// The usual case in one pass: digits with an optional minus and point, no more decimals than
// `scale`, and a stored form of at most 18 digits. Returns false for all else.
bool ParsePlainNumber(std::string_view text, int scale, int64_t& value) {
  const bool negative = text.starts_with('-');
  const char* const start = text.data() + (negative ? 1 : 0);
  const char* const end = text.data() + text.size();
  const char* at = start;
  uint64_t number = 0;
  for (; at != end && IsDigit(*at); ++at) number = number * 10 + (*at - '0');
  if (at == start || at - start + scale > Type::kMaxInt64Precision) return false;
  if (at != end && *at == '.') {
    for (++at; scale > 0 && at != end && IsDigit(*at); --scale)
      number = number * 10 + (*at++ - '0');
  }
  for (; scale > 0; --scale) number *= 10;
  value = static_cast<int64_t>(negative ? -number : number);
  return at == end;
}

// Any decimal number with an optional exponent, rounded to `scale` decimals.
ParseOutcome ParseAnyNumber(TextCursor text, int scale, Int128& value) {
  const bool negative = text.TakeSign();
  const std::string_view whole = text.TakeDigits();
  const std::string_view fraction = text.Take('.') ? text.TakeDigits() : "";
  if (whole.empty() && fraction.empty()) return ParseOutcome::kMalformed;
  int exponent = 0;
  if (text.Take('e') || text.Take('E')) {
    const bool downward = text.TakeSign();
    if (!text.TakeNumber(1, 9, exponent)) return ParseOutcome::kMalformed;
    if (downward) exponent = -exponent;
  }
  if (!text.done()) return ParseOutcome::kMalformed;

  const Int128 full = PowerOfTen(Type::kMaxPrecision - 1);
  int64_t wanted = static_cast<int64_t>(whole.size()) + exponent + scale;  // Digits yet to keep.
  bool round_up = false;
  bool lost = false;
  value = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (wanted > 0) {
        if (value >= full) return ParseOutcome::kOutOfRange;
        value = value * 10 + (digit - '0');
      } else {
        round_up |= wanted == 0 && digit >= '5';
        lost |= digit != '0';
      }
      --wanted;
    }
  }
  for (; wanted > 0 && value != 0; --wanted) {
    if (value >= full) return ParseOutcome::kOutOfRange;
    value *= 10;
  }
  if (round_up) ++value;
  if (negative) value = -value;
  return lost ? ParseOutcome::kRounded : ParseOutcome::kExact;
}

template <typename T>
ParseOutcome ParseNumber(std::string_view text, Type type, T& value) {
  int64_t plain = 0;
  Int128 number = 0;
  ParseOutcome outcome = ParseOutcome::kExact;
  if (ParsePlainNumber(text, type.scale, plain)) {
    number = plain;
  } else {
    outcome = ParseAnyNumber(TextCursor(text), type.scale, number);
    if (outcome > ParseOutcome::kRounded) return outcome;
  }
  value = static_cast<T>(number);
  return IsWithin(number, BoundsOf(type)) ? outcome : ParseOutcome::kOutOfRange;
}

ParseOutcome ParseBoolean(TextCursor text, int64_t& value) {
  constexpr auto kFalseThenTrue =
      std::to_array<std::string_view>({"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"});
  for (size_t i = 0; i < kFalseThenTrue.size(); ++i) {
    if (SameName(text.rest(), kFalseThenTrue[i])) {
      value = static_cast<int64_t>(i % 2);
      return ParseOutcome::kExact;
    }
  }
  return ParseOutcome::kMalformed;
}

bool TakeDate(TextCursor& text, CivilDate& date) {
  if (!text.TakeNumber(4, 4, date.year)) return false;
  const char separator = text.rest().starts_with('/') ? '/' : '-';
  return text.Take(separator) && text.TakeNumber(1, 2, date.month) && text.Take(separator) &&
         text.TakeNumber(1, 2, date.day) && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= DaysInMonth(date.year, date.month);
}

// Sets `lost` if there are digits beyond the microseconds.
bool TakeTime(TextCursor& text, int64_t& micros, bool& lost) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (!text.TakeNumber(1, 2, hour) || !text.Take(':') || !text.TakeNumber(1, 2, minute)) {
    return false;
  }
  micros = hour * kMicrosPerHour + minute * kMicrosPerMinute;
  if (text.Take(':')) {
    if (!text.TakeNumber(1, 2, second)) return false;
    micros += second * kMicrosPerSecond;
    int64_t unit = kMicrosPerSecond;
    for (const char digit : text.Take('.') ? text.TakeDigits() : "") {
      unit /= 10;
      micros += (digit - '0') * unit;
      lost |= unit == 0 && digit != '0';
    }
  }
  return minute < 60 && second < 60 && micros <= kMicrosPerDay;
}

// Reads all the rest as a zone: nothing, Z, UTC, +HH, +HHMM or +HH:MM.
bool ParseZone(TextCursor text, int64_t& offset_micros) {
  text.SkipSpace();
  if (text.done() || SameName(text.rest(), "Z") || SameName(text.rest(), "UTC")) return true;
  const bool west = text.Take('-');
  int hours = 0;
  int minutes = 0;
  if ((!west && !text.Take('+')) || !text.TakeNumber(1, 2, hours)) return false;
  if ((text.Take(':') || !text.done()) && !text.TakeNumber(2, 2, minutes)) return false;
  offset_micros = (hours * kMicrosPerHour + minutes * kMicrosPerMinute) * (west ? -1 : 1);
  return text.done() && hours < 24 && minutes < 60;
}

// Reads all the rest as ParseZone does, or as an offset with seconds, or as the name of a zone.
bool ParseZoneOfInstant(TextCursor text, const TimeZone& usual, int64_t local, int64_t& instant) {
  text.SkipSpace();
  std::string_view rest = text.rest();
  int seconds = 0;
  if (rest.size() == 9 && rest[6] == ':' && TextCursor(rest.substr(7)).TakeNumber(2, 2, seconds))
    rest.remove_suffix(3);
  if (int64_t offset = 0; !rest.empty() && ParseZone(TextCursor(rest), offset)) {
    instant = local - offset - seconds * kMicrosPerSecond * (rest[0] == '-' ? -1 : 1);
    return true;
  }
  const StatusOr<TimeZone> zone = text.done() ? usual : TimeZone::Find(text.rest());
  if (zone.ok()) instant = zone->is_utc() ? local : zone->InstantOf(local);
  return zone.ok();
}

// A date or an offset beside it is dropped.
ParseOutcome ParseTimeOfDay(TextCursor text, int64_t& value) {
  bool lost = false;
  CivilDate date{};
  if (TextCursor dated = text; TakeDate(dated, date) && (dated.Take('T') || dated.Take(' '))) {
    text = dated;
    lost = true;
  }
  int64_t offset = 0;
  if (!TakeTime(text, value, lost) || !ParseZone(text, offset)) return ParseOutcome::kMalformed;
  return lost || offset != 0 ? ParseOutcome::kRounded : ParseOutcome::kExact;
}

// Requires: it is one.
int ValueOfHexDigit(char digit) {
  return IsDigit(digit) ? digit - '0' : absl::ascii_tolower(digit) - 'a' + 10;
}

ParseOutcome ParseUuid(TextCursor cursor, Int128& value) {
  std::string_view text = cursor.rest();
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  UInt128 number = 0;
  size_t digits = 0;
  for (const char c : text) {
    if (c == '-') continue;
    if (!absl::ascii_isxdigit(c)) return ParseOutcome::kMalformed;
    number = number * 16 + ValueOfHexDigit(c);
    ++digits;
  }
  value = static_cast<Int128>(number ^ kUuidFlip);
  return digits == 32 ? ParseOutcome::kExact : ParseOutcome::kMalformed;
}

ParseOutcome ParseDateOrTimestamp(TextCursor text, Type type, int64_t& value) {
  CivilDate date{};
  if (!TakeDate(text, date)) return ParseOutcome::kMalformed;
  int64_t time = 0;
  int64_t offset = 0;
  bool lost = false;
  if (!text.done()) {
    const bool separated = text.Take('T') || text.Take(' ');
    if (!separated || !TakeTime(text, time, lost) || !ParseZone(text, offset)) {
      return ParseOutcome::kMalformed;
    }
  }
  value = DaysFromCivil(date);
  if (type.id == TypeId::kDate) {
    lost |= time != 0;
  } else {
    value = value * kMicrosPerDay + time - offset;
  }
  if (!IsWithin(value, BoundsOf(type))) return ParseOutcome::kOutOfRange;
  return lost ? ParseOutcome::kRounded : ParseOutcome::kExact;
}

template <typename Real>
ParseOutcome ParseReal(TextCursor cursor, double& value) {
  if (cursor.Take('+') && cursor.rest().starts_with('-')) return ParseOutcome::kMalformed;
  const std::string_view text = cursor.rest();
  const char* const end = text.data() + text.size();
  Real real = 0;
  const auto parsed = fast_float::from_chars(text.data(), end, real);
  // The library also reads "nan(...)". Its versions differ in how they report an overflow.
  if (parsed.ec == std::errc::invalid_argument || parsed.ptr != end || text.ends_with(')')) {
    return ParseOutcome::kMalformed;
  }
  value = real;
  const bool overflowed = std::isinf(real) && std::any_of(text.begin(), text.end(), IsDigit);
  return overflowed ? ParseOutcome::kOutOfRange : ParseOutcome::kExact;
}

}  // namespace

ParseOutcome ParseText(std::string_view text, Type type, int64_t& value) {
  if (type.is_numeric()) return ParseNumber(text, type, value);
  if (type.id == TypeId::kBoolean) return ParseBoolean(TextCursor(text), value);
  if (type.id == TypeId::kTime) return ParseTimeOfDay(TextCursor(text), value);
  if (type.id == TypeId::kTimestampTz) return ParseInstant(text, TimeZone(), value);
  return ParseDateOrTimestamp(TextCursor(text), type, value);
}

ParseOutcome ParseInstant(std::string_view text, const TimeZone& zone, int64_t& value) {
  TextCursor cursor(text);
  CivilDate date{};
  int64_t time = 0;
  bool lost = false;
  if (!TakeDate(cursor, date) ||
      ((cursor.Take('T') || cursor.Take(' ')) && !TakeTime(cursor, time, lost)) ||
      !ParseZoneOfInstant(cursor, zone, DaysFromCivil(date) * kMicrosPerDay + time, value)) {
    return ParseOutcome::kMalformed;
  }
  if (!IsWithin(value, BoundsOf(TypeId::kTimestampTz))) return ParseOutcome::kOutOfRange;
  return lost ? ParseOutcome::kRounded : ParseOutcome::kExact;
}

std::optional<size_t> ParseBlob(std::string_view text, char* bytes) {
  size_t size = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char byte = text[at];
    if (!absl::ascii_isascii(byte)) return std::nullopt;
    if (byte == '\\') {
      if (text.size() - at < 4 || text[at + 1] != 'x' || !absl::ascii_isxdigit(text[at + 2]) ||
          !absl::ascii_isxdigit(text[at + 3])) {
        return std::nullopt;
      }
      byte = static_cast<char>(ValueOfHexDigit(text[at + 2]) * 16 + ValueOfHexDigit(text[at + 3]));
      at += 3;
    }
    bytes[size++] = byte;
  }
  return size;
}

ParseOutcome ParseText(std::string_view text, Type type, Int128& value) {
  if (type.id == TypeId::kInterval) return ParseInterval(text, value);
  if (type.id == TypeId::kUuid) return ParseUuid(TextCursor(text), value);
  return ParseNumber(text, type, value);
}

ParseOutcome ParseText(std::string_view text, Type type, double& value) {
  return type.id == TypeId::kFloat ? ParseReal<float>(TextCursor(text), value)
                                   : ParseReal<double>(TextCursor(text), value);
}

}  // namespace starbit

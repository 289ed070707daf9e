#include "compute/functions/parse_timestamp.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include <absl/strings/ascii.h>

#include "base/strings.h"
#include "compute/functions/date_fields.h"

namespace starbit {
namespace {

// The short forms that can be read but not written, and then the others.
std::string_view LongFormToRead(char specifier) {
  // clang-format off
  switch (specifier) {
    case 'D': return "%m/%d/%y";
    case 'R': return "%H:%M";
    case 'r': return "%I:%M:%S %p";
    case 'n': case 't': return " ";
    default: return LongFormOf(specifier);
  }
  // clang-format on
}

class TimestampReader {
 public:
  explicit TimestampReader(std::string_view text) : text_(text) { SkipSpaces(); }

  std::optional<int64_t> Read(std::string_view format) && {
    if (!ReadFields(format)) return std::nullopt;
    SkipSpaces();
    if (!text_.empty()) return std::nullopt;
    if (unix_seconds_) return *unix_seconds_ * kMicrosPerSecond + field('f').value_or(0);
    const std::optional<int64_t> day = Day();
    const std::optional<int64_t> hour = Hour();
    if (!day || !hour) return std::nullopt;
    return *day * kMicrosPerDay + *hour * kMicrosPerHour +
           field('M').value_or(0) * kMicrosPerMinute +
           (field('S').value_or(0) - field('z').value_or(0)) * kMicrosPerSecond +
           (field('S') == kLeapSecond ? 0 : field('f').value_or(0));
  }

 private:
  static constexpr int kLeapSecond = 60;  // It is read as the start of the next minute.

  std::optional<int> field(char specifier) const { return fields_[specifier - 'A']; }
  bool Set(char specifier, int value) {
    std::optional<int>& slot = fields_[specifier - 'A'];
    return std::exchange(slot, value).value_or(value) == value;
  }

  void SkipSpaces() {
    while (!text_.empty() && absl::ascii_isspace(text_[0])) text_.remove_prefix(1);
  }

  size_t LeadingDigits() const {
    return std::ranges::find_if_not(text_, absl::ascii_isdigit) - text_.begin();
  }

  bool Take(char letter) {
    if (!text_.starts_with(letter)) return false;
    text_.remove_prefix(1);
    return true;
  }

  bool TakeWord(std::string_view word) {
    if (!SameName(text_.substr(0, word.size()), word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  bool ReadFields(std::string_view format) {
    for (size_t at = 0; at < format.size(); ++at) {
      if (absl::ascii_isspace(format[at])) {
        SkipSpaces();
      } else if (format[at] != '%') {
        if (!Take(format[at])) return false;
      } else {
        const size_t start = at + 1;
        at = format.find_first_not_of("-_^EO*:0123456789", start);
        if (at >= format.size()) return false;
        if (!ReadField(format[at], format.substr(start, at - start))) return false;
      }
    }
    return true;
  }

  // Flags change nothing, except in %ET and %E*S as Abseil has them.
  bool ReadField(char specifier, std::string_view flags) {
    if (specifier == 'T' && flags == "E") return TakeWord("T");
    if (specifier == 'S' && flags.size() > 1 && flags[0] == 'E') {
      return ReadField('S', "") && (!Take('.') || ReadFraction());
    }
    // clang-format off
    switch (specifier) {
      // A short year is likely to mean another century.
      case 'Y': SkipSpaces(); return LeadingDigits() >= 4 && ReadNumber('Y', 4, 0, 9999);
      case 'F': return ReadNumber('Y', 4, 0, 9999) && ReadFields("-%m-%d");
      case 'G': return ReadNumber('G', 4, 1, 9999);
      case 'y': case 'C': return ReadNumber(specifier, 2, 0, 99);
      case 'm': return ReadNumber('m', 2, 1, 12);
      case 'V': return ReadNumber('V', 2, 1, 53);
      case 'U': case 'W': return ReadNumber(specifier, 2, 0, 53);
      case 'd': case 'e': return ReadNumber('d', 2, 1, 31);
      case 'j': return ReadNumber('j', 3, 1, 366);
      case 'w': return ReadNumber('w', 1, 0, 6);
      case 'u': return ReadNumber('u', 1, 1, 7) && Set('w', *field('u') % 7);
      case 'H': case 'k': return ReadNumber('H', 2, 0, 23);
      case 'I': case 'l': return ReadNumber('I', 2, 1, 12);
      case 'M': return ReadNumber('M', 2, 0, 59);
      case 'S': return ReadNumber('S', 2, 0, kLeapSecond);
      case 'f': case 'g': return LeadingDigits() == 0 || ReadFraction();
      case 'a': case 'A': return ReadName('w', kDayNames, 0);
      case 'b': case 'B': case 'h': return ReadName('m', kMonthNames, 1);
      case 'p': return ReadName('p', std::array<std::string_view, 2>{"AM", "PM"}, 0);
      case 's': return ReadUnixSeconds();
      case 'z': return ReadOffset();
      case 'Z': return SkipZoneName();
      case '%': return Take('%');
      default: return !LongFormToRead(specifier).empty() && ReadFields(LongFormToRead(specifier));
    }
    // clang-format on
  }

  // -1 if there is no digit.
  int TakeNumber(size_t max_digits) {
    int value = -1;
    for (; max_digits > 0 && !text_.empty() && absl::ascii_isdigit(text_[0]); --max_digits) {
      value = std::max(value, 0) * 10 + (text_[0] - '0');
      text_.remove_prefix(1);
    }
    return value;
  }

  bool ReadNumber(char specifier, size_t max_digits, int min, int max) {
    SkipSpaces();
    const int value = TakeNumber(max_digits);
    return value >= min && value <= max && Set(specifier, value);
  }

  // Digits beyond microseconds are dropped.
  bool ReadFraction() {
    const size_t digits = LeadingDigits();
    int micros = TakeNumber(6);
    for (size_t i = digits; i < 6; ++i) micros *= 10;
    text_.remove_prefix(LeadingDigits());
    return digits > 0 && Set('f', micros);
  }

  // Takes a whole name or its first three letters.
  bool ReadName(char specifier, std::span<const std::string_view> names, int first_value) {
    int value = first_value;
    for (const std::string_view name : names) {
      if (TakeWord(name) || TakeWord(name.substr(0, 3))) return Set(specifier, value);
      ++value;
    }
    return false;
  }

  bool ReadUnixSeconds() {
    constexpr int64_t kMaxSeconds = INT64_MAX / kMicrosPerSecond - 1;
    int64_t seconds = 0;
    const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), seconds);
    text_.remove_prefix(end - text_.data());
    unix_seconds_ = seconds;
    return error == std::errc() && seconds >= -kMaxSeconds && seconds <= kMaxSeconds;
  }

  // Z, or a sign and hours, and then perhaps minutes and seconds, with or without colons.
  bool ReadOffset() {
    if (TakeWord("Z")) return Set('z', 0);
    const bool is_west = Take('-');
    if ((!is_west && !Take('+')) || LeadingDigits() < 2) return false;
    int seconds = 0;
    for (const int unit : {3600, 60, 1}) {
      const std::string_view rest = text_;
      if (unit != 3600) Take(':');
      if (LeadingDigits() < 2) {
        text_ = rest;
        break;
      }
      const int count = TakeNumber(2);
      if (count > (unit == 3600 ? 23 : 59)) return false;
      seconds += count * unit;
    }
    return Set('z', is_west ? -seconds : seconds);
  }

  bool SkipZoneName() {
    const size_t size = std::ranges::find_if(text_, absl::ascii_isspace) - text_.begin();
    text_.remove_prefix(size);
    return size > 0;
  }

  std::optional<int64_t> Hour() const {
    const int hour = field('H').value_or(field('I').value_or(0) % 12);
    if (field('I') && *field('I') % 12 != hour % 12) return std::nullopt;
    if (!field('p')) return hour;
    if (field('p') == 0 && hour > 12) return std::nullopt;
    return hour % 12 + 12 * *field('p');
  }

  std::optional<int> Year() const {
    if (field('Y') || (!field('y') && !field('C'))) return field('Y');
    return field('C').value_or(field('y') < 69 ? 20 : 19) * 100 + field('y').value_or(0);
  }

  // `day`, if it agrees with those of the fields `specifiers` that were given.
  std::optional<int64_t> Agreed(int64_t day, std::string_view specifiers) const {
    for (const char specifier : specifiers) {
      if (!field(specifier)) continue;
      if (NumberField(specifier, day * kMicrosPerDay)->value != *field(specifier)) {
        return std::nullopt;
      }
    }
    return day;
  }

  std::optional<int64_t> Day() const {
    const bool has_year = Year().has_value();
    const int year = Year().value_or(1970);
    const int64_t new_year = DaysFromCivil({year, 1, 1});
    const int after_monday = (field('w').value_or(1) + 6) % 7;
    const bool has_date = field('m') && field('d');
    const bool has_week = field('U') || field('W') || field('V');
    if ((has_date || field('j') || !has_week) && (has_year || !field('G'))) {
      const bool counts_days = field('j') && !has_date;
      const int64_t day = counts_days ? new_year + *field('j') - 1
                                      : DaysFromCivil({year, field('m').value_or(1), 1}) +
                                            field('d').value_or(1) - 1;
      if (CivilFromDays(day).year != year) return std::nullopt;
      // Weekdays and weeks can contradict only a whole date.
      return Agreed(day, has_year && (has_date || counts_days) ? "ymdjwUWVG" : "ymdj");
    }
    if (field('G') || field('V')) {
      // An ISO week counts only within an ISO year, whose first week holds January 4.
      if (!field('G') || (!field('V') && (field('m') || field('j')))) return std::nullopt;
      const int64_t thursday = ThursdayOfWeek(DaysFromCivil({*field('G'), 1, 4})) +
                               int64_t{7} * (field('V').value_or(1) - 1);
      return Agreed(thursday - 3 + after_monday, field('w') ? "GYymdjUW" : "G");
    }
    // Week 1 starts with the year's first Sunday or Monday. Those at its ends reach beyond it.
    const int64_t first_week = new_year + ((field('U') ? 7 : 8) - DayOfWeek(new_year)) % 7;
    const int64_t week = first_week + int64_t{7} * (*field(field('U') ? 'U' : 'W') - 1);
    if (CivilFromDays(week).year > year) return std::nullopt;
    return Agreed(week + (field('U') ? field('w').value_or(0) : after_monday),
                  field('w') ? "md" : "");
  }

  std::string_view text_;  // What is left to read.
  std::array<std::optional<int>, 'z' - 'A' + 1> fields_;
  std::optional<int64_t> unix_seconds_;
};

}  // namespace

std::optional<int64_t> ParseTimestampAs(std::string_view format, std::string_view text) {
  return TimestampReader(text).Read(format);
}

}  // namespace starbit

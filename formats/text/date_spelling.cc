#include <algorithm>
#include <array>
#include <span>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/strings.h"
#include "compute/values/calendar.h"
#include "formats/text/cell.h"
#include "formats/text/spelling.h"

namespace starbit {
namespace {

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

// A number, or a month's name.
struct DatePart {
  int value = 0;
  size_t digits = 0;  // 0 for a name.
};

struct DateParts {
  std::array<DatePart, 3> parts;
  char separator = 0;  // The first.
  std::string_view time;
};

std::string_view TakeWhile(std::string_view& text, bool (*matches)(unsigned char)) {
  const size_t size = std::find_if_not(text.begin(), text.end(), matches) - text.begin();
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

bool IsDateSeparator(unsigned char byte) {
  return byte == ' ' || byte == '/' || byte == '-' || byte == '.' || byte == ',';
}

int ValueOfDigits(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value;
}

// Takes a name or its first three or more letters, and returns its number from 1, or 0.
int TakeCalendarName(std::string_view& text, std::span<const std::string_view> names) {
  std::string_view rest = text;
  const std::string_view word = TakeWhile(rest, absl::ascii_isalpha);
  for (size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
    if (!SameName(word, names[i].substr(0, word.size()))) continue;
    text = rest;
    return static_cast<int>(i + 1);
  }
  return 0;
}

std::optional<DateParts> SplitDate(std::string_view text) {
  DateParts date;
  if (text.size() == 8 && std::all_of(text.begin(), text.end(), absl::ascii_isdigit)) {
    const int number = ValueOfDigits(text);
    date.parts = {{{number / 10000, 4}, {number / 100 % 100, 2}, {number % 100, 2}}};
    return date;
  }
  if (TakeCalendarName(text, kWeekdayNames) > 0) TakeWhile(text, IsDateSeparator);
  std::array<std::string_view, 2> separators;
  bool has_name = false;
  for (size_t i = 0; i < date.parts.size(); ++i) {
    if (i > 0) separators[i - 1] = TakeWhile(text, IsDateSeparator);
    const std::string_view digits = TakeWhile(text, absl::ascii_isdigit);
    if (digits.size() == 3 || digits.size() > 4) return std::nullopt;
    date.parts[i] = {digits.empty() ? TakeCalendarName(text, kMonthNames) : ValueOfDigits(digits),
                     digits.size()};
    if (digits.empty() && (date.parts[i].value == 0 || i == 2)) return std::nullopt;
    has_name |= digits.empty();
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
      if (!digits.empty() && text.starts_with(ordinal)) text.remove_prefix(ordinal.size());
    }
  }
  if (!has_name) {
    if (separators[0] != separators[1] || separators[0].find_first_of("/-.") != 0) {
      return std::nullopt;
    }
    date.separator = separators[0][0];
  }
  if (text.find_first_of(" ,T") == 0) {
    date.time = TrimSpace(text.substr(1));
  } else if (!text.empty()) {
    return std::nullopt;
  }
  return date;
}

std::optional<CivilDate> ReadInOrder(const DateParts& date, DateOrder order) {
  constexpr int kFirstShortYear = 69;  // As in POSIX.
  const auto [first, second, third] = date.parts;
  const DatePart year = order == DateOrder::kYearMonthDay ? first : third;
  const DatePart month = order == DateOrder::kMonthDayYear ? first : second;
  const DatePart day = order == DateOrder::kDayMonthYear
                           ? first
                           : (order == DateOrder::kMonthDayYear ? second : third);
  if (year.digits < 2 || month.digits > 2 || day.digits == 0 || day.digits > 2) return std::nullopt;
  const int century = year.digits == 4 ? 0 : (year.value < kFirstShortYear ? 2000 : 1900);
  const CivilDate civil{century + year.value, month.value, day.value};
  const bool exists = civil.month >= 1 && civil.month <= 12 && civil.day >= 1 &&
                      civil.day <= DaysInMonth(civil.year, civil.month);
  return exists ? std::optional(civil) : std::nullopt;
}

// The order that the form of a date leaves no doubt about.
std::optional<DateOrder> OrderOfForm(const DateParts& date, const Spelling& spelling) {
  if (date.parts[0].digits == 4) return DateOrder::kYearMonthDay;
  if (date.parts[0].digits == 0) return DateOrder::kMonthDayYear;
  if (date.parts[1].digits == 0 && date.parts[2].digits == 4) return DateOrder::kDayMonthYear;
  if (date.separator == '.' && !spelling.date_order.has_value()) return DateOrder::kDayMonthYear;
  return std::nullopt;
}

// `time` on the 24-hour clock, or nullopt if it has AM or PM but no hour from 1 to 12.
std::optional<std::string> PlainTime(std::string_view time) {
  const bool is_late = absl::EndsWithIgnoreCase(ToAbsl(time), "pm");
  if (!is_late && !absl::EndsWithIgnoreCase(ToAbsl(time), "am")) {
    if (time.ends_with(" GMT")) time.remove_suffix(4);
    return std::string(time);
  }
  time = TrimSpace(time.substr(0, time.size() - 2));
  const std::string_view digits = TakeWhile(time, absl::ascii_isdigit);
  const int hour = digits.size() <= 2 ? ValueOfDigits(digits) : 0;
  if (hour < 1 || hour > 12) return std::nullopt;
  return StrCat(hour % 12 + (is_late ? 12 : 0), time.empty() ? ":00" : time);
}

}  // namespace

Respelled RespellDate(std::string_view text, const Spelling& spelling) {
  using Outcome = Respelled::Outcome;
  const std::optional<DateParts> date = SplitDate(text);
  if (!date) return {};
  const std::optional<std::string> time = PlainTime(date->time);
  if (!time) return {};

  Respelled result{Outcome::kDone};
  std::optional<DateOrder> order = OrderOfForm(*date, spelling);
  if (!order) order = spelling.date_order;
  std::optional<CivilDate> civil = ReadInOrder(*date, order.value_or(DateOrder::kDayMonthYear));
  if (!order) {
    const std::optional<CivilDate> other = ReadInOrder(*date, DateOrder::kMonthDayYear);
    if (!civil || !other) {
      result.shown_order = civil ? DateOrder::kDayMonthYear : DateOrder::kMonthDayYear;
      if (!civil) civil = other;
    } else if (civil->day != other->day) {
      result.outcome = Outcome::kAmbiguous;
    }
  }
  if (!civil) return {};
  if (date->parts[0].digits != 4 && date->parts[2].digits != 4 && !spelling.is_order_given) {
    result.outcome = Outcome::kShortYear;
  }
  result.text = StrCat(absl::Dec(civil->year, absl::kZeroPad4), "-", civil->month, "-", civil->day,
                       time->empty() ? "" : " ", *time);
  return result;
}

bool DependsOnOrder(std::string_view date) {
  const std::string day_first = RespellDate(date, {.date_order = DateOrder::kDayMonthYear}).text;
  const std::string month_first = RespellDate(date, {.date_order = DateOrder::kMonthDayYear}).text;
  return !day_first.empty() && !month_first.empty() && day_first != month_first;
}

}  // namespace starbit

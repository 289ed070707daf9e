#include "compute/values/interval.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <absl/strings/ascii.h>

#include "base/strings.h"

namespace starbit {
namespace {

constexpr auto kTimeUnits = std::to_array<TimeUnit>({
    {"millennium", "millennia", "millenniums mil", {.months = 12'000}},
    {"century", "centuries", "cent c", {.months = 1200}},
    {"decade", "decades", "dec", {.months = 120}},
    {"year", "years", "y yr yrs", {.months = 12}},
    {"quarter", "quarters", "", {.months = 3}},
    {"month", "months", "mon mons", {.months = 1}},
    {"week", "weeks", "w", {.days = 7}},
    {"day", "days", "d", {.days = 1}},
    {"hour", "hours", "h hr hrs", {.micros = kMicrosPerHour}},
    {"minute", "minutes", "m min mins", {.micros = kMicrosPerMinute}},
    {"second", "seconds", "s sec secs", {.micros = kMicrosPerSecond}},
    {"millisecond", "milliseconds", "ms msec msecs", {.micros = 1000}},
    {"microsecond", "microseconds", "us usec usecs", {.micros = 1}},
});

// Removes the characters for which `matches` holds from the start of `text`, and returns them.
template <typename Matches>
std::string_view TakeWhile(std::string_view& text, Matches matches) {
  const size_t size = std::find_if_not(text.begin(), text.end(), matches) - text.begin();
  return std::exchange(text, text.substr(size)).substr(0, size);
}

std::string_view TakeWord(std::string_view& text) {
  TakeWhile(text, absl::ascii_isspace);
  const std::string_view word = TakeWhile(text, absl::ascii_isalpha);
  TakeWhile(text, absl::ascii_isspace);
  return word;
}

std::optional<long double> TakeUnsigned(std::string_view& text) {
  long double number = 0;
  const std::string_view whole = TakeWhile(text, absl::ascii_isdigit);
  for (const char digit : whole) number = number * 10 + (digit - '0');
  if (!text.starts_with('.')) return whole.empty() ? std::nullopt : std::optional(number);
  text.remove_prefix(1);
  const std::string_view fraction = TakeWhile(text, absl::ascii_isdigit).substr(0, 18);
  for (const char digit : fraction) number = number * 10 + (digit - '0');
  if (whole.empty() && fraction.empty()) return std::nullopt;
  return number / static_cast<long double>(PowerOfTen(static_cast<int>(fraction.size())));
}

// Reads the ":04" or ":04:05.6" after `hours`, and returns all as microseconds.
std::optional<long double> TakeClock(long double hours, std::string_view& text) {
  long double micros = hours * kMicrosPerHour;
  for (const int64_t unit : {kMicrosPerMinute, kMicrosPerSecond}) {
    if (!text.starts_with(':')) break;
    text.remove_prefix(1);
    const std::optional<long double> count = TakeUnsigned(text);
    if (!count.has_value() || *count >= 60) return std::nullopt;
    micros += *count * unit;
  }
  return micros;
}

}  // namespace

Interval Interval::FromStored(Int128 stored) {
  const int64_t months = static_cast<int32_t>(stored >> 32);
  const int64_t days = static_cast<int32_t>(stored);
  const Int128 in_days = Int128{months * kDaysPerMonth + days} * kMicrosPerDay;
  return {months, days, static_cast<int64_t>(IntervalLength(stored) - in_days)};
}

std::optional<Interval> Interval::FromFractions(long double months, long double days,
                                                long double micros) {
  // A third of three months is one month, though the product falls just short.
  const auto whole = [](long double count) { return std::trunc(count * (1 + 1e-15L)); };
  days += (months - whole(months)) * kDaysPerMonth;
  micros += (days - whole(days)) * kMicrosPerDay;
  constexpr long double kLimit = 0x1p62L;
  if (!(std::abs(months) + std::abs(days) + std::abs(micros) < kLimit)) return std::nullopt;
  return Interval{static_cast<int64_t>(whole(months)), static_cast<int64_t>(whole(days)),
                  std::llround(micros)};
}

std::optional<Int128> Interval::ToStored() const {
  // The margins let the parts of two intervals be added without overflow.
  constexpr IntegerBounds kCounts = {-INT32_MAX, INT32_MAX};
  constexpr IntegerBounds kMicros = {-INT64_MAX / 2, INT64_MAX / 2};
  const Int128 length = (Int128{months} * kDaysPerMonth + days) * kMicrosPerDay + micros;
  if (!IsWithin(months, kCounts) || !IsWithin(days, kCounts) || !IsWithin(micros, kMicros) ||
      !IsWithin(length, kMicros)) {
    return std::nullopt;
  }
  return length << 64 | Int128{static_cast<uint32_t>(months)} << 32 | static_cast<uint32_t>(days);
}

StatusOr<Int128> StoreInterval(std::optional<Interval> interval) {
  const std::optional<Int128> stored = interval ? interval->ToStored() : std::nullopt;
  if (!stored.has_value()) return OutOfRange("overflow: the result is out of range for INTERVAL");
  return *stored;
}

Int128 AddToTimestamp(int64_t timestamp, Interval interval) {
  Int128 days = DayOfTimestamp(timestamp);
  if (interval.months != 0) {
    const CivilDate date = CivilFromDays(DayOfTimestamp(timestamp));
    const int64_t months = date.year * 12 + date.month - 1 + interval.months;
    // The calendar repeats after 400 years.
    constexpr int64_t kMonthsPerCycle = int64_t{400} * 12;
    const int64_t cycles = DivideDown(months, kMonthsPerCycle);
    const auto in_cycle = static_cast<int>(months - cycles * kMonthsPerCycle);
    const int year = in_cycle / 12;
    const int month = in_cycle % 12 + 1;
    days = cycles * kDaysPer400Years +
           DaysFromCivil({year, month, std::min(date.day, DaysInMonth(year, month))});
  }
  return (days + interval.days) * kMicrosPerDay + TimeOfTimestamp(timestamp) + interval.micros;
}

const TimeUnit* FindTimeUnit(std::string_view name) {
  for (const TimeUnit& unit : kTimeUnits) {
    if (SameName(name, unit.singular) || SameName(name, unit.plural)) return &unit;
    for (std::string_view names = unit.other_names; !names.empty();) {
      if (SameName(name, TakeWord(names))) return &unit;
    }
  }
  return nullptr;
}

ParseOutcome ParseInterval(std::string_view text, Int128& stored) {
  long double months = 0;
  long double days = 0;
  long double micros = 0;
  TakeWhile(text, absl::ascii_isspace);
  do {
    const int sign = text.starts_with('-') ? -1 : 1;
    if (sign < 0 || text.starts_with('+')) text.remove_prefix(1);
    std::optional<long double> count = TakeUnsigned(text);
    const TimeUnit* unit = &kTimeUnits.back();
    if (count.has_value() && text.starts_with(':')) {
      count = TakeClock(*count, text);
      TakeWhile(text, absl::ascii_isspace);
    } else {
      const std::string_view word = TakeWord(text);
      unit = FindTimeUnit(word.empty() && text.empty() ? "seconds" : word);
    }
    if (!count.has_value() || unit == nullptr) return ParseOutcome::kMalformed;
    months += sign * *count * unit->length.months;
    days += sign * *count * unit->length.days;
    micros += sign * *count * unit->length.micros;
  } while (!text.empty() && !absl::ascii_isalpha(text[0]));
  const int sign = text.empty() ? 1 : -1;
  if (sign < 0 && (!SameName(TakeWord(text), "ago") || !text.empty())) {
    return ParseOutcome::kMalformed;
  }
  const StatusOr<Int128> result =
      StoreInterval(Interval::FromFractions(sign * months, sign * days, sign * micros));
  stored = result.value_or(0);
  return result.ok() ? ParseOutcome::kExact : ParseOutcome::kOutOfRange;
}

}  // namespace starbit

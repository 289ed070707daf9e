#pragma once

// What the specifiers of strftime and strptime stand for. Names are English, whatever the locale.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "compute/values/calendar.h"

namespace starbit {

inline constexpr std::array<std::string_view, 7> kDayNames = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

struct PaddedNumber {
  int64_t value;
  size_t width;
};

inline std::optional<PaddedNumber> NumberField(char specifier, int64_t timestamp) {
  const int64_t days = DayOfTimestamp(timestamp);
  const int64_t time = TimeOfTimestamp(timestamp);
  // clang-format off
  switch (specifier) {
    case 'Y': return {{CivilFromDays(days).year, 4}};
    case 'y': return {{CivilFromDays(days).year % 100, 2}};
    case 'G': return {{IsoYear(days), 4}};
    case 'm': return {{CivilFromDays(days).month, 2}};
    case 'V': return {{IsoWeek(days), 2}};
    case 'U': return {{(DayOfYear(days) + 6 - DayOfWeek(days)) / 7, 2}};
    case 'W': return {{(DayOfYear(days) + 7 - IsoDayOfWeek(days)) / 7, 2}};
    case 'd': return {{CivilFromDays(days).day, 2}};
    case 'j': return {{DayOfYear(days), 3}};
    case 'w': return {{DayOfWeek(days), 1}};
    case 'u': return {{IsoDayOfWeek(days), 1}};
    case 'H': return {{time / kMicrosPerHour, 2}};
    case 'I': return {{(time / kMicrosPerHour + 11) % 12 + 1, 2}};
    case 'M': return {{time / kMicrosPerMinute % 60, 2}};
    case 'S': return {{time / kMicrosPerSecond % 60, 2}};
    case 'g': return {{time % kMicrosPerSecond / 1000, 3}};
    case 'f': return {{time % kMicrosPerSecond, 6}};
    default: return std::nullopt;
  }
  // clang-format on
}

// The specifiers that stand for several others. Empty for the rest.
inline std::string_view LongFormOf(char specifier) {
  if (specifier == 'F' || specifier == 'x') return "%Y-%m-%d";
  if (specifier == 'T' || specifier == 'X') return "%H:%M:%S";
  return specifier == 'c' ? "%F %T" : "";
}

}  // namespace starbit

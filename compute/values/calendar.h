#pragma once

// The proleptic Gregorian calendar, over days and microseconds since 1970-01-01. Every function
// requires a date of year 0 or later.

#include <cstdint>

#include "compute/values/exact_math.h"

namespace starbit {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

struct CivilDate {
  int year;
  int month;  // From 1.
  int day;    // From 1.
};

constexpr int DaysInMonth(int year, int month) {
  if (month != 2) return 30 + ((month + month / 8) & 1);
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
}

// The conversions count years from March, which puts the leap day last, and from the year -400,
// which keeps every quantity unsigned.
inline constexpr uint32_t kDaysPer400Years = 146'097;
inline constexpr int64_t kDaysBeforeEpoch = 719'468 + kDaysPer400Years;

constexpr int64_t DaysFromCivil(CivilDate date) {
  const uint32_t year = date.year + 400 - (date.month <= 2 ? 1 : 0);
  const uint32_t month = date.month <= 2 ? date.month + 9 : date.month - 3;
  const uint32_t leap_days = year / 4 - year / 100 + year / 400;
  return year * 365 + leap_days + (153 * month + 2) / 5 + date.day - 1 - kDaysBeforeEpoch;
}

constexpr CivilDate CivilFromDays(int64_t days) {
  const auto quarter_days = static_cast<uint32_t>(days + kDaysBeforeEpoch) * 4 + 3;
  const uint32_t century = quarter_days / kDaysPer400Years;
  const uint32_t in_century = quarter_days % kDaysPer400Years | 3;
  const auto year = static_cast<int>(century * 100 + in_century / 1461) - 400;
  const auto in_year = static_cast<int>(in_century % 1461 / 4);
  const int month = (5 * in_year + 2) / 153;
  const int day = in_year - (153 * month + 2) / 5 + 1;
  return month < 10 ? CivilDate{year, month + 3, day} : CivilDate{year + 1, month - 9, day};
}

constexpr int64_t DayOfYear(int64_t days) {
  return days - DaysFromCivil({CivilFromDays(days).year, 1, 0});
}
constexpr int64_t DayOfWeek(int64_t days) { return (days % 7 + 11) % 7; }  // Day 0 was a Thursday.
constexpr int64_t IsoDayOfWeek(int64_t days) { return (days % 7 + 10) % 7 + 1; }

// An ISO week belongs to the year of its Thursday.
constexpr int64_t ThursdayOfWeek(int64_t days) { return days - IsoDayOfWeek(days) + 4; }
constexpr int64_t IsoYear(int64_t days) { return CivilFromDays(ThursdayOfWeek(days)).year; }
constexpr int64_t IsoWeek(int64_t days) { return (DayOfYear(ThursdayOfWeek(days)) + 6) / 7; }

constexpr int64_t DayOfTimestamp(int64_t micros) { return DivideDown(micros, kMicrosPerDay); }

constexpr int64_t TimeOfTimestamp(int64_t micros) {
  return micros - DayOfTimestamp(micros) * kMicrosPerDay;
}

}  // namespace starbit

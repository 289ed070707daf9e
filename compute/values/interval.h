#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/status.h"
#include "base/types.h"
#include "compute/text/text.h"
#include "compute/values/calendar.h"

namespace starbit {

// A span of time. Its parts stay apart because months differ in length.
//
// The stored form has the whole length in its high word, with months of 30 days, so stored forms
// sort as intervals do. The low word holds the months and the days.
struct Interval {
  static constexpr int64_t kDaysPerMonth = 30;

  static Interval FromStored(Int128 stored);
  // Rounds to microseconds. A fraction of a month becomes days, and one of a day microseconds.
  static std::optional<Interval> FromFractions(long double months, long double days,
                                               long double micros);

  // Nothing if it is too long.
  std::optional<Int128> ToStored() const;

  int64_t months = 0;
  int64_t days = 0;
  int64_t micros = 0;
};

// The stored form, or an error if there is none.
StatusOr<Int128> StoreInterval(std::optional<Interval> interval);

// The length of a stored interval in microseconds.
constexpr int64_t IntervalLength(Int128 stored) { return static_cast<int64_t>(stored >> 64); }

// Adds the months first, and keeps to the last day of a short month. The result may lie outside the
// years of a TIMESTAMP.
Int128 AddToTimestamp(int64_t timestamp, Interval interval);

// A unit of intervals, truncation and differences.
struct TimeUnit {
  std::string_view singular;
  std::string_view plural;
  std::string_view other_names;  // Between spaces.
  Interval length;
};

// By any of its names, in any letter case. Null if there is none.
const TimeUnit* FindTimeUnit(std::string_view name);

// Reads text such as "1 year -2.5 days 03:04:05".
ParseOutcome ParseInterval(std::string_view text, Int128& stored);

}  // namespace starbit

// Making dates and timestamps, cutting them to a unit, and counting the units between two.

#include <array>
#include <cmath>
#include <vector>

#include "base/fork.h"
#include "compute/expr/expr_builder.h"
#include "compute/functions/map_rows.h"
#include "compute/values/interval.h"

namespace starbit {
namespace {

constexpr int64_t kFirstMonday = DaysFromCivil({2000, 1, 3}) * kMicrosPerDay;

StatusOr<int64_t> ToTimestamp(Int128 micros) {
  const IntegerBounds& bounds = MadeOnce<[] { return BoundsOf(TypeId::kTimestamp); }>();
  if (IsWithin(micros, bounds)) return static_cast<int64_t>(micros);
  return OutOfRange("overflow: the result is out of range for TIMESTAMP");
}

int64_t MonthsSinceYearZero(int64_t timestamp) {
  const CivilDate date = CivilFromDays(DayOfTimestamp(timestamp));
  return date.year * 12 + date.month - 1;
}

// The start of the period of `months` that holds `timestamp`, where one starts with month `origin`.
StatusOr<int64_t> StartOfMonths(int64_t timestamp, int64_t months, int64_t origin) {
  const int64_t start =
      origin + DivideDown(MonthsSinceYearZero(timestamp) - origin, months) * months;
  const auto first = static_cast<int>(std::max<int64_t>(start, 0));
  return ToTimestamp(Int128{DaysFromCivil({first / 12, first % 12 + 1, 1})} * kMicrosPerDay);
}

StatusOr<int64_t> StartOfMicros(int64_t timestamp, int64_t micros) {
  return ToTimestamp(kFirstMonday + Int128{DivideDown(timestamp - kFirstMonday, micros)} * micros);
}

// The functions below take a unit as a stored interval.
StatusOr<int64_t> TruncateToUnit(Int128 unit, int64_t timestamp) {
  const int64_t months = Interval::FromStored(unit).months;
  return months != 0 ? StartOfMonths(timestamp, months, 0)
                     : StartOfMicros(timestamp, IntervalLength(unit));
}

// The starts of a unit that are passed. Weeks are only counted whole.
int64_t BoundariesBetween(Int128 unit, int64_t start, int64_t end) {
  const Interval length = Interval::FromStored(unit);
  if (length.months != 0) {
    return MonthsSinceYearZero(end) / length.months - MonthsSinceYearZero(start) / length.months;
  }
  if (length.days != 0) return (DayOfTimestamp(end) - DayOfTimestamp(start)) / length.days;
  return DivideDown(end, length.micros) - DivideDown(start, length.micros);
}

int64_t WholeUnitsBetween(Int128 unit, int64_t start, int64_t end) {
  const int64_t unit_months = Interval::FromStored(unit).months;
  if (unit_months == 0) return (end - start) / IntervalLength(unit);
  if (end < start) return -WholeUnitsBetween(unit, end, start);
  const int64_t months = MonthsSinceYearZero(end) - MonthsSinceYearZero(start);
  return (AddToTimestamp(start, {.months = months}) > end ? months - 1 : months) / unit_months;
}

// A kernel whose first argument names the unit.
template <auto kRow>
Status WithUnit(Operands args, Vector& result) {
  const Vector& names = args[0].values;
  std::vector<Operand> all(args.begin(), args.end());
  all[0].values = Vector::Repeat(Value::Of(TypeId::kInterval, 0), names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    if (names.IsNull(i)) continue;
    const std::string_view name = names.data<std::string_view>()[i];
    const TimeUnit* unit = FindTimeUnit(name);
    if (unit == nullptr) return InvalidArgument("there is no unit of time ", QuoteString(name));
    all[0].values.mutable_data<Int128>()[i] = *unit->length.ToStored();
  }
  return MapRows<kRow>(all, result);
}

// Only decades and longer units can start before the year 1.
bool UnitCanFail(const Expr& call) {
  const TimeUnit* unit = FindTimeUnit(call.args[0]->value.As<std::string_view>());
  return unit == nullptr || unit->length.months > 12;
}

StatusOr<int64_t> TimestampBucket(Int128 width, int64_t timestamp) {
  const Interval length = Interval::FromStored(width);
  if (IntervalLength(width) <= 0 ||
      (length.months != 0 && (length.days != 0 || length.micros != 0))) {
    return InvalidArgument(
        "the width of time_bucket must be positive, and either months or days and time");
  }
  if (length.months == 0) return StartOfMicros(timestamp, IntervalLength(width));
  return StartOfMonths(timestamp, length.months, MonthsSinceYearZero(kFirstMonday));
}

StatusOr<int64_t> DateBucket(Int128 width, int64_t days) {
  STARBIT_ASSIGN_OR_RETURN(const int64_t start, TimestampBucket(width, days * kMicrosPerDay));
  return DayOfTimestamp(start);
}

StatusOr<Type> BindTimeBucket(Arguments& args) {
  using enum TypeId;
  return args.type(1).id == kDate ? Signature<kDate, kInterval, kDate>(args)
                                  : Signature<kTimestamp, kInterval, kTimestamp>(args);
}

Status TimeBucket(Operands args, Vector& result) {
  return (result.type().id == TypeId::kDate ? MapRows<DateBucket>
                                            : MapRows<TimestampBucket>)(args, result);
}

int64_t LastDayOfMonth(int64_t timestamp) {
  const CivilDate date = CivilFromDays(DayOfTimestamp(timestamp));
  return DaysFromCivil({date.year, date.month, DaysInMonth(date.year, date.month)});
}

StatusOr<int64_t> DateFromParts(int64_t year, int64_t month, int64_t day) {
  const CivilDate date = {static_cast<int>(year), static_cast<int>(month), static_cast<int>(day)};
  if (!IsWithin(year, {1, 9999}) || !IsWithin(month, {1, 12}) ||
      !IsWithin(day, {1, DaysInMonth(date.year, date.month)})) {
    return OutOfRange("there is no date ", year, "-", month, "-", day);
  }
  return DaysFromCivil(date);
}

StatusOr<int64_t> TimestampFromParts(int64_t year, int64_t month, int64_t day, int64_t hour,
                                     int64_t minute, double seconds) {
  STARBIT_ASSIGN_OR_RETURN(const int64_t days, DateFromParts(year, month, day));
  if (!IsWithin(hour, {0, 23}) || !IsWithin(minute, {0, 59}) || !(seconds >= 0 && seconds < 60)) {
    return OutOfRange("there is no time ", hour, ":", minute, ":", seconds);
  }
  return ToTimestamp(days * kMicrosPerDay + hour * kMicrosPerHour + minute * kMicrosPerMinute +
                     std::llround(seconds * kMicrosPerSecond));
}

StatusOr<int64_t> TimeFromParts(int64_t hour, int64_t minute, double seconds) {
  return TimestampFromParts(1970, 1, 1, hour, minute, seconds);
}

StatusOr<Type> BindMeanTime(Arguments& args) {
  const bool fits = args.type(0) == Type::Decimal(Type::kMaxPrecision, 0) &&
                    args.type(1).id == TypeId::kBigInt &&
                    args.type(2).traits().family == TypeFamily::kTime;
  if (!fits) return args.Mismatch();
  return args.type(2);
}

int64_t MeanOfMicros(Int128 sum, int64_t count) {
  return count <= 0 ? 0 : static_cast<int64_t>(DivideNearest<Int128>(sum, count));
}

StatusOr<int64_t> TimestampFromSeconds(double seconds) {
  constexpr double kBeyondAllYears = 1e12;
  return ToTimestamp(std::llround(
      (std::abs(seconds) < kBeyondAllYears ? seconds : kBeyondAllYears) * kMicrosPerSecond));
}

StatusOr<int64_t> TimestampFromMillis(int64_t millis) { return ToTimestamp(Int128{millis} * 1000); }
int64_t MillisOfTimestamp(int64_t timestamp) { return DivideNearest<int64_t>(timestamp, 1000); }
int64_t MicrosOfTimestamp(int64_t timestamp) { return timestamp; }

// It converts in either direction.
StatusOr<Type> BindEpochMillis(Arguments& args) {
  using enum TypeId;
  return args.type(0).is_integer() ? Signature<kTimestamp, kBigInt>(args)
                                   : Signature<kBigInt, kTimestamp>(args);
}

Status EpochMillis(Operands args, Vector& result) {
  const bool to_timestamp = result.type().id == TypeId::kTimestamp;
  return (to_timestamp ? MapRows<TimestampFromMillis> : MapRows<MillisOfTimestamp>)(args, result);
}

template <auto kRow, TypeId kResult, TypeId... kTimestamps>
constexpr Function UnitTaker(std::string_view name, std::string_view alias) {
  Function function = RowByRow<kRow, kResult, TypeId::kVarchar, kTimestamps...>(name, {alias});
  function.kernel = WithUnit<kRow>;
  function.can_fail = UnitCanFail;
  return function;
}

constexpr auto kDateMathFunctions = [] {
  using enum TypeId;
  return std::to_array<Function>({
      UnitTaker<TruncateToUnit, kTimestamp, kTimestamp>("date_trunc", "datetrunc"),
      UnitTaker<BoundariesBetween, kBigInt, kTimestamp, kTimestamp>("date_diff", "datediff"),
      UnitTaker<WholeUnitsBetween, kBigInt, kTimestamp, kTimestamp>("date_sub", "datesub"),
      {"time_bucket", 2, 2, BindTimeBucket, TimeBucket, AlwaysCanFail},
      RowByRow<LastDayOfMonth, kDate, kTimestamp>("last_day"),
      RowByRow<DateFromParts, kDate, kBigInt, kBigInt, kBigInt>("make_date"),
      RowByRow<TimestampFromParts, kTimestamp, kBigInt, kBigInt, kBigInt, kBigInt, kBigInt,
               kDouble>("make_timestamp"),
      RowByRow<TimeFromParts, kTime, kBigInt, kBigInt, kDouble>("make_time"),
      {.name = "date",
       .min_args = 1,
       .max_args = 1,
       .expand = [](std::vector<ExprPtr> args) { return MakeCast(std::move(args[0]), kDate); }},
      {kMeanTimeFunction, 3, 3, BindMeanTime, MapRows<MeanOfMicros>},
      RowByRow<TimestampFromSeconds, kTimestamp, kDouble>("to_timestamp"),
      {"epoch_ms", 1, 1, BindEpochMillis, EpochMillis, AlwaysCanFail},
      RowByRow<MicrosOfTimestamp, kBigInt, kTimestamp>("epoch_us"),
  });
}();

}  // namespace

std::span<const Function> DateMathFunctions() { return kDateMathFunctions; }

}  // namespace starbit

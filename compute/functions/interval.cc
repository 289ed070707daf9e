// Making intervals, and arithmetic with them.

#include "compute/values/interval.h"

#include <array>
#include <cmath>

#include "base/fork.h"
#include "compute/eval/cast.h"
#include "compute/expr/expr_builder.h"
#include "compute/functions/map_rows.h"

namespace starbit {
namespace {

StatusOr<Int128> ScaleInterval(Interval interval, long double factor) {
  return StoreInterval(Interval::FromFractions(interval.months * factor, interval.days * factor,
                                               interval.micros * factor));
}

StatusOr<Int128> MultiplyInterval(Int128 stored, double factor) {
  return ScaleInterval(Interval::FromStored(stored), factor);
}

StatusOr<Int128> DivideInterval(Int128 stored, double divisor) {
  if (divisor == 0) return InvalidArgument("division by zero: an INTERVAL / 0");
  return ScaleInterval(Interval::FromStored(stored), 1.0L / divisor);
}

StatusOr<Int128> NegateInterval(Int128 stored) { return MultiplyInterval(stored, -1); }

template <int kSign>
StatusOr<Int128> AddIntervals(Int128 first, Int128 second) {
  const Interval a = Interval::FromStored(first);
  const Interval b = Interval::FromStored(second);
  return StoreInterval(
      {{a.months + kSign * b.months, a.days + kSign * b.days, a.micros + kSign * b.micros}});
}

template <int kSign>
StatusOr<int64_t> ShiftTimestamp(int64_t timestamp, Int128 stored) {
  const IntegerBounds& bounds = MadeOnce<[] { return BoundsOf(TypeId::kTimestamp); }>();
  const Interval by = Interval::FromStored(stored);
  const Int128 shifted =
      AddToTimestamp(timestamp, {kSign * by.months, kSign * by.days, kSign * by.micros});
  if (IsWithin(shifted, bounds)) return static_cast<int64_t>(shifted);
  return OutOfRange("overflow: ", ToSqlLiteral(Value::Of(TypeId::kTimestamp, timestamp)),
                    kSign > 0 ? " + " : " - ", ToSqlLiteral(Value::Of(TypeId::kInterval, stored)),
                    " is out of range for TIMESTAMP");
}

// It wraps round at midnight.
template <int kSign>
int64_t ShiftTime(int64_t time, Int128 stored) {
  return TimeOfTimestamp(time + kSign * Interval::FromStored(stored).micros);
}

StatusOr<int64_t> DateAtTime(int64_t days, int64_t time) {
  return ShiftTimestamp<1>(days * kMicrosPerDay, *Interval{.micros = time}.ToStored());
}

StatusOr<Int128> SubtractTimestamps(int64_t a, int64_t b) {
  return StoreInterval({{.days = (a - b) / kMicrosPerDay, .micros = (a - b) % kMicrosPerDay}});
}

// Borrows the days of the earlier month, as a person counts an age.
StatusOr<Int128> Age(int64_t later, int64_t earlier) {
  if (later < earlier) {
    STARBIT_ASSIGN_OR_RETURN(const Int128 age, Age(earlier, later));
    return NegateInterval(age);
  }
  const CivilDate a = CivilFromDays(DayOfTimestamp(later));
  const CivilDate b = CivilFromDays(DayOfTimestamp(earlier));
  Interval age = {(a.year - b.year) * 12 + a.month - b.month, a.day - b.day,
                  TimeOfTimestamp(later) - TimeOfTimestamp(earlier)};
  if (age.micros < 0) age = {age.months, age.days - 1, age.micros + kMicrosPerDay};
  if (age.days < 0) age = {age.months - 1, age.days + DaysInMonth(b.year, b.month), age.micros};
  return StoreInterval(age);
}

// Only seconds and milliseconds keep a fraction.
template <int64_t kMonths, int64_t kDays, int64_t kMicros>
StatusOr<Int128> UnitsToInterval(double count) {
  const bool keeps_fraction = kMicros == kMicrosPerSecond || kMicros == 1000;
  return ScaleInterval({kMonths, kDays, kMicros}, keeps_fraction ? count : std::trunc(count));
}

template <int64_t kMonths, int64_t kDays, int64_t kMicros>
constexpr Function UnitFunction(std::string_view name) {
  return RowByRow<UnitsToInterval<kMonths, kDays, kMicros>, TypeId::kInterval, TypeId::kDouble>(
      name);
}

constexpr auto kIntervalFunctions = std::to_array<Function>({
    UnitFunction<12'000, 0, 0>("to_millennia"),
    UnitFunction<1200, 0, 0>("to_centuries"),
    UnitFunction<120, 0, 0>("to_decades"),
    UnitFunction<12, 0, 0>("to_years"),
    UnitFunction<3, 0, 0>("to_quarters"),
    UnitFunction<1, 0, 0>("to_months"),
    UnitFunction<0, 7, 0>("to_weeks"),
    UnitFunction<0, 1, 0>("to_days"),
    UnitFunction<0, 0, kMicrosPerHour>("to_hours"),
    UnitFunction<0, 0, kMicrosPerMinute>("to_minutes"),
    UnitFunction<0, 0, kMicrosPerSecond>("to_seconds"),
    UnitFunction<0, 0, 1000>("to_milliseconds"),
    UnitFunction<0, 0, 1>("to_microseconds"),
    RowByRow<Age, TypeId::kInterval, TypeId::kTimestamp, TypeId::kTimestamp>("age"),
    RowByRow<ShiftTimestamp<1>, TypeId::kTimestamp, TypeId::kTimestamp, TypeId::kInterval>(
        "date_add"),
    {.name = kIntervalLengthFunction,
     .min_args = 1,
     .max_args = 1,
     .bind = Signature<TypeId::kBigInt, TypeId::kInterval>,
     .kernel = MapRows<IntervalLength>,
     .notation = Notation::kImplicit},
});

// The operands that an operator takes, and its result.
struct IntervalOperation {
  ArithmeticOp op;
  std::array<TypeId, 2> operands;
  TypeId result;
  decltype(Function::kernel) kernel;
};

template <auto kRow>
Status MapSwapped(Operands args, Vector& result) {
  return MapRows<kRow>(std::array{args[1], args[0]}, result);
}

constexpr auto kIntervalOperations = [] {
  using enum ArithmeticOp;
  using enum TypeId;
  return std::to_array<IntervalOperation>({
      {kAdd, {kTimestamp, kInterval}, kTimestamp, MapRows<ShiftTimestamp<1>>},
      {kAdd, {kInterval, kTimestamp}, kTimestamp, MapSwapped<ShiftTimestamp<1>>},
      {kAdd, {kTime, kInterval}, kTime, MapRows<ShiftTime<1>>},
      {kAdd, {kInterval, kTime}, kTime, MapSwapped<ShiftTime<1>>},
      {kAdd, {kDate, kTime}, kTimestamp, MapRows<DateAtTime>},
      {kAdd, {kTime, kDate}, kTimestamp, MapSwapped<DateAtTime>},
      {kAdd, {kInterval, kInterval}, kInterval, MapRows<AddIntervals<1>>},
      {kSubtract, {kTimestamp, kInterval}, kTimestamp, MapRows<ShiftTimestamp<-1>>},
      {kSubtract, {kTimestamp, kTimestamp}, kInterval, MapRows<SubtractTimestamps>},
      {kSubtract, {kTime, kInterval}, kTime, MapRows<ShiftTime<-1>>},
      {kSubtract, {kTime, kTime}, kInterval, MapRows<SubtractTimestamps>},
      {kSubtract, {kInterval, kInterval}, kInterval, MapRows<AddIntervals<-1>>},
      {kMultiply, {kInterval, kDouble}, kInterval, MapRows<MultiplyInterval>},
      {kMultiply, {kDouble, kInterval}, kInterval, MapSwapped<MultiplyInterval>},
      {kDivide, {kInterval, kDouble}, kInterval, MapRows<DivideInterval>},
  });
}();

}  // namespace

std::span<const Function> IntervalFunctions() { return kIntervalFunctions; }

bool IsIntervalArithmetic(Type a, Type b) {
  const auto takes_part = [](Type type) {
    return type.id == TypeId::kInterval || type.id == TypeId::kTimestamp ||
           type.id == TypeId::kTime;
  };
  return takes_part(a) || takes_part(b);
}

StatusOr<Type> BindIntervalArithmetic(ArithmeticOp op, Arguments& args) {
  if (args.size() == 1) return Signature<TypeId::kInterval, TypeId::kInterval>(args);
  for (const IntervalOperation& operation : kIntervalOperations) {
    if (operation.op == op && args.CoerceAll(operation.operands).ok())
      return Type(operation.result);
  }
  return args.Mismatch();
}

Status ComputeIntervalArithmetic(ArithmeticOp op, Operands args, Vector& result) {
  if (args.size() == 1) {
    if (op == ArithmeticOp::kSubtract) return MapRows<NegateInterval>(args, result);
    result = args[0].values;
    return OkStatus();
  }
  for (const IntervalOperation& operation : kIntervalOperations) {
    if (operation.op == op &&
        operation.operands == std::array{args[0].type().id, args[1].type().id}) {
      return operation.kernel(args, result);
    }
  }
  STARBIT_UNREACHABLE();
}

bool IsIntervalUnit(std::string_view word) {
  // Abbreviations are for the inside of a string: after one, they are aliases.
  const TimeUnit* unit = FindTimeUnit(word);
  return unit != nullptr && (SameName(word, unit->singular) || SameName(word, unit->plural));
}

StatusOr<ExprPtr> MakeInterval(ExprPtr amount, std::string_view unit) {
  const TimeUnit* found = FindTimeUnit(unit);
  if (found == nullptr) return InvalidArgument("an INTERVAL has no unit ", QuoteName(unit));
  STARBIT_ASSIGN_OR_RETURN(amount, MakeCast(std::move(amount), TypeId::kDouble));
  return MakeCall(StrCat("to_", found->plural), {std::move(amount)});
}

}  // namespace starbit

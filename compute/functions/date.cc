// The fields of a DATE, TIME, TIMESTAMP or INTERVAL, as functions and for EXTRACT.

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/expr/instants.h"
#include "compute/functions/fill_rows.h"
#include "compute/functions/function.h"
#include "compute/values/calendar.h"
#include "compute/values/interval.h"

namespace starbit {
namespace {

int64_t Year(int64_t days) { return CivilFromDays(days).year; }
int64_t Quarter(int64_t days) { return (CivilFromDays(days).month + 2) / 3; }
int64_t Month(int64_t days) { return CivilFromDays(days).month; }
int64_t Day(int64_t days) { return CivilFromDays(days).day; }
int64_t Decade(int64_t days) { return Year(days) / 10; }
int64_t Century(int64_t days) { return (Year(days) + 99) / 100; }
int64_t Millennium(int64_t days) { return (Year(days) + 999) / 1000; }
int64_t YearWeek(int64_t days) { return IsoYear(days) * 100 + IsoWeek(days); }

int64_t YearsOf(Interval interval) { return interval.months / 12; }
int64_t MonthsOf(Interval interval) { return interval.months % 12; }
int64_t DaysOf(Interval interval) { return interval.days; }

StatusOr<Type> BindDateField(Arguments& args) {
  if (args.type(0).id != TypeId::kDate) STARBIT_RETURN_IF_ERROR(args.Coerce(0, TypeId::kTimestamp));
  return Type(TypeId::kBigInt);
}

template <TypeId kResult>
StatusOr<Type> BindDateOrIntervalField(Arguments& args) {
  if (args.type(0).id != TypeId::kInterval) STARBIT_RETURN_IF_ERROR(BindDateField(args).status());
  return Type(kResult);
}

template <typename T, typename Field>
Status FillFromIntervals(const Operand& intervals, Vector& result, Field field) {
  const auto* in = intervals.values.data<Int128>();
  FillRows<T>(result, [=](size_t i) { return field(Interval::FromStored(in[i])); });
  return OkStatus();
}

template <int64_t (*kOfDays)(int64_t)>
Status DateField(Operands args, Vector& result) {
  const auto* in = args[0].values.data<int64_t>();
  if (args[0].type().id == TypeId::kDate) {
    FillRows<int64_t>(result, [=](size_t i) { return kOfDays(in[i]); });
  } else {
    FillRows<int64_t>(result, [=](size_t i) { return kOfDays(DayOfTimestamp(in[i])); });
  }
  return OkStatus();
}

template <int64_t (*kOfDays)(int64_t), int64_t (*kOfInterval)(Interval)>
Status DateOrIntervalField(Operands args, Vector& result) {
  if (args[0].type().id != TypeId::kInterval) return DateField<kOfDays>(args, result);
  return FillFromIntervals<int64_t>(args[0], result, kOfInterval);
}

// The whole units since the start of the period, both in microseconds.
template <int64_t kUnit, int64_t kPeriod>
Status TimeField(Operands args, Vector& result) {
  if (args[0].type().id == TypeId::kInterval) {
    return FillFromIntervals<int64_t>(args[0], result, [](Interval interval) {
      return (kPeriod == kMicrosPerDay ? interval.micros : interval.micros % kPeriod) / kUnit;
    });
  }
  const auto* in = args[0].values.data<int64_t>();
  const bool has_time = args[0].type().id != TypeId::kDate;
  FillRows<int64_t>(
      result, [=](size_t i) { return has_time ? TimeOfTimestamp(in[i]) % kPeriod / kUnit : 0; });
  return OkStatus();
}

Status Epoch(Operands args, Vector& result) {
  if (args[0].type().id == TypeId::kInterval) {
    return FillFromIntervals<double>(args[0], result, [](Interval interval) {
      const double days =
          365.25 * static_cast<double>(YearsOf(interval)) +
          static_cast<double>(MonthsOf(interval) * Interval::kDaysPerMonth + interval.days);
      return (days * kMicrosPerDay + static_cast<double>(interval.micros)) / kMicrosPerSecond;
    });
  }
  const auto* in = args[0].values.data<int64_t>();
  const int64_t unit = args[0].type().id == TypeId::kDate ? kMicrosPerDay : 1;
  FillRows<double>(result,
                   [=](size_t i) { return static_cast<double>(in[i] * unit) / kMicrosPerSecond; });
  return OkStatus();
}

StatusOr<ExprPtr> ExpandDatePart(std::vector<ExprPtr> args) {
  if (args[0]->kind != ExprKind::kConstant || args[0]->type.id != TypeId::kVarchar) {
    return InvalidArgument("the field of date_part must be a constant string");
  }
  return MakeExtract(args[0]->value.As<std::string_view>(), args[1]);
}

constexpr Function OfDates(std::string_view name, decltype(Function::kernel) kernel,
                           std::array<std::string_view, 3> aliases = {}) {
  return {name, 1, 1, BindDateField, kernel, nullptr, false, Notation::kFunction, aliases};
}

constexpr Function OfDatesAndIntervals(std::string_view name, decltype(Function::kernel) kernel,
                                       std::array<std::string_view, 3> aliases = {}) {
  Function function = OfDates(name, kernel, aliases);
  function.bind = BindDateOrIntervalField<TypeId::kBigInt>;
  return function;
}

constexpr Function OfTimes(std::string_view name, decltype(Function::kernel) kernel) {
  Function function = OfDates(name, kernel);
  function.bind = [](Arguments& args) -> StatusOr<Type> {
    if (args.type(0).id == TypeId::kTime) return Type(TypeId::kBigInt);
    return BindDateOrIntervalField<TypeId::kBigInt>(args);
  };
  return function;
}

constexpr auto kDateFunctions = std::to_array<Function>({
    OfDates("millennium", DateField<Millennium>),
    OfDates("century", DateField<Century>),
    OfDates("decade", DateField<Decade>),
    OfDatesAndIntervals("year", DateOrIntervalField<Year, YearsOf>),
    OfDates("isoyear", DateField<IsoYear>),
    OfDates("quarter", DateField<Quarter>),
    OfDatesAndIntervals("month", DateOrIntervalField<Month, MonthsOf>),
    OfDates("week", DateField<IsoWeek>, {"weekofyear"}),
    OfDates("yearweek", DateField<YearWeek>),
    OfDatesAndIntervals("day", DateOrIntervalField<Day, DaysOf>, {"dayofmonth"}),
    OfDates("dayofweek", DateField<DayOfWeek>, {"weekday", "dow"}),
    OfDates("isodow", DateField<IsoDayOfWeek>),
    OfDates("dayofyear", DateField<DayOfYear>, {"doy"}),
    OfTimes("hour", TimeField<kMicrosPerHour, kMicrosPerDay>),
    OfTimes("minute", TimeField<kMicrosPerMinute, kMicrosPerHour>),
    OfTimes("second", TimeField<kMicrosPerSecond, kMicrosPerMinute>),
    OfTimes("millisecond", TimeField<1000, kMicrosPerMinute>),
    OfTimes("microsecond", TimeField<1, kMicrosPerMinute>),
    {"epoch", 1, 1, BindDateOrIntervalField<TypeId::kDouble>, Epoch},
    {.name = "date_part",
     .min_args = 2,
     .max_args = 2,
     .aliases = {"datepart"},
     .expand = ExpandDatePart},
});

}  // namespace

std::span<const Function> DateFunctions() { return kDateFunctions; }

StatusOr<ExprPtr> MakeExtract(std::string_view field, ExprPtr input) {
  if (auto offset = ExtractZoneField(field, input); !offset.ok() || *offset != nullptr)
    return offset;
  const TimeUnit* unit = FindTimeUnit(field);
  const Function* function = FindFunction(unit != nullptr ? unit->singular : field);
  for (const Function& known : kDateFunctions) {
    if (&known == function && known.expand == nullptr)
      return MakeCall(known.name, {std::move(input)});
  }
  return InvalidArgument("EXTRACT has no field ", QuoteName(field));
}

}  // namespace starbit

// The fields of a DATE or TIMESTAMP, as functions and for EXTRACT.

#include <algorithm>
#include <utility>

#include <absl/strings/str_split.h>

#include "compute/calendar.h"
#include "compute/expr_builder.h"
#include "compute/functions/fill_rows.h"
#include "compute/functions/function.h"

namespace starbit {
namespace {

int64_t Year(int64_t days) { return CivilFromDays(days).year; }
int64_t Quarter(int64_t days) { return (CivilFromDays(days).month + 2) / 3; }
int64_t Month(int64_t days) { return CivilFromDays(days).month; }
int64_t Day(int64_t days) { return CivilFromDays(days).day; }
int64_t DayOfYear(int64_t days) { return days - DaysFromCivil({CivilFromDays(days).year, 1, 0}); }
int64_t DayOfWeek(int64_t days) { return (days % 7 + 11) % 7; }  // Day 0 was a Thursday.
int64_t IsoDayOfWeek(int64_t days) { return (days % 7 + 10) % 7 + 1; }

// An ISO week belongs to the year of its Thursday.
int64_t ThursdayOfWeek(int64_t days) { return days - IsoDayOfWeek(days) + 4; }
int64_t IsoYear(int64_t days) { return Year(ThursdayOfWeek(days)); }
int64_t Week(int64_t days) { return (DayOfYear(ThursdayOfWeek(days)) + 6) / 7; }

template <TypeId kResult>
StatusOr<Type> BindField(Arguments& args) {
  if (args.type(0).id != TypeId::kDate) STARBIT_RETURN_IF_ERROR(args.Coerce(0, TypeId::kTimestamp));
  return Type(kResult);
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

// The whole units since the start of the period, both in microseconds.
template <int64_t kUnit, int64_t kPeriod>
Status TimeField(Operands args, Vector& result) {
  const auto* in = args[0].values.data<int64_t>();
  const bool has_time = args[0].type().id == TypeId::kTimestamp;
  FillRows<int64_t>(
      result, [=](size_t i) { return has_time ? TimeOfTimestamp(in[i]) % kPeriod / kUnit : 0; });
  return OkStatus();
}

Status Epoch(Operands args, Vector& result) {
  const auto* in = args[0].values.data<int64_t>();
  const int64_t unit = args[0].type().id == TypeId::kDate ? kMicrosPerDay : 1;
  FillRows<double>(result,
                   [=](size_t i) { return static_cast<double>(in[i] * unit) / kMicrosPerSecond; });
  return OkStatus();
}

constexpr Function FieldFunction(std::string_view name, decltype(Function::kernel) kernel,
                                 std::string_view alias = {}) {
  return {.name = name,
          .min_args = 1,
          .max_args = 1,
          .bind = BindField<TypeId::kBigInt>,
          .kernel = kernel,
          .aliases = {alias}};
}

struct DateFieldEntry {
  Function function;
  std::string_view extract_names;  // Further names that only EXTRACT knows, between spaces.
};

constexpr auto kFields = std::to_array<DateFieldEntry>({
    {FieldFunction("year", DateField<Year>), "years y yr yrs"},
    {FieldFunction("isoyear", DateField<IsoYear>)},
    {FieldFunction("quarter", DateField<Quarter>), "quarters"},
    {FieldFunction("month", DateField<Month>), "months mon mons"},
    {FieldFunction("week", DateField<Week>, "weekofyear"), "weeks w"},
    {FieldFunction("day", DateField<Day>, "dayofmonth"), "days d"},
    {FieldFunction("dayofweek", DateField<DayOfWeek>, "weekday"), "dow"},
    {FieldFunction("isodow", DateField<IsoDayOfWeek>)},
    {FieldFunction("dayofyear", DateField<DayOfYear>), "doy"},
    {FieldFunction("hour", TimeField<kMicrosPerHour, kMicrosPerDay>), "hours h hr hrs"},
    {FieldFunction("minute", TimeField<kMicrosPerMinute, kMicrosPerHour>), "minutes m min mins"},
    {FieldFunction("second", TimeField<kMicrosPerSecond, kMicrosPerMinute>), "seconds s sec secs"},
    {FieldFunction("millisecond", TimeField<1000, kMicrosPerMinute>), "milliseconds ms msec msecs"},
    {FieldFunction("microsecond", TimeField<1, kMicrosPerMinute>), "microseconds us usec usecs"},
    {{"epoch", 1, 1, BindField<TypeId::kDouble>, Epoch}},
});

constexpr auto kDateFunctions = [] {
  std::array<Function, kFields.size()> functions{};
  for (size_t i = 0; i < kFields.size(); ++i) functions[i] = kFields[i].function;
  return functions;
}();

bool HasName(const DateFieldEntry& field, std::string_view name) {
  if (name.empty()) return false;
  for (const absl::string_view other : absl::StrSplit(ToAbsl(field.extract_names), ' ')) {
    if (SameName(name, {other.data(), other.size()})) return true;
  }
  return SameName(name, field.function.name) || SameName(name, field.function.aliases[0]);
}

}  // namespace

std::span<const Function> DateFunctions() { return kDateFunctions; }

StatusOr<ExprPtr> MakeExtract(std::string_view field, ExprPtr input) {
  for (const DateFieldEntry& entry : kFields) {
    if (HasName(entry, field)) return MakeCall(entry.function.name, {std::move(input)});
  }
  return InvalidArgument("EXTRACT has no field ", QuoteName(field));
}

}  // namespace starbit

// Functions of TIMESTAMPTZ that take the name of a zone. See compute/expr/instants.h.

#include <array>
#include <memory>
#include <string>

#include "compute/expr/expr_builder.h"
#include "compute/functions/map_rows.h"
#include "compute/values/interval.h"
#include "compute/values/time_zone.h"

namespace starbit {
namespace {

// Calls `visit(zone, row)` for each row that is not NULL. It returns false to stop at that row,
// which is then the result.
template <typename Visit>
StatusOr<size_t> ForEachRowInZone(const Operand& names, Vector& result, Visit visit) {
  const OperandReader<std::string_view> name(names);
  const uint8_t* nulls = result.nulls();
  if (nulls != nullptr)
    std::fill_n(result.mutable_data<char>(), result.size() * ValueBytes(result.type()), 0);
  TimeZone zone;
  const std::string_view* found = nullptr;
  for (size_t row = 0, size = result.size(); row < size; ++row) {
    if (nulls != nullptr && nulls[row] != 0) continue;
    if (found != &name[row] && (found == nullptr || *found != name[row])) {
      STARBIT_ASSIGN_OR_RETURN(zone, TimeZone::Find(name[row]));
      found = &name[row];
    }
    if (!visit(zone, row)) return row;
  }
  return kNoRow;
}

// Sets each row to `time_at(zone, row)`, which may lie outside the calendar.
template <typename TimeAt>
Status FillTimesInZone(const Operand& names, Vector& result, TimeAt time_at) {
  auto* out = result.mutable_data<int64_t>();
  const IntegerBounds bounds = BoundsOf(result.type());
  STARBIT_ASSIGN_OR_RETURN(const size_t failed,
                           ForEachRowInZone(names, result, [&](const TimeZone& zone, size_t row) {
                             const Int128 time = time_at(zone, row);
                             out[row] = static_cast<int64_t>(time);
                             return IsWithin(time, bounds);
                           }));
  if (failed == kNoRow) return OkStatus();
  return OutOfRange("overflow: the result is out of range for ", result.type().ToString());
}

// It converts in either direction.
StatusOr<Type> BindTimeZone(Arguments& args) {
  using enum TypeId;
  if (args[0].kind == ExprKind::kConstant)
    STARBIT_RETURN_IF_ERROR(TimeZone::Find(args[0].value.As<std::string_view>()).status());
  return args.type(1).id == kTimestamp || args.type(1).id == kDate
             ? Signature<kTimestampTz, kVarchar, kTimestamp>(args)
             : Signature<kTimestamp, kVarchar, kTimestampTz>(args);
}

Status ConvertInZone(Operands args, Vector& result) {
  const OperandReader<int64_t> times(args[1]);
  if (result.type().id == TypeId::kTimestamp) {
    return FillTimesInZone(args[0], result, [&](const TimeZone& zone, size_t row) {
      return zone.LocalTimeOf(times[row]);
    });
  }
  return FillTimesInZone(args[0], result, [&](const TimeZone& zone, size_t row) {
    return zone.InstantOf(times[row]);
  });
}

// Months and days go by the calendar, and the rest by the time that passes.
Status ShiftInZone(Operands args, Vector& result) {
  const OperandReader<int64_t> instants(args[0]);
  const OperandReader<Int128> intervals(args[1]);
  const IntegerBounds bounds = BoundsOf(TypeId::kTimestamp);
  return FillTimesInZone(args[2], result, [&](const TimeZone& zone, size_t row) -> Int128 {
    const Interval by = Interval::FromStored(intervals[row]);
    if (by.months == 0 && by.days == 0) return Int128{instants[row]} + by.micros;
    const Int128 local = AddToTimestamp(zone.LocalTimeOf(instants[row]), {by.months, by.days});
    if (!IsWithin(local, bounds)) return local;
    return Int128{zone.InstantOf(static_cast<int64_t>(local))} + by.micros;
  });
}

// The whole days of the calendar, and the time that passes besides.
Status SubtractInZone(Operands args, Vector& result) {
  const OperandReader<int64_t> ends(args[0]);
  const OperandReader<int64_t> starts(args[1]);
  const auto subtract = [&](const TimeZone& zone, size_t row) {
    const auto [early, late] = std::pair<int64_t, int64_t>(std::minmax(starts[row], ends[row]));
    const int64_t local = zone.LocalTimeOf(early);
    const int64_t days = (zone.LocalTimeOf(late) - local) / kMicrosPerDay;
    const int64_t rest = late - (days == 0 ? early : zone.InstantOf(local + days * kMicrosPerDay));
    const int64_t sign = ends[row] < starts[row] ? -1 : 1;
    result.mutable_data<Int128>()[row] =
        *Interval{.days = sign * days, .micros = sign * rest}.ToStored();
    return true;
  };
  return ForEachRowInZone(args[2], result, subtract).status();
}

template <bool kNullsFailures>
Status ParseInstants(Operands args, Vector& result) {
  const OperandReader<std::string_view> texts(args[0]);
  Vector parsed = Vector::Repeat(Value::Null(TypeId::kTimestampTz), result.size());
  const auto parse = [&](const TimeZone& zone, size_t row) {
    int64_t instant = 0;
    if (ParseInstant(texts[row], zone, instant) > ParseOutcome::kRounded) return kNullsFailures;
    parsed.mutable_data<int64_t>()[row] = instant;
    parsed.mutable_nulls()[row] = 0;
    return true;
  };
  STARBIT_ASSIGN_OR_RETURN(const size_t failed, ForEachRowInZone(args[1], result, parse));
  if (failed != kNoRow) {
    return InvalidArgument("cannot cast ", QuoteString(texts[failed]), " to ",
                           result.type().ToString());
  }
  result = std::move(parsed);
  return OkStatus();
}

Status FormatInstants(Operands args, Vector& result) {
  const OperandReader<int64_t> instants(args[0]);
  const auto arena = std::make_shared<StringArena>();
  result.Retain(arena);
  std::string text;
  const auto format = [&](const TimeZone& zone, size_t row) {
    text.clear();
    AppendInstant(instants[row], zone, text);
    result.mutable_data<std::string_view>()[row] = arena->Copy(text);
    return true;
  };
  return ForEachRowInZone(args[1], result, format).status();
}

StatusOr<ExprPtr> ExpandMakeInstant(std::vector<ExprPtr> args) {
  constexpr int kFields = 6;
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr local,
                           MakeCall("make_timestamp", {args.begin(), args.begin() + kFields}));
  return args.size() > kFields ? MakeCall("timezone", {args.back(), local})
                               : MakeCast(local, TypeId::kTimestampTz);
}

constexpr auto kZoneFunctions = [] {
  using enum TypeId;
  constexpr auto kBindParse = Signature<kTimestampTz, kVarchar, kVarchar>;
  return std::to_array<Function>({
      {"timezone", 2, 2, BindTimeZone, ConvertInZone, AlwaysCanFail},
      {"date_add_in_zone", 3, 3, Signature<kTimestampTz, kTimestampTz, kInterval, kVarchar>,
       ShiftInZone, AlwaysCanFail},
      {"subtract_in_zone", 3, 3, Signature<kInterval, kTimestampTz, kTimestampTz, kVarchar>,
       SubtractInZone, AlwaysCanFail},
      {"make_timestamptz", 6, 7, {}, {}, {}, false, Notation::kFunction, {}, ExpandMakeInstant},
      {kParseInstantFunction, 2, 2, kBindParse, ParseInstants<false>, AlwaysCanFail, false,
       Notation::kImplicit},
      {kTryParseInstantFunction, 2, 2, kBindParse, ParseInstants<true>, nullptr, false,
       Notation::kImplicit},
      {kFormatInstantFunction, 2, 2, Signature<kVarchar, kTimestampTz, kVarchar>, FormatInstants,
       nullptr, false, Notation::kImplicit},
  });
}();

}  // namespace

std::span<const Function> ZoneFunctions() { return kZoneFunctions; }

}  // namespace starbit

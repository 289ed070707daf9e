#include "compute/expr/instants.h"

#include <algorithm>
#include <utility>

#include <absl/strings/match.h>

#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "compute/functions/function.h"
#include "compute/values/interval.h"
#include "compute/values/time_zone.h"

namespace starbit {
namespace {

bool IsInstant(const ExprPtr& expr) { return expr->type.id == TypeId::kTimestampTz; }

ExprPtr ScopedZone() { return MakeTypedConstant(Value::Varchar(TimeZoneScope::Name())); }

// Fails for a constant, as a cast does.
StatusOr<ExprPtr> CallInScopedZone(std::string_view function, const ExprPtr& input) {
  STARBIT_ASSIGN_OR_RETURN(ExprPtr call, BindCall(*FindFunction(function), {input, ScopedZone()}));
  call = FoldIfConstant(std::move(call));
  if (input->kind != ExprKind::kConstant || call->kind == ExprKind::kConstant) return call;
  return InvalidArgument("cannot cast ", ToSqlLiteral(input->value), " to ", call->type.ToString());
}

// Calls the function on local times, and takes a TIMESTAMP that it gives as one.
StatusOr<ExprPtr> CallOnLocalTimes(const Function& function, std::vector<ExprPtr> args) {
  for (ExprPtr& arg : args) {
    if (!IsInstant(arg)) continue;
    STARBIT_ASSIGN_OR_RETURN(arg, MakeCast(arg, TypeId::kTimestamp));
  }
  STARBIT_ASSIGN_OR_RETURN(ExprPtr call, MakeCall(function.name, std::move(args)));
  return call->type.id == TypeId::kTimestamp ? MakeCast(call, TypeId::kTimestampTz) : call;
}

// Every argument that is a point in time becomes an instant first.
StatusOr<ExprPtr> CallInUtc(const Function& function, std::vector<ExprPtr> args) {
  for (ExprPtr& arg : args) {
    if (!IsPointInTime(arg->type)) continue;
    STARBIT_ASSIGN_OR_RETURN(arg, MakeCast(arg, TypeId::kTimestampTz));
  }
  const TimeZoneScope utc("");
  return CallOnLocalTimes(function, std::move(args));
}

// As a TIMESTAMP it would pass for a local time.
bool GivesTimeInUtc(std::string_view function, std::span<const ExprPtr> args) {
  return function == "to_timestamp" ||
         (function.ends_with("strptime") && args.size() == 2 &&
          args[1]->value.As<std::string_view>().find("%z") != std::string_view::npos);
}

bool IsUnitWithinDay(const Expr& name) {
  const TimeUnit* unit = FindTimeUnit(name.value.As<std::string_view>());
  return unit != nullptr && unit->length.micros != 0;
}

// An hour that the clocks repeat stays two hours.
StatusOr<ExprPtr> TruncateWithinDay(const ExprPtr& unit, const ExprPtr& instant) {
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr local, MakeCast(instant, TypeId::kTimestamp));
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr start, MakeCall("date_trunc", {unit, local}));
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr excess, MakeCall("-", {local, start}));
  return CallInUtc(*FindFunction("-"), {instant, excess});
}

// Null unless the arguments are an instant and an interval, or two times to subtract.
StatusOr<ExprPtr> ShiftInScopedZone(bool subtracts, ExprPtr instant, ExprPtr interval) {
  if (subtracts && IsPointInTime(instant->type) && IsPointInTime(interval->type)) {
    STARBIT_ASSIGN_OR_RETURN(instant, MakeCast(instant, TypeId::kTimestampTz));
    STARBIT_ASSIGN_OR_RETURN(interval, MakeCast(interval, TypeId::kTimestampTz));
    return MakeCall("subtract_in_zone", {instant, interval, ScopedZone()});
  }
  if (!subtracts && IsInstant(interval)) std::swap(instant, interval);
  if (!IsInstant(instant) ||
      (interval->type.id != TypeId::kInterval && !IsStringLiteral(*interval)))
    return ExprPtr();
  STARBIT_ASSIGN_OR_RETURN(interval, MakeCast(interval, TypeId::kInterval));
  if (subtracts) {
    STARBIT_ASSIGN_OR_RETURN(interval, MakeCall("-", {interval}));
  }
  return MakeCall("date_add_in_zone", {instant, interval, ScopedZone()});
}

StatusOr<ExprPtr> CallWithTimesOfDay(const Function& function, std::vector<ExprPtr> args) {
  for (ExprPtr& arg : args) {
    if (arg->type.id != TypeId::kTime) continue;
    STARBIT_ASSIGN_OR_RETURN(arg, MakeCall("+", {MakeConstant(Value::Of(TypeId::kDate, 0)), arg}));
  }
  return MakeCall(function.name, std::move(args));
}

}  // namespace

StatusOr<ExprPtr> CastInScopedZone(const ExprPtr& input, Type type, bool is_try) {
  const Type from = input->type;
  if (from == type || TimeZoneScope::Name().empty()) return ExprPtr();
  if (type.id == TypeId::kTimestampTz && from.id == TypeId::kVarchar)
    return CallInScopedZone(is_try ? kTryParseInstantFunction : kParseInstantFunction, input);
  if (type.id == TypeId::kTimestampTz && IsPointInTime(from)) {
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr local, MakeCast(input, TypeId::kTimestamp));
    return MakeCall("timezone", {ScopedZone(), local});
  }
  if (!IsInstant(input)) return ExprPtr();
  if (type.id == TypeId::kVarchar) return CallInScopedZone(kFormatInstantFunction, input);
  if (type.traits().family != TypeFamily::kTime) return ExprPtr();
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr local, MakeCall("timezone", {ScopedZone(), input}));
  return MakeCast(local, type);
}

StatusOr<ExprPtr> CallWithInstants(const Function& function, const std::vector<ExprPtr>& args) {
  const std::string_view name = function.name;
  const auto is_time_of_day = [](const ExprPtr& arg) { return arg->type.id == TypeId::kTime; };
  const bool counts_units = name == "date_diff" || name == "date_sub";
  if (name == "time_bucket" && args.size() == 2 && is_time_of_day(args[1])) {
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr start, CallWithTimesOfDay(function, args));
    return MakeCast(start, TypeId::kTime);
  }
  if (std::ranges::any_of(args, is_time_of_day) && (counts_units || name.starts_with("epoch")))
    return CallWithTimesOfDay(function, args);
  const bool is_utc = TimeZoneScope::Name().empty();
  if (!is_utc && GivesTimeInUtc(name, args)) return CallInUtc(function, args);
  if (std::ranges::none_of(args, IsInstant)) return ExprPtr();
  if (name == "date_trunc" && args.size() == 2) {
    return !is_utc && IsUnitWithinDay(*args[0]) ? TruncateWithinDay(args[0], args[1])
                                                : CallOnLocalTimes(function, args);
  }
  const bool is_arithmetic = name == "+" || name == "-" || name == "date_add";
  if (is_arithmetic && args.size() == 2 && !is_utc) {
    StatusOr<ExprPtr> shifted = ShiftInScopedZone(name == "-", args[0], args[1]);
    if (!shifted.ok() || *shifted != nullptr) return shifted;
  }
  const bool ignores_zone = is_arithmetic || name.starts_with("epoch") || name == "time_bucket" ||
                            (counts_units && IsUnitWithinDay(*args[0]));
  return ignores_zone ? CallInUtc(function, args) : ExprPtr();
}

StatusOr<ExprPtr> ExtractZoneField(std::string_view field, const ExprPtr& time) {
  if (!absl::StartsWithIgnoreCase(ToAbsl(field), "timezone")) return ExprPtr();
  field.remove_prefix(std::string_view("timezone").size());
  const bool is_minute = SameName(field, "_minute");
  if (!field.empty() && !is_minute && !SameName(field, "_hour")) return ExprPtr();
  const auto number = [](int64_t value) { return MakeConstant(Value::BigInt(value)); };
  STARBIT_ASSIGN_OR_RETURN(ExprPtr local, MakeCast(time, TypeId::kTimestamp));
  STARBIT_ASSIGN_OR_RETURN(local, MakeCall("epoch_us", {local}));
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr instant, MakeCall("epoch_us", {time}));
  STARBIT_ASSIGN_OR_RETURN(ExprPtr offset, MakeCall("-", {local, instant}));
  const int64_t unit = field.empty() ? kMicrosPerSecond
                       : is_minute   ? kMicrosPerMinute
                                     : kMicrosPerHour;
  STARBIT_ASSIGN_OR_RETURN(offset, MakeCall("//", {offset, number(unit)}));
  return is_minute ? MakeCall("%", {offset, number(60)}) : offset;
}

}  // namespace starbit

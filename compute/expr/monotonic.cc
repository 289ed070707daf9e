#include "compute/expr/monotonic.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <string>

#include "compute/functions/function.h"
#include "compute/values/interval.h"

namespace starbit {
namespace {

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// The position of the one operand that varies, if the others are finite constants.
std::optional<size_t> VaryingOperand(const Expr& node) {
  std::optional<size_t> varying;
  for (size_t i = 0; i < node.args.size(); ++i) {
    const Expr& arg = *node.args[i];
    if (arg.kind != ExprKind::kConstant) {
      if (varying) return std::nullopt;
      varying = i;
    } else if (arg.value.is_null() || !std::isfinite(arg.value.As<double>())) {
      return std::nullopt;
    }
  }
  return varying;
}

bool IsMonotonicCast(Type from, Type to) {
  // Years have four digits, so the texts of times sort as the times do.
  if (IsPointInTime(from)) return IsPointInTime(to) || to.id == TypeId::kVarchar;
  // How a floating value is rounded to a DECIMAL depends on its size.
  return from.is_numeric() && to.is_numeric() && !(from.is_floating() && to.id == TypeId::kDecimal);
}

// A month after the 30th and the 31st can be one day, on which their times of day then decide.
bool IsMonotonicShift(const Expr& moment, const Expr& by) {
  if (by.type.id != TypeId::kInterval) return true;
  const bool is_midnight = moment.kind == ExprKind::kCast && moment.args[0]->type == TypeId::kDate;
  return is_midnight || Interval::FromStored(by.value.As<Int128>()).months == 0;
}

bool IsMonotonicArithmetic(const Expr& call, size_t varying) {
  const std::string_view name = call.function->name;
  const Expr& input = *call.args[varying];
  if (call.args.size() == 1) return input.type.is_numeric();
  const Expr& other = *call.args[1 - varying];
  if (IsOneOf(name, {"+", "-", "date_add"})) {
    // A TIME wraps round at midnight.
    return input.type.id != TypeId::kInterval && call.type.id != TypeId::kTime &&
           IsMonotonicShift(input, other);
  }
  const bool is_zero = other.value.As<Int128>() == 0 && other.value.As<double>() == 0;
  return call.type.is_numeric() && !is_zero && (name == "*" || varying == 0);
}

bool TakesPrefixOfTime(const Expr& call) {
  const auto number = [&](size_t arg) { return call.args[arg]->value.As<int64_t>(); };
  return call.args[0]->kind == ExprKind::kCast && number(call.args.size() - 1) >= 0 &&
         (call.function->name == "left" || number(1) == 1);
}

bool IsMonotonicCall(const Expr& call, size_t varying) {
  const std::string_view name = call.function->name;
  if (IsOneOf(name, {"+", "-", "*", "/", "//", "date_add"})) {
    return IsMonotonicArithmetic(call, varying);
  }
  const Type input = call.args[varying]->type;
  if (IsOneOf(name, {"round", "trunc"})) {
    return varying == 0 && (call.args.size() == 1 || !input.is_floating());
  }
  if (IsOneOf(name, {"floor", "ceil", "to_timestamp", "epoch_ms", kRescaleFunction,
                     kIntervalLengthFunction})) {
    return varying == 0;
  }
  if (IsOneOf(name, {"left", "substring"})) return varying == 0 && TakesPrefixOfTime(call);
  if (!IsPointInTime(input)) return false;
  if (name == "strftime") {
    const std::string fields = FieldsOfFormat(call.args[1]->value.As<std::string_view>());
    return std::string_view("YmdHMSf").starts_with(fields);
  }
  return IsOneOf(name, {"millennium", "century", "decade", "year", "isoyear", "yearweek", "epoch",
                        "epoch_us", "date_trunc", "date_diff", "time_bucket", "last_day"});
}

}  // namespace

const Expr* MonotonicInput(const Expr& expr) {
  if (expr.kind == ExprKind::kColumn) return &expr;
  const std::optional<size_t> varying = VaryingOperand(expr);
  if (!varying) return nullptr;
  const bool is_monotonic = expr.kind == ExprKind::kCast
                                ? IsMonotonicCast(expr.args[0]->type, expr.type)
                                : expr.kind == ExprKind::kCall && IsMonotonicCall(expr, *varying);
  return is_monotonic ? MonotonicInput(*expr.args[*varying]) : nullptr;
}

std::string FieldsOfFormat(std::string_view format) {
  std::string fields;
  for (size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 1)) {
    if (format.substr(++at).starts_with('-')) fields += format[at++];
    const char field = at < format.size() ? format[at] : '?';
    if (field == 'F' || field == 'x' || field == 'c') fields += "Ymd";
    if (field == 'T' || field == 'X' || field == 'c') fields += "HMS";
    if (std::string_view("FxcTX%").find(field) == std::string_view::npos) fields += field;
  }
  return fields;
}

}  // namespace starbit

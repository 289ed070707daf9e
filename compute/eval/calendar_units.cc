#include "compute/eval/calendar_units.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "compute/eval/date_shapes.h"
#include "compute/expr/monotonic.h"
#include "compute/functions/function.h"
#include "compute/values/calendar.h"
#include "compute/values/interval.h"

namespace starbit {
namespace {

using enum CalendarUnit;
using NamedUnit = std::pair<std::string_view, CalendarUnit>;

constexpr auto kUnitNames = std::to_array<NamedUnit>({{"minute", kMinute},
                                                      {"hour", kHour},
                                                      {"day", kDay},
                                                      {"week", kWeek},
                                                      {"month", kMonth},
                                                      {"quarter", kQuarter},
                                                      {"year", kYear}});

// Functions, and the units of truncation, that keep their value for longer than a day.
constexpr auto kSteadyNames = std::to_array<NamedUnit>({{"millennium", kYear},
                                                        {"century", kYear},
                                                        {"decade", kYear},
                                                        {"year", kYear},
                                                        {"quarter", kQuarter},
                                                        {"month", kMonth},
                                                        {"monthname", kMonth},
                                                        {"last_day", kMonth},
                                                        {"week", kWeek},
                                                        {"yearweek", kWeek},
                                                        {"isoyear", kWeek}});

std::optional<CalendarUnit> Find(std::span<const NamedUnit> names, std::string_view name) {
  const auto found = std::ranges::find(names, name, &NamedUnit::first);
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

// Whether each `inner` lies in one `outer`.
bool Nests(CalendarUnit inner, CalendarUnit outer) {
  return inner == outer || (inner < outer && inner != kWeek);
}

std::optional<std::string_view> ConstantText(const Expr& expr) {
  if (expr.kind != ExprKind::kConstant || !expr.type.is_string() || expr.value.is_null())
    return std::nullopt;
  return expr.value.As<std::string_view>();
}

// Of a date_trunc or a date_diff. Empty if it is not known.
std::string_view UnitNameOf(const Expr& call) {
  const TimeUnit* unit = FindTimeUnit(ConstantText(*call.args[0]).value_or("?"));
  return unit != nullptr ? unit->singular : "";
}

// Those of a strftime, if all are among `letters`.
std::optional<std::string> FieldsAmong(const Expr& call, std::string_view letters) {
  const std::optional<std::string_view> format = ConstantText(*call.args[1]);
  if (!format) return std::nullopt;
  std::string fields = FieldsOfFormat(*format);
  if (fields.find_first_not_of(letters) != std::string::npos) return std::nullopt;
  return fields;
}

// The longest unit within which no time operand changes the result of a cast or a call.
std::optional<CalendarUnit> SteadyUnitOf(const Expr& node) {
  if (node.kind == ExprKind::kCall) {
    std::string_view name = node.function->name;
    if (name == "strftime" && FieldsAmong(node, "-Yy")) return kYear;
    if (name == "strftime" && FieldsAmong(node, "-YymBb")) return kMonth;
    // Weeks of a difference are counted whole, and not by their starts.
    if (name == "date_trunc" || (name == "date_diff" && UnitNameOf(node) != "week"))
      name = UnitNameOf(node);
    if (const std::optional<CalendarUnit> unit = Find(kSteadyNames, name)) return unit;
  }
  const int64_t grain = TimeGrainOf(node);
  if (grain == 1) return std::nullopt;
  return grain == kMicrosPerDay ? kDay : grain == kMicrosPerHour ? kHour : kMinute;
}

bool Starts(CalendarUnit unit, int64_t micros) {
  if (unit <= kHour) return micros % (unit == kHour ? kMicrosPerHour : kMicrosPerMinute) == 0;
  if (micros % kMicrosPerDay != 0) return false;
  const int64_t days = DayOfTimestamp(micros);
  if (unit <= kWeek) return unit == kDay || IsoDayOfWeek(days) == 1;
  const CivilDate date = CivilFromDays(days);
  return date.day == 1 && (date.month - 1) % (unit == kMonth ? 1 : unit == kQuarter ? 3 : 12) == 0;
}

bool CutsBetweenUnits(CalendarUnit unit, const Expr& comparison) {
  using enum CompareOp;
  const Expr& bound = *comparison.args[1];
  const bool cuts_before = comparison.op == kLess || comparison.op == kGreaterEqual;
  const bool cuts_after = comparison.op == kLessEqual || comparison.op == kGreater;
  if (bound.kind != ExprKind::kConstant || (!cuts_before && !cuts_after)) return false;
  const int64_t first = bound.value.As<int64_t>() + (cuts_after ? 1 : 0);
  return Starts(unit, bound.type.id == TypeId::kDate ? first * kMicrosPerDay : first);
}

}  // namespace

const Expr* TimeColumnOf(const Expr& expr) {
  if (expr.type.id != TypeId::kDate && expr.type.id != TypeId::kTimestamp) return nullptr;
  if (expr.kind == ExprKind::kCast) return TimeColumnOf(*expr.args[0]);
  return expr.kind == ExprKind::kColumn ? &expr : nullptr;
}

std::vector<CalendarUnit> UnitsTold(std::span<const ExprPtr> keys, ColumnId column) {
  const auto is_column = [&](const ExprPtr& expr) {
    const Expr* found = TimeColumnOf(*expr);
    return found != nullptr && found->column == column;
  };
  std::vector<CalendarUnit> units;
  std::string fields;  // As the letters of strftime, and Q for the quarter.
  for (const ExprPtr& key : keys) {
    if (is_column(key)) units.push_back(kDay);
    if (key->kind != ExprKind::kCall || std::ranges::none_of(key->args, is_column)) continue;
    const std::string_view name = key->function->name;
    if (name == "date_trunc") {
      // A date has no hours, even if it was made from a timestamp.
      const std::optional<CalendarUnit> unit = Find(kUnitNames, UnitNameOf(*key));
      if (unit)
        units.push_back(key->args[1]->kind == ExprKind::kCast ? std::max(*unit, kDay) : *unit);
    }
    if (name == "strftime") fields += FieldsAmong(*key, "Ymd").value_or("");
    if (name == "last_day") fields += "Ym";
    if (name == "year" || name == "quarter") fields += name == "year" ? 'Y' : 'Q';
    if (name == "month" || name == "day") fields += name[0];
  }
  const auto has = [&](char field) { return fields.find(field) != std::string::npos; };
  if (has('Y'))
    units.push_back(has('m') ? (has('d') ? kDay : kMonth) : has('Q') ? kQuarter : kYear);
  return units;
}

bool IsSteadyWithin(CalendarUnit unit, const Expr& node) {
  if (node.kind == ExprKind::kIsNull) return true;
  if (node.kind == ExprKind::kCompare) return CutsBetweenUnits(unit, node);
  const std::optional<CalendarUnit> steady = SteadyUnitOf(node);
  return steady && Nests(unit, *steady);
}

}  // namespace starbit

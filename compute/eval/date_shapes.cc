#include "compute/eval/date_shapes.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "compute/expr/expr_builder.h"
#include "compute/functions/function.h"
#include "compute/values/calendar.h"
#include "compute/values/interval.h"

namespace starbit {
namespace {

constexpr auto kFunctionsOfTheDay = std::to_array<std::string_view>(
    {"millennium", "century", "decade", "year", "isoyear", "quarter", "month", "week", "yearweek",
     "day", "dayofweek", "isodow", "dayofyear", "dayname", "monthname", "last_day"});

// Periods start at midnight, so one that is a multiple of a grain starts with one.
int64_t GrainOfPeriod(Interval period) {
  for (const int64_t grain : {kMicrosPerDay, kMicrosPerHour, kMicrosPerMinute}) {
    if (period.micros % grain == 0) return grain;
  }
  return 1;
}

int64_t GrainOfFormat(std::string_view format) {
  constexpr std::string_view kOfTheDay = "YyGmVUWdjwuAaBb%";
  constexpr std::string_view kOfTheHour = "HIp";
  int64_t grain = kMicrosPerDay;
  for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 1)) {
    at += format.substr(at).starts_with("%-") ? 2 : 1;
    const char specifier = at < format.size() ? format[at] : '?';
    if (kOfTheDay.find(specifier) != std::string_view::npos) continue;
    if (kOfTheHour.find(specifier) == std::string_view::npos) return 1;
    grain = kMicrosPerHour;
  }
  return grain;
}

bool IsPresentConstant(const Expr& expr) {
  return expr.kind == ExprKind::kConstant && !expr.value.is_null();
}

const TimeUnit* ConstantUnit(const Expr& name) {
  return IsPresentConstant(name) ? FindTimeUnit(name.value.As<std::string_view>()) : nullptr;
}

}  // namespace

int64_t TimeGrainOf(const Expr& node) {
  if (node.kind == ExprKind::kCast && node.type.id == TypeId::kDate) return kMicrosPerDay;
  if (node.kind != ExprKind::kCall) return 1;
  const std::string_view name = node.function->name;
  if (std::ranges::count(kFunctionsOfTheDay, name) > 0) return kMicrosPerDay;
  if (name == "hour") return kMicrosPerHour;
  if (name == "minute") return kMicrosPerMinute;
  if (name == "date_trunc" || name == "date_diff") {
    const TimeUnit* unit = ConstantUnit(*node.args[0]);
    return unit != nullptr ? GrainOfPeriod(unit->length) : 1;
  }
  if (name == "time_bucket" && IsPresentConstant(*node.args[0])) {
    return GrainOfPeriod(Interval::FromStored(node.args[0]->value.As<Int128>()));
  }
  if (name == "strftime" && IsPresentConstant(*node.args[1]) &&
      node.args[1]->type.id == TypeId::kVarchar) {
    return GrainOfFormat(node.args[1]->value.As<std::string_view>());
  }
  return 1;
}

ExprPtr SeparateDateDifferences(const ExprPtr& expr) {
  return ReplaceNodes(expr, [](const ExprPtr& node) -> ExprPtr {
    if (node->kind != ExprKind::kCall || node->function->name != "date_diff") return nullptr;
    // Weeks are counted whole, and not by their starts.
    const TimeUnit* unit = ConstantUnit(*node->args[0]);
    if (unit == nullptr || unit->length.days > 1 || ColumnsOf(*node).size() < 2) return nullptr;
    const auto since_epoch = [&](const ExprPtr& time) {
      return *MakeCall("date_diff",
                       {node->args[0], MakeConstant(Value::Of(TypeId::kTimestamp, 0)), time});
    };
    return *MakeCall("-", {since_epoch(node->args[2]), since_epoch(node->args[1])});
  });
}

}  // namespace starbit

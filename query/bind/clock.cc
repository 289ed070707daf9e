#include "query/bind/clock.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>

#include "compute/values/calendar.h"
#include "compute/values/time_zone.h"

namespace starbit {

bool IsClock(const ast::Expr& expr) {
  const bool is_call =
      expr.kind == ast::ExprKind::kCall && expr.args.empty() && expr.clauses == nullptr;
  if (!is_call && (expr.kind != ast::ExprKind::kColumn || !expr.qualifier.empty())) return false;
  if (is_call && (SameName(expr.text, "now") || SameName(expr.text, "today"))) return true;
  return SameName(expr.text, "current_date") || SameName(expr.text, "current_timestamp") ||
         SameName(expr.text, "localtimestamp") || SameName(expr.text, "current_time") ||
         SameName(expr.text, "localtime");
}

Type TypeOfClock(const ast::Expr& expr) {
  if (SameName(expr.text, "current_time") || SameName(expr.text, "localtime")) return TypeId::kTime;
  const bool is_date = SameName(expr.text, "current_date") || SameName(expr.text, "today");
  return is_date ? TypeId::kDate : TypeId::kTimestamp;
}

Value ReadClock(BindContext& context, Type type) {
  if (!context.now_micros) context.now_micros = absl::ToUnixMicros(absl::Now());
  if (type.id == TypeId::kTimestampTz) return Value::Of(type, *context.now_micros);
  const int64_t local =
      *context.now_micros +
      (TimeZoneScope::Name().empty()
           ? 0
           : TimeZone::Find(TimeZoneScope::Name())->OffsetAt(*context.now_micros));
  if (type.id == TypeId::kDate) return Value::Of(type, DayOfTimestamp(local));
  return Value::Of(type, type.id == TypeId::kTime ? TimeOfTimestamp(local) : local);
}

}  // namespace starbit

#include "query/bind/clock.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>

namespace starbit {

bool IsClock(const ast::Expr& expr) {
  const bool is_call =
      expr.kind == ast::ExprKind::kCall && expr.args.empty() && expr.clauses == nullptr;
  if (!is_call && (expr.kind != ast::ExprKind::kColumn || !expr.qualifier.empty())) return false;
  if (is_call && (SameName(expr.text, "now") || SameName(expr.text, "today"))) return true;
  return SameName(expr.text, "current_date") || SameName(expr.text, "current_timestamp") ||
         SameName(expr.text, "localtimestamp");
}

Type TypeOfClock(const ast::Expr& expr) {
  const bool is_date = SameName(expr.text, "current_date") || SameName(expr.text, "today");
  return is_date ? TypeId::kDate : TypeId::kTimestamp;
}

Value ReadClock(BindContext& context, Type type) {
  if (!context.now_micros) context.now_micros = absl::ToUnixMicros(absl::Now());
  const int64_t unit = type.id == TypeId::kDate ? absl::ToInt64Microseconds(absl::Hours(24)) : 1;
  return Value::Of(type, *context.now_micros / unit);
}

}  // namespace starbit

#include "query/bind/clock.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>

#include "compute/expr_builder.h"

namespace starbit {

bool IsClockFunction(std::string_view name) {
  return IsClockKeyword(name) || SameName(name, "now") || SameName(name, "today");
}

bool IsClockKeyword(std::string_view name) {
  return SameName(name, "current_date") || SameName(name, "current_timestamp") ||
         SameName(name, "localtimestamp");
}

StatusOr<ExprPtr> ReadClock(BindContext& context, std::string_view name) {
  if (!context.now_micros) context.now_micros = absl::ToUnixMicros(absl::Now());
  const bool is_date = SameName(name, "current_date") || SameName(name, "today");
  return MakeCast(MakeConstant(Value::Of(TypeId::kTimestamp, *context.now_micros)),
                  is_date ? TypeId::kDate : TypeId::kTimestamp);
}

}  // namespace starbit

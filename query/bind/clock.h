#pragma once

// now(), current_date and the like. Each is a constant for the whole statement, in UTC.

#include <string_view>

#include "query/bind/bind_context.h"

namespace starbit {

bool IsClockFunction(std::string_view name);
// Whether it also goes without parentheses.
bool IsClockKeyword(std::string_view name);

// Requires: IsClockFunction(name).
StatusOr<ExprPtr> ReadClock(BindContext& context, std::string_view name);

}  // namespace starbit

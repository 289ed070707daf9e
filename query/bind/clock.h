#pragma once

// now(), current_date and the like. Each is a constant for the whole statement, in UTC.

#include <string_view>

#include "query/bind/bind_context.h"

namespace starbit {

// Whether `expr` is the call of such a function, or a name that may stand for one.
bool IsClock(const ast::Expr& expr);

// Requires: IsClock(expr).
Type TypeOfClock(const ast::Expr& expr);

// The current time as a DATE or a TIMESTAMP.
Value ReadClock(BindContext& context, Type type);

}  // namespace starbit

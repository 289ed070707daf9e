#pragma once

// now(), current_date and the like. Each is a constant for the whole statement, in the
// connection's time zone.

#include <string_view>

#include "query/bind/bind_context.h"

namespace starbit {

// Whether `expr` is the call of such a function, or a name that may stand for one.
bool IsClock(const ast::Expr& expr);

// Requires: IsClock(expr).
Type TypeOfClock(const ast::Expr& expr);

// The current time as any type of time.
Value ReadClock(BindContext& context, Type type);

}  // namespace starbit

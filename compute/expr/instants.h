#pragma once

// A plain cast to or from TIMESTAMPTZ is in UTC, and the date functions take a TIMESTAMP. These put
// the zone of the TimeZoneScope into an expression as a constant, so that it means the same on any
// connection and any machine.

#include <span>
#include <vector>

#include "compute/expr/expr.h"

namespace starbit {

// Null if the plain cast is right.
StatusOr<ExprPtr> CastInScopedZone(const ExprPtr& input, Type type, bool is_try);

// Null if no argument is a TIMESTAMPTZ or a TIME, or if the function can just take the local time.
StatusOr<ExprPtr> CallWithInstants(const Function& function, const std::vector<ExprPtr>& args);

// Null unless `field` is timezone, timezone_hour or timezone_minute.
StatusOr<ExprPtr> ExtractZoneField(std::string_view field, const ExprPtr& time);

}  // namespace starbit

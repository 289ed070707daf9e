#pragma once

// Proves that one function of a date or timestamp follows from others: `year(day)` and
// `day >= DATE '2024-03-01'` from `date_trunc('month', day)`, or from `year(day)` and `month(day)`.

#include <cstdint>
#include <span>
#include <vector>

#include "compute/expr/expr.h"

namespace starbit {

enum class CalendarUnit : uint8_t { kMinute, kHour, kDay, kWeek, kMonth, kQuarter, kYear };

// The column that `expr` is, if it is a DATE or a TIMESTAMP, under any casts between those.
const Expr* TimeColumnOf(const Expr& expr);

// The units of which the values of `keys` single out one for the column.
std::vector<CalendarUnit> UnitsTold(std::span<const ExprPtr> keys, ColumnId column);

// Whether `node` keeps its value while one operand, for which TimeColumnOf holds, stays in a unit.
bool IsSteadyWithin(CalendarUnit unit, const Expr& node);

}  // namespace starbit

#pragma once

// An ASOF join gives each left row only its nearest match. A window sorts the right rows of each
// key, and gives each the time of the next. The match is then the one row whose period holds the
// left time, and the join finds that by searching, as for any history table.

#include <vector>

#include "query/bind/bind_context.h"

namespace starbit {

// Puts that window on `right`, and adds the end of the period to the join's `conditions`.
Status KeepNearestMatch(BindContext& context, const PlanNode& left, PlanPtr& right,
                        bool keeps_right_rows, std::vector<ExprPtr>& conditions);

}  // namespace starbit

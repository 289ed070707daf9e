#pragma once

#include "query/exec/operator.h"

namespace starbit {

// Whether the window is only `row_number() OVER ()`, which needs to hold no row.
bool OnlyNumbersRows(const WindowNode& node);

// Numbers the rows as they pass. It has one task, which runs those of the input in parallel.
OperatorPtr MakeRowNumbersOperator(const WindowNode& node, const ExecContext& context);

}  // namespace starbit

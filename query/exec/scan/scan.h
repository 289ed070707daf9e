#pragma once

#include <string>
#include <vector>

#include "query/exec/operator.h"
#include "query/plan/plan.h"

namespace starbit {

struct OperatorProfile;

// Dictionary-encoded columns and the attributes of dimensions come out as dictionary vectors.
OperatorPtr MakeScan(const ScanNode& node, const ExecContext& context);

// For EXPLAIN: the scan's filters and dimensions, each with the access paths that it would use,
// and how much it reads. That is taken from `profile`, if the scan has run.
StatusOr<std::vector<std::string>> DescribeScan(const ScanNode& node, const ExecContext& context,
                                                const OperatorProfile* profile);

}  // namespace starbit

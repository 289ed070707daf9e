#pragma once

#include <string_view>
#include <vector>

#include "base/status.h"
#include "query/catalog/catalog.h"
#include "query/plan/plan.h"
#include "query/settings.h"

namespace starbit {

// Applies the rules that `settings` allow and then, even with the optimizer off, picks each join's
// algorithm. The root keeps its outputs. The plan may rely on the bounds in the catalog's
// statistics, so it holds for that snapshot only.
//
// If the environment has STARBIT_CHECK_PLANS=1, as in all tests, the plan's invariants are checked
// after every rule. Internal names the rule and the node that broke one.
Status Optimize(Plan& plan, const Catalog& catalog, const Settings& settings);

// What `SET disabled_rules` takes.
std::vector<std::string_view> RuleNames();

}  // namespace starbit

#include "tools/advise/query_shape.h"

#include <algorithm>
#include <string>
#include <utility>

namespace starbit::tools::advise {

QueryShape::QueryShape(QueryUsage query_usage, std::span<const TableProfile> tables)
    : usage(std::move(query_usage)) {
  for (const std::string& name : usage.sources) {
    sources.push_back(&*std::ranges::find(tables, name, &TableProfile::name));
  }
}

bool QueryShape::Equates(QueryUsage::Column first, QueryUsage::Column second) const {
  return std::ranges::any_of(usage.equalities, [&](const auto& equality) {
    return equality == std::pair(first, second) || equality == std::pair(second, first);
  });
}

}  // namespace starbit::tools::advise

#include "query/bind/table_text.h"

#include <absl/strings/str_join.h>

#include "base/strings.h"

namespace starbit {

std::string TableText::Sql(Layout layout) const {
  const auto clause = [](const char* keywords, const std::string& value) {
    return value.empty() ? "" : keywords + value;
  };
  const bool is_one_line = layout == Layout::kOneLine;
  std::vector<std::string> elements = columns;
  if (is_one_line && !primary_key.empty()) elements.push_back("PRIMARY KEY " + primary_key);
  elements.insert(elements.end(), constraints.begin(), constraints.end());
  const std::string body = is_one_line ? StrCat("(", absl::StrJoin(elements, ", "), ")")
                                       : StrCat("(\n  ", absl::StrJoin(elements, ",\n  "), "\n)",
                                                clause(" PRIMARY KEY ", primary_key));
  return StrCat("CREATE TABLE ", name, " ", body, clause(" ORDER BY ", order_by),
                clause(" PARTITION BY ", partition_by), clause(" CLUSTER BY ", cluster_by));
}

}  // namespace starbit

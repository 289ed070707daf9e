#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace starbit {

// The parts of a CREATE TABLE statement, each as SQL. Empty ones are left out.
struct TableText {
  enum class Layout : uint8_t {
    kOneLine,
    kColumnPerLine,  // With the primary key after the columns' parenthesis.
  };

  std::string Sql(Layout layout = Layout::kOneLine) const;

  std::string name;
  std::vector<std::string> columns;      // Each with its type and constraints.
  std::vector<std::string> constraints;  // Any but `primary_key`.
  // These two are lists of names in parentheses.
  std::string primary_key;
  std::string order_by;
  std::string partition_by;  // An expression.
  std::string cluster_by;    // A list of them, in parentheses.
};

}  // namespace starbit

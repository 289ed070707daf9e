#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace starbit {

// Which stored columns a query joins, filters and counts by, under whatever views, subqueries and
// aliases. It is what an index advisor needs.
struct QueryUsage {
  struct Column {
    friend bool operator==(Column, Column) = default;

    size_t source;    // A position in `sources`.
    size_t position;  // Among the table's columns, from 0.
  };

  std::vector<std::string> sources;  // Tables. One appears once for each of its roles.
  std::vector<std::pair<Column, Column>> equalities;
  std::vector<Column> filtered;   // Read by any other condition.
  std::vector<Column> looked_up;  // Those of `filtered` that must equal one of some values.
  std::vector<Column> counted;    // The groups, if the query only counts and filters nothing.
};

}  // namespace starbit

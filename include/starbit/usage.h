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

  // What an aggregate index would need to answer one of the query's aggregates.
  struct Summary {
    struct Join {
      std::vector<size_t> foreign_key;  // Positions in the table before.
      std::string dimension;
    };
    struct Attribute {
      std::vector<Join> path;
      size_t position;  // In the last dimension.
    };

    std::string table;
    // As SQL, in which the table is called f.
    std::vector<std::string> keys;
    std::vector<std::string> measures;
    std::vector<Attribute> attributes;
  };

  std::vector<std::string> sources;  // Tables. One appears once for each of its roles.
  std::vector<std::pair<Column, Column>> equalities;
  std::vector<Column> filtered;    // Read by any other condition.
  std::vector<Column> looked_up;   // Those of `filtered` that must equal one of some values.
  std::vector<Column> counted;     // The groups, if the query only counts and filters nothing.
  std::vector<Summary> summaries;  // For the aggregates that no index answers yet.
};

}  // namespace starbit

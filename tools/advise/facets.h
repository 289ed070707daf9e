#pragma once

// What a fact can be filtered and clustered by. An *attribute* is a column of the fact or of a
// dimension, or a grain of a time. Attributes that depend on each other form a *facet*: all that
// one foreign key reaches, or the fact's own columns. A facet is a small table of weighted rows,
// which shows how its attributes nest. Different facets are taken to be independent.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/advise/index_choice.h"

namespace starbit::tools::advise {

struct Attribute {
  size_t facet = 0;
  size_t root = 0;                      // The fact's column that it is, or is reached through.
  std::optional<IndexCandidate> index;  // If it is a dimension's.
  std::string grain;                    // Such as "month", if it is a date_trunc of `root`.

  std::vector<uint32_t> codes;  // For each row of the facet. They count up from 0.
  uint32_t values = 0;
  bool can_be_key = false;
  bool is_in_hierarchy = false;
  bool is_period = false;  // Each value is one stretch of the stored order, as a month is.
};

struct Facets {
  const TableProfile* fact;
  std::vector<std::vector<double>> shares;  // Of the facts, for each row of each facet.
  std::vector<Attribute> attributes;
  // The attribute in whose order the rows arrive, or are sorted within a cell.
  std::optional<size_t> order;
  std::optional<size_t> day;  // Its grain of days, if it is a DATE or TIMESTAMP.
  Columns in_order;           // The fact's columns that rise with it.
};

// Reads the columns of the fact that may matter, once.
absl::StatusOr<Facets> ReadFacets(Connection& connection, const TableProfile& fact,
                                  std::span<const Relationship> relationships,
                                  std::span<const QueryShape> queries);

// As CLUSTER BY takes it. Requires: it is not a dimension's.
std::string KeySql(const TableProfile& fact, const Attribute& attribute);

}  // namespace starbit::tools::advise

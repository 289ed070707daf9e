#pragma once

// Plain descriptions of tables, indexes and scans, for using a database without SQL text. Names are
// taken as they are, so they need no quoting, and match in any ASCII letter case.

#include <cstdint>
#include <string>
#include <vector>

#include "starbit/scalar.h"
#include "starbit/type.h"

namespace starbit {

struct ColumnDefinition {
  std::string name = {};
  Type type = {};
  bool not_null = false;
  Scalar default_value = {};
};

struct TableDefinition {
  std::string name = {};
  std::vector<ColumnDefinition> columns = {};
  // Unique and never NULL. A dimension needs one.
  std::vector<std::string> primary_key = {};
  // The order of the stored rows. If empty, it is the primary key.
  std::vector<std::string> order_by = {};
  // A column, each of whose values gets parts of its own. May be empty.
  std::string partition_by = {};
  // Columns that order the rows before `order_by` does. See also Connection::ClusterBy.
  std::vector<std::string> cluster_by = {};
};

// A join to a dimension, on its primary key.
struct JoinStep {
  std::string table = {};
  // Columns of the table before, in the order of the dimension's primary key.
  std::vector<std::string> foreign_key = {};
};

// A bitmap index on a column of `table`. With a `path` it is a join index, and `column` belongs to
// the last dimension.
struct IndexDefinition {
  std::string name = {};
  std::string table = {};
  std::vector<JoinStep> path = {};
  std::string column = {};
};

// A condition on one column. As in SQL, NULL fails every comparison.
struct Filter {
  enum Op : uint8_t {
    kEqual,
    kNotEqual,
    kLess,
    kLessEqual,
    kGreater,
    kGreaterEqual,
    kLike,
    kBetween,    // Two values, both included.
    kIn,         // Any number of values.
    kIsNull,     // No value.
    kIsNotNull,  // No value.
  };

  std::string column = {};
  Op op = kEqual;
  std::vector<Scalar> values = {};  // One, unless `op` says otherwise.
};

// A dimension within a scan. Only rows that reach a row of it which passes its filters are kept.
struct DimensionScan {
  std::string table = {};
  std::vector<std::string> foreign_key = {};  // As in JoinStep.
  std::vector<std::string> columns = {};
  std::vector<Filter> filters = {};
  std::vector<DimensionScan> dimensions = {};  // In a snowflake.
};

// The rows of a table that pass all filters, in no particular order. The result has the `columns`
// of the table, then those of each dimension, depth first. If none is chosen anywhere, it has all
// columns of the table.
struct TableScan {
  std::string table = {};
  std::vector<std::string> columns = {};
  std::vector<Filter> filters = {};
  std::vector<DimensionScan> dimensions = {};
};

struct WriteOptions {
  // Creates a missing table, in the same commit, with the names and types of the input.
  bool create_if_missing = false;
};

}  // namespace starbit

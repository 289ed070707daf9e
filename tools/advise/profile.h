#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/connection.h"
#include "tools/advise/hashes.h"

// What the advisor knows of each table: its schema, its indexes and a sample of its rows.
namespace starbit::tools::advise {

// Positions in a table.
using Columns = std::vector<size_t>;

// A key of CLUSTER BY or PARTITION BY as its words, names and constants, unquoted and in lower
// case.
using KeyWords = std::vector<std::string>;

struct ColumnProfile {
  std::string name;
  Type type;
  uint64_t bytes = 0;
  Hashes sample;
  size_t sample_values = 0;  // The distinct ones, with NULL.
};

// Its names are in lower case.
struct ExistingIndex {
  std::string name;
  Columns foreign_key;  // Empty unless it is a join index.
  std::string table;    // That holds the indexed column.
  std::string column;
};

struct DeclaredReference {
  Columns foreign_key;
  size_t parent;  // Its position among the tables.
  Columns key;
};

struct TableProfile {
  size_t sample_rows() const { return columns[0].sample.size(); }
  bool is_sampled_whole() const { return sample_rows() >= rows; }

  std::optional<size_t> FindColumn(const std::string& column) const;

  // The hash of these columns in one row, or in every row, of the sample.
  Hash SampleAt(const Columns& positions, size_t row) const;
  Hashes SampleOf(const Columns& positions) const;

  // Such as `"a", "b"`.
  std::string QuotedNames(const Columns& positions) const;

  std::string name;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  std::vector<ColumnProfile> columns;
  Columns primary_key;
  Columns sort_key;
  KeyWords partition_by;
  std::vector<KeyWords> cluster_by;
  std::vector<ExistingIndex> indexes;
  std::vector<DeclaredReference> foreign_keys;
};

// A table of up to a million rows is sampled whole, and a larger one by its first rows.
absl::StatusOr<std::vector<TableProfile>> ProfileTables(Connection& connection);

// `sql` has commas between the keys.
std::vector<KeyWords> SplitKeys(std::string_view sql);

}  // namespace starbit::tools::advise

#pragma once

// What CREATE statements declare. Tables, columns and indexes have ids that a rename leaves alone
// and that are never used again.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "compute/expr/expr.h"

namespace starbit {

using TableId = uint32_t;
using IndexId = uint32_t;

struct Codec {
  // The numbers are stored in database files.
  enum class Kind : uint8_t {
    kNone,
    kLz4,
    kZstd,
    kDefault,  // LZ4 for strings that fit no dictionary, and otherwise none.
  };

  Kind kind = Kind::kDefault;
  int level = 0;  // Zstandard only: 1 to 22, or 0 for its default.
};

struct ColumnSchema {
  Value Default() const;

  ColumnId id = 0;
  std::string name;
  Type type;
  bool not_null = false;
  uint32_t max_characters = 0;  // The n of VARCHAR(n), or 0.
  Codec codec;
  // Of the column's type, or NULL. For rows inserted without the column, and for those of parts
  // written before it was added.
  Value default_value;
  bool defaults_to_now = false;  // Only for DATE and TIMESTAMP columns that every part has.
};

// One key of CLUSTER BY, or of an aggregate index.
struct ClusterKey {
  friend bool operator==(const ClusterKey& a, const ClusterKey& b) {
    return a.index == b.index &&
           (a.expr == b.expr || (a.expr && b.expr && SameExpr(*a.expr, *b.expr)));
  }

  IndexId index = 0;  // A join index of the table, if there is no `expr`.
  ExprPtr expr;       // Over the columns' ids.
};

struct TableSchema {
  // A column's position. The name is matched in any letter case.
  std::optional<size_t> FindColumn(std::string_view column_name) const;
  // These require that the column exists.
  size_t PositionOf(ColumnId column) const;
  const ColumnSchema& column(ColumnId column_id) const { return columns[PositionOf(column_id)]; }

  // How many keys order the rows, and whether the first of them is this column.
  size_t order_keys() const { return cluster_by.size() + sort_key.size(); }
  bool IsLedBy(ColumnId column) const;
  bool ClustersBy(IndexId index) const;

  std::string name;
  std::vector<ColumnSchema> columns;
  std::vector<ColumnId> primary_key;               // Unique and never NULL. May be empty.
  std::vector<std::vector<ColumnId>> unique_keys;  // Unique among the rows with no NULL in them.
  std::vector<ColumnId> sort_key;                  // May be empty.
  ExprPtr partition_by;                            // Over the columns' ids. May be null.
  std::vector<ClusterKey> cluster_by;              // These come before the sort key.
};

// One step from a table to a dimension.
struct JoinHop {
  friend bool operator==(const JoinHop&, const JoinHop&) = default;

  // Columns of the table before, in the order of the dimension's primary key, and key-compatible.
  std::vector<ColumnId> foreign_key;
  TableId dimension = 0;
};

// A bitmap index, or with a `path` a join index.
struct IndexSchema {
  bool is_join_index() const { return !path.empty(); }
  bool PassesThrough(TableId dimension) const;

  // What the index reads from its own table, and from the dimension of a hop.
  std::span<const ColumnId> OwnColumns() const {
    return path.empty() ? std::span(&column, 1) : std::span(path[0].foreign_key);
  }
  std::span<const ColumnId> ColumnsNeededAt(size_t hop) const {
    return hop + 1 == path.size() ? std::span(&column, 1) : std::span(path[hop + 1].foreign_key);
  }

  IndexId id = 0;
  std::string name;
  std::vector<JoinHop> path;
  ColumnId column = 0;  // Of the path's last dimension, or else of the indexed table.
};

struct Measure {
  // The numbers are stored in database files. A sum also counts its values.
  enum class Kind : uint8_t { kCount, kSum, kMin, kMax };

  Kind kind = Kind::kCount;
  ExprPtr argument;  // Over the columns' ids.
};

// See joinindex/cells.h. It counts rows, whatever its measures.
struct AggregateIndex {
  bool GroupsBy(IndexId join_index) const;
  bool Reads(ColumnId column) const;

  IndexId id = 0;
  std::string name;
  std::vector<ClusterKey> keys;
  std::vector<Measure> measures;
};

// A named query. It is kept as text and bound at each use, so it depends on nothing.
struct View {
  std::string name;
  std::vector<std::string> column_names;  // Those after the view's name. May be empty.
  std::string sql;                        // The query alone.
};

}  // namespace starbit

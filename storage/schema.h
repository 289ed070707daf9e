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
using SequenceId = uint32_t;

// A `schema_name` is empty for the schema `main`, and this for a connection's temporary objects.
inline constexpr std::string_view kTemporarySchema = "temp";

// As SQL, such as `mart.shop`.
std::string QuoteQualified(std::string_view schema_name, std::string_view name);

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
  // NULL if the default is generated.
  Value Default() const;
  // For the rows of parts that were written before it was added.
  Value Backfill() const { return backfill.type() == type ? backfill : Default(); }
  // Whether its default is another value for each row.
  bool is_generated() const { return sequence != 0 || defaults_to_uuid; }

  ColumnId id = 0;
  std::string name;
  Type type;
  bool not_null = false;
  uint32_t max_characters = 0;  // The n of VARCHAR(n), or 0.
  Codec codec;
  Value default_value;  // Of the column's type, or NULL.
  bool defaults_to_now = false;
  bool defaults_to_uuid = false;
  SequenceId sequence = 0;  // If set, the default is its next value.
  // The numbers are stored in database files.
  enum class Identity : uint8_t { kNone, kByDefault, kAlways } identity = Identity::kNone;
  Value backfill = {};  // Once the default has changed, the first one. Until then it has no type.
  std::string comment = {};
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

// The name of a constraint is empty if none was given.
struct CheckConstraint {
  std::string name;
  ExprPtr condition;  // Over the columns' ids. A row fails it only if it is false.
};

// Each row with no NULL in `columns` has a parent row with those values.
struct ForeignKey {
  friend bool operator==(const ForeignKey&, const ForeignKey&) = default;

  TableId ParentOf(TableId owner) const { return parent == 0 ? owner : parent; }

  std::string name;
  std::vector<ColumnId> columns;
  TableId parent = 0;  // Or 0 for the table itself.
  // Its primary key or a unique key, in that key's order. Key-compatible with `columns`.
  std::vector<ColumnId> parent_key;
  bool is_enforced = true;
};

// A constraint of any kind, as it is listed.
struct Constraint {
  enum class Kind : uint8_t { kPrimaryKey, kUnique, kForeignKey, kCheck };

  Kind kind;
  size_t position;   // In the table's list of that kind.
  std::string name;  // As given, or else made from the table and the columns.
  std::vector<ColumnId> columns;
};

struct TableSchema {
  std::string SqlName() const { return QuoteQualified(schema_name, name); }
  bool is_temporary() const { return schema_name == kTemporarySchema; }
  std::vector<Constraint> Constraints() const;
  // Whether it is the primary key or a unique key, in that order of columns.
  bool HasKey(const std::vector<ColumnId>& key) const;
  // `expr` is over the columns' ids.
  std::string Format(const Expr& expr) const;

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
  std::string schema_name = {};
  std::string comment = {};
  std::vector<CheckConstraint> checks = {};
  std::vector<ForeignKey> foreign_keys = {};
  std::string primary_key_name = {};
  std::vector<std::string> unique_key_names = {};  // Of the first so many.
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
  // It was declared for a table that has since been replaced. It then yields to any statement that
  // it would be in the way of.
  bool is_inherited = false;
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
  bool is_inherited = false;  // As in IndexSchema.
};

// A named query. It is kept as text and bound at each use, so it depends on nothing.
struct View {
  std::string name;
  std::vector<std::string> column_names;  // Those after the view's name. May be empty.
  std::string sql;                        // The query alone.
  std::string schema_name = {};
  std::vector<std::string> search_path = {};  // For the names in its query, before `main`.
  std::string comment = {};
  std::vector<std::string> column_comments = {};  // Of its first so many columns.
};

// Any but `main`.
struct NamedSchema {
  std::string name;
  std::string comment = {};
};

struct Sequence {
  // Fails once it passes its bounds, unless it cycles.
  Status Draw(std::span<int64_t> values);

  SequenceId id = 0;
  std::string schema_name;
  std::string name;
  int64_t start = 1;
  int64_t increment = 1;
  int64_t min = 1;
  int64_t max = INT64_MAX;
  bool cycles = false;
  int64_t value = 1;  // The last that was drawn, or until then the first.
  bool has_begun = false;
  TableId owner = 0;  // If set, it goes once no column of that table draws from it.
};

}  // namespace starbit

#pragma once

// The plan tree. It is plain data: tables are named by id, and every column has an id that is
// unique in the plan. The binder makes it, rules rewrite it, and the executor turns it into
// operators.

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/vector.h"
#include "compute/aggregate_kind.h"
#include "compute/expr.h"
#include "compute/sort.h"
#include "storage/schema.h"

namespace starbit {

enum class PlanKind : uint8_t {
  kScan,
  kValues,
  kFilter,
  kProject,
  kJoin,
  kAggregate,
  kSort,
  kLimit,
};

struct PlanNode;
using PlanPtr = std::unique_ptr<PlanNode>;

struct PlanNode {
  explicit PlanNode(PlanKind node_kind) : kind(node_kind) {}
  virtual ~PlanNode() = default;

  // The columns of the node's chunks, in order.
  virtual std::vector<ColumnId> Outputs() const = 0;

  // Null if the node is of another kind.
  template <typename Node>
  Node* As() {
    return kind == Node::kKind ? static_cast<Node*>(this) : nullptr;
  }
  template <typename Node>
  const Node* As() const {
    return kind == Node::kKind ? static_cast<const Node*>(this) : nullptr;
  }

  const PlanKind kind;
  std::vector<PlanPtr> inputs;
  double estimated_rows = -1;  // Negative until the optimizer sets it.
};

template <PlanKind Kind>
struct PlanNodeOf : PlanNode {
  static constexpr PlanKind kKind = Kind;
  PlanNodeOf() : PlanNode(Kind) {}
};

// A BIGINT that every table has, for DELETE and UPDATE: the part's position times 2^32 plus the
// row.
inline constexpr ColumnId kRowLocatorColumn = std::numeric_limits<ColumnId>::max();

struct ScanColumn {
  ColumnId id;      // In the plan.
  ColumnId source;  // In the table's schema, or kRowLocatorColumn.
};

struct ScanNode;

// A join to a table on its whole primary key, absorbed by the scan of the other side. A row meets
// at most one dimension row, so the join is a filter on the scan and a lookup of attributes.
struct Dimension {
  // Columns of the scan that holds this dimension, in the order of the dimension's primary key,
  // and key-compatible with it.
  std::vector<ColumnId> foreign_key;
  // The rows that may match. In a snowflake it has dimensions of its own. Its `columns` need not
  // hold the key, and its `outputs` are ignored.
  std::unique_ptr<ScanNode> scan;
  // A left join: a row without a match stays, with NULL for the dimension's columns.
  bool keeps_unmatched = false;
};

// The live rows of a table that pass all filters and have a match in each dimension that needs one.
// The scan picks the access path of each for every part, by cost.
struct ScanNode final : PlanNodeOf<PlanKind::kScan> {
  std::vector<ColumnId> Outputs() const override { return outputs; }

  TableId table = 0;
  std::string alias;                // The name by which the query calls the table.
  std::vector<ScanColumn> columns;  // Those that the rest may refer to. Unused ones cost nothing.
  std::vector<ExprPtr> filters;     // Conjuncts over `columns`.
  std::vector<Dimension> dimensions;
  std::vector<ColumnId> outputs;  // Of `columns`, or those of dimensions at any depth.
};

// Rows known when planning. With no columns and one row, it is the input of a SELECT without FROM.
struct ValuesNode final : PlanNodeOf<PlanKind::kValues> {
  std::vector<ColumnId> Outputs() const override { return columns; }

  std::vector<ColumnId> columns;
  Chunk rows;
};

struct FilterNode final : PlanNodeOf<PlanKind::kFilter> {
  std::vector<ColumnId> Outputs() const override { return inputs[0]->Outputs(); }

  std::vector<ExprPtr> conjuncts;
};

// An output column and how to compute it. A column that only passes through may keep its id.
struct NamedExpr {
  ColumnId id;
  ExprPtr expr;
};

struct ProjectNode final : PlanNodeOf<PlanKind::kProject> {
  std::vector<ColumnId> Outputs() const override;

  std::vector<NamedExpr> columns;
};

enum class JoinKind : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti };

// Equal keys of the two inputs, of key-compatible types with one representation.
struct JoinKey {
  ExprPtr left;
  ExprPtr right;
  bool nulls_match = false;  // IS NOT DISTINCT FROM.
};

// A pair of rows matches if all keys and conditions hold. With keys it runs as a hash join, and
// without as nested loops. inputs[1] is held in memory, and inputs[0] streams past it.
struct JoinNode final : PlanNodeOf<PlanKind::kJoin> {
  std::vector<ColumnId> Outputs() const override { return outputs; }

  JoinKind join_kind = JoinKind::kInner;
  std::vector<JoinKey> keys;
  std::vector<ExprPtr> conditions;
  std::vector<ColumnId> outputs;  // Of either input; of inputs[0] alone for kSemi and kAnti.
};

struct AggregateCall {
  ColumnId id;
  AggregateKind kind;
  ExprPtr argument;  // Null for COUNT(*).
  bool distinct = false;
};

// Outputs the groups, then the aggregates. Without groups it gives exactly one row.
struct AggregateNode final : PlanNodeOf<PlanKind::kAggregate> {
  std::vector<ColumnId> Outputs() const override;

  std::vector<NamedExpr> groups;
  std::vector<AggregateCall> aggregates;
};

struct SortKey {
  ColumnId column;
  SortDirection direction;
};

struct SortNode final : PlanNodeOf<PlanKind::kSort> {
  std::vector<ColumnId> Outputs() const override { return inputs[0]->Outputs(); }

  std::vector<SortKey> keys;
  std::optional<uint64_t> limit;  // Only this many first rows are needed.
};

struct LimitNode final : PlanNodeOf<PlanKind::kLimit> {
  std::vector<ColumnId> Outputs() const override { return inputs[0]->Outputs(); }

  std::optional<uint64_t> limit;
  uint64_t offset = 0;
};

struct Plan {
  ColumnId AddColumn(std::string name, Type type);

  PlanPtr root;
  std::vector<Field> columns;  // By id. The names are SQL, for EXPLAIN.
};

}  // namespace starbit

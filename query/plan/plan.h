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
#include "compute/aggregate/aggregate_kind.h"
#include "compute/expr/expr.h"
#include "compute/sort/sort.h"
#include "compute/window/window_function.h"
#include "starbit/step.h"
#include "storage/schema.h"

namespace starbit {

class ExternalTable;
class SharedSequence;

enum class PlanKind : uint8_t {
  kScan,
  kValues,
  kFilter,
  kProject,
  kJoin,
  kAggregate,
  kSort,
  kLimit,
  kNumbers,
  kFileScan,
  kSharedScan,
  kUnionAll,
  kValueCounts,
  kWindow,
  kRecursion,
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

std::vector<ColumnId> IdsOf(const std::vector<ScanColumn>& columns);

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
  // If set, the constant that a NULL foreign key of one column stands for, as in coalesce(key, -1).
  ExprPtr null_key = nullptr;
  // Its keys do not fit the memory limit, so its filters go through join indexes whatever they
  // cost.
  bool needs_join_index = false;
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
  // Conjuncts that apply after the dimensions are joined, and may read their columns at any depth.
  std::vector<ExprPtr> joined_filters;
  std::vector<ColumnId> outputs;  // Of `columns`, or those of dimensions at any depth.
  // Set if the scan is divided among replicas: the number of its first morsel in its step.
  std::optional<uint64_t> first_morsel;
  // Or it is divided by a key: each partition of its step adds one of these to `filters`.
  std::vector<ExprPtr> partition_filters;
};

// The values of its input, a scan with one output that an index of its table holds. A value may
// come several times, and stands for as many rows of the scan as `rows` says.
struct ValueCountsNode final : PlanNodeOf<PlanKind::kValueCounts> {
  std::vector<ColumnId> Outputs() const override;

  std::optional<ColumnId> rows;  // A BIGINT. Unset if it only matters which values there are.
};

// Rows known when planning. With no columns and one row, it is the input of a SELECT without FROM.
struct ValuesNode final : PlanNodeOf<PlanKind::kValues> {
  std::vector<ColumnId> Outputs() const override { return columns; }

  std::vector<ColumnId> columns;
  Chunk rows;
};

// One BIGINT column that counts up from `start`.
struct NumbersNode final : PlanNodeOf<PlanKind::kNumbers> {
  std::vector<ColumnId> Outputs() const override { return {column}; }

  ColumnId column = 0;
  int64_t start = 0;
  uint64_t count = 0;
};

// The rows of files outside the database.
struct FileScanNode final : PlanNodeOf<PlanKind::kFileScan> {
  std::vector<ColumnId> Outputs() const override { return IdsOf(columns); }

  std::vector<std::string> paths;  // None for a registered table.
  // Opened when binding. It may hold standard input, so a plan with one cannot be serialized.
  std::shared_ptr<const ExternalTable> files;
  std::vector<ScanColumn> columns;  // A `source` is a position in its fields. May be empty.
};

// The rows of one of Plan::shared, in any order.
struct SharedScanNode final : PlanNodeOf<PlanKind::kSharedScan> {
  std::vector<ColumnId> Outputs() const override { return IdsOf(columns); }

  uint32_t shared = 0;
  std::vector<ScanColumn> columns;  // A `source` is an output of the shared plan's root.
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

enum class JoinKind : uint8_t {
  kInner,
  kLeft,
  kRight,
  kFull,
  kSemi,       // The rows of inputs[0] that have a match.
  kAnti,       // Those that have none.
  kRightSemi,  // The rows of inputs[1] that have a match. Only the optimizer makes these two.
  kRightAnti,  // Those that have none.
  kMark,       // Each row of inputs[0] once, with a BOOLEAN that tells of its matches.
  kSingle,     // A left join for a scalar subquery: a second match for a row is an error.
};

// Equal keys of the two inputs, of key-compatible types with one representation.
struct JoinKey {
  ExprPtr left;
  ExprPtr right;
  bool nulls_match = false;  // IS NOT DISTINCT FROM.
  uint64_t left_values = 0;  // A guess at the number of distinct values of `left`, or 0.
};

// A pair of rows matches if all keys and conditions hold. With keys it runs as a hash join, and
// without as a range join or as nested loops. inputs[1] is held in memory, and inputs[0] streams
// past it.
struct JoinNode final : PlanNodeOf<PlanKind::kJoin> {
  std::vector<ColumnId> Outputs() const override { return outputs; }

  JoinKind join_kind = JoinKind::kInner;
  std::vector<JoinKey> keys;
  std::vector<ExprPtr> conditions;
  std::vector<ColumnId> outputs;  // Of the inputs whose rows the kind gives, and `mark`.

  // Set by the optimizer: the positions of the conditions that are applied by sorting inputs[1].
  // Each is an inequality whose second operand is of that input. They have at most two such
  // operands: that of the first, with at most one limit at each end, and another with one limit.
  std::vector<uint32_t> range_conditions;
  // Set by the optimizer: inputs[1] is a whole table, and the keys are its primary key. Its rows
  // are then looked up in its image, and nothing is built.
  bool is_lookup = false;

  // inputs[1] reads columns of inputs[0], at any depth, and is meant once for each of its rows.
  // Only for kInner, kLeft, kSemi, kAnti, kMark and kSingle. No optimized plan has such a join.
  bool dependent = false;

  // For kMark. Without a test, the mark is whether the row has a match, as for EXISTS. With one, it
  // is the OR of the test over the row's matches, and so may be NULL, as for IN and ANY.
  ColumnId mark = 0;
  ExprPtr mark_test;
  // For kMark and kAnti, set by the optimizer: the join is NULL-aware. The equalities of its keys,
  // but for the first `plain_keys`, stand for the test, and there are no conditions. An anti join
  // gives the rows whose mark would be false.
  bool key_is_test = false;
  uint32_t plain_keys = 0;
  static constexpr size_t kMaxNullAwareKeys = 64;
};

struct OrderedExpr {
  ExprPtr expr;
  SortDirection direction;
};

struct AggregateCall {
  ColumnId id;
  AggregateKind kind;
  ExprPtr argument;  // Null for COUNT(*).
  bool distinct = false;
  std::vector<ExprPtr> more_arguments = {};  // Such as a separator or a percentile's fraction.
  ExprPtr filter = nullptr;                  // If set, only rows for which it is true count.
  // The order in which the rows count. With WITHIN GROUP, its one expression is also `argument`.
  std::vector<OrderedExpr> order_by = {};
  // The last of `more_arguments` is a positive BIGINT: the number of rows that a row stands for.
  // Requires: TakesWeights.
  bool is_weighted = false;
};

// Whether it is a median or a percentile of numbers or times of 8 bytes, without DISTINCT.
bool TakesWeights(const AggregateCall& call);

// A split plan groups in two phases. Between them pass partial groups, which are no plan's columns.
enum class AggregatePhase : uint8_t { kWhole, kPartial, kFinal };

// Outputs the groups, then the aggregates, then any `set_column`. Without groups or grouping sets
// it gives exactly one row.
struct AggregateNode final : PlanNodeOf<PlanKind::kAggregate> {
  std::vector<ColumnId> Outputs() const override;

  std::vector<NamedExpr> groups;
  std::vector<AggregateCall> aggregates;

  // If there are any, the rows are grouped by each of these sets of positions in `groups`, and the
  // other groups are NULL, so no group keeps the id of an input column. An empty set gives exactly
  // one row.
  std::vector<std::vector<uint32_t>> grouping_sets;
  // A BIGINT, the position of the row's grouping set, from which GROUPING() is computed.
  std::optional<ColumnId> set_column;

  // The expressions of kFinal are those of kPartial, and serve only for their types.
  AggregatePhase phase = AggregatePhase::kWhole;

  // Without aggregates or grouping sets: the input may stop once it has given this many groups.
  std::optional<uint64_t> enough_groups;
};

struct WindowCall {
  ColumnId id;
  WindowFunction function;
  AggregateKind aggregate = AggregateKind::kCount;  // For WindowFunction::kAggregate.
  std::vector<ExprPtr> arguments = {};              // None for COUNT(*).
  bool distinct = false;
  ExprPtr filter = nullptr;
  WindowFrame frame = {};
  bool ignore_nulls = false;
  // For WindowFunction::kDraw, the only call of its node: each row that passes the filter gets the
  // next value. See shared_sequence.h.
  std::shared_ptr<SharedSequence> sequence = {};
};

// Outputs the columns of its input, then the calls. The rows come in any order.
struct WindowNode final : PlanNodeOf<PlanKind::kWindow> {
  std::vector<ColumnId> Outputs() const override;

  std::vector<ExprPtr> partition_by;
  std::vector<OrderedExpr> order_by;
  std::vector<WindowCall> calls;
  // Only the rows that some call numbers up to this are needed. Requires: OnlyRanks.
  std::optional<uint64_t> limit;
};

// The rows of all inputs. The other set operations are aggregates, joins or windows over it.
struct UnionAllNode final : PlanNodeOf<PlanKind::kUnionAll> {
  std::vector<ColumnId> Outputs() const override { return columns; }

  std::vector<ColumnId> columns;  // New ids.
  // sources[i][c] is the output of inputs[i] that becomes columns[c], and has its type. An input
  // may have other outputs too, and one may serve twice.
  std::vector<std::vector<ColumnId>> sources;
};

// WITH RECURSIVE: the rows of inputs[0], and those of inputs[1] again and again until it gives
// none. That one reads the rows of the round before as a shared plan, the working table.
struct RecursionNode final : PlanNodeOf<PlanKind::kRecursion> {
  std::vector<ColumnId> Outputs() const override { return columns; }

  // As in a UnionAllNode.
  std::vector<ColumnId> columns;
  std::vector<std::vector<ColumnId>> sources;
  std::vector<ColumnId> working_columns;  // Those of the working table, in the same order.
  bool is_distinct = false;               // A row that has come before is dropped.
};

// Of a union or a recursion, and otherwise null.
std::vector<std::vector<ColumnId>>* SourcesOf(PlanNode& node);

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

// A shared plan of a split plan whose rows are sent to its readers.
struct PlanStep {
  StepKind kind;
  size_t number = 0;         // Each step comes after those that it reads.
  MorselRange morsels = {};  // For kRanges. For kPartitions, each stands for a partition.
  bool gives_partial_groups = false;
  // Unless it is 0, its rows are dealt into so many pieces, by the hash of these keys.
  size_t pieces = 0;
  std::vector<ExprPtr> keys = {};
};

// A query that several SharedScanNodes read, such as a CTE. It runs once, when first needed, and
// reads no column from outside itself.
struct SharedPlan {
  std::string name;
  PlanPtr root;
  std::optional<PlanStep> step = {};  // Without one, each machine that reads it computes it.
  std::string remark = {};            // For EXPLAIN.
  bool is_materialized = false;       // The query asked for it to be computed once.
  // Set for a working table, whose root only names columns: the first column of its RecursionNode.
  std::optional<ColumnId> recursion = {};
};

struct Plan {
  ColumnId AddColumn(std::string name, Type type);

  PlanPtr root;
  std::vector<Field> columns;  // By id. The names are SQL, for EXPLAIN.
  // One may read others, but never in a cycle. The optimizer leaves null roots for unused ones.
  std::vector<SharedPlan> shared;
  // The stored sequences that it advances.
  std::vector<std::shared_ptr<SharedSequence>> sequences;
};

}  // namespace starbit

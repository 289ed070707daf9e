#pragma once

// Builds plans over ValuesNode by hand and runs them.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "compute/expr/expr_builder.h"
#include "query/exec/build_operator.h"
#include "query/exec/row_stream.h"
#include "tests/compute/random_vectors.h"

namespace starbit {

class OperatorHarness {
 public:
  explicit OperatorHarness(size_t threads = 3, uint64_t memory_bytes = uint64_t{1} << 32)
      : work{.threads = threads, .memory = MemoryBudget(memory_bytes)} {}

  ColumnId NewColumn(Type type) { return plan.AddColumn("c", type); }
  ExprPtr Column(ColumnId id) const { return MakeColumn(id, plan.columns[id].type); }

  PlanPtr Values(std::vector<Vector> columns) {
    auto node = std::make_unique<ValuesNode>();
    for (const Vector& column : columns) node->columns.push_back(NewColumn(column.type()));
    node->rows.rows = columns[0].size();
    node->rows.columns = std::move(columns);
    return node;
  }

  template <typename Node>
  static std::unique_ptr<Node> Above(PlanPtr input) {
    auto node = std::make_unique<Node>();
    node->inputs.push_back(std::move(input));
    return node;
  }

  RowStream Stream(const PlanNode& root) { return {BuildOperator(root, context), work}; }

  StatusOr<std::vector<Row>> Run(const PlanNode& root) {
    RowStream stream = Stream(root);
    std::vector<Row> rows;
    while (true) {
      STARBIT_ASSIGN_OR_RETURN(const std::optional<Chunk> chunk, stream.Next());
      if (!chunk.has_value()) break;
      EXPECT_GT(chunk->rows, 0);
      EXPECT_LE(chunk->rows, 4 * kChunkRows);
      for (size_t row = 0; row < chunk->rows; ++row) rows.push_back(RowOf(chunk->columns, row));
    }
    EXPECT_EQ(work.memory.used_bytes(), 0);
    return rows;
  }

  Plan plan;
  Settings settings;
  WorkContext work;
  QueryCounters counters;
  const ExecContext context{plan, settings, work, counters, nullptr};
};

// Joins on `keys` pairs of leading columns, and outputs all columns that the kind can.
inline std::unique_ptr<JoinNode> Join(OperatorHarness& harness, JoinKind kind, PlanPtr probe,
                                      PlanPtr build, size_t keys) {
  const std::vector<ColumnId> left = probe->Outputs();
  const std::vector<ColumnId> right = build->Outputs();
  auto join = OperatorHarness::Above<JoinNode>(std::move(probe));
  join->inputs.push_back(std::move(build));
  join->join_kind = kind;
  for (size_t i = 0; i < keys; ++i) {
    join->keys.push_back({harness.Column(left[i]), harness.Column(right[i])});
  }
  if (kind != JoinKind::kRightSemi && kind != JoinKind::kRightAnti) join->outputs = left;
  if (kind == JoinKind::kMark) {
    join->outputs.push_back(join->mark = harness.NewColumn(TypeId::kBoolean));
  } else if (kind != JoinKind::kSemi && kind != JoinKind::kAnti) {
    join->outputs.insert(join->outputs.end(), right.begin(), right.end());
  }
  return join;
}

// A BIGINT column with `value(row)` in each row.
template <typename Function>
Vector Integers(size_t size, Function value) {
  Vector result(TypeId::kBigInt, size);
  for (size_t row = 0; row < size; ++row) result.mutable_data<int64_t>()[row] = value(row);
  return result;
}

inline Vector RowNumbers(size_t size) {
  return Integers(size, [](size_t row) { return row; });
}

inline testing::AssertionResult SameRowsInOrder(const StatusOr<std::vector<Row>>& actual,
                                                const std::vector<Row>& expected) {
  if (!actual.ok()) return testing::AssertionFailure() << actual.status();
  if (actual->size() != expected.size()) {
    return testing::AssertionFailure() << actual->size() << " rows, not " << expected.size();
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    const Row& row = (*actual)[i];
    if (row.size() != expected[i].size() || RowLess()(row, expected[i]) ||
        RowLess()(expected[i], row)) {
      return testing::AssertionFailure() << "row " << i << " differs";
    }
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult SameRows(StatusOr<std::vector<Row>> actual,
                                         std::vector<Row> expected) {
  if (actual.ok()) std::sort(actual->begin(), actual->end(), RowLess());
  std::sort(expected.begin(), expected.end(), RowLess());
  return SameRowsInOrder(actual, expected);
}

}  // namespace starbit

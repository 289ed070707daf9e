#include <atomic>
#include <map>
#include <numeric>
#include <thread>

#include <gmock/gmock.h>

#include "query/exec/join/build_side.h"
#include "query/exec/run_in_order.h"
#include "tests/query/operator_harness.h"

namespace starbit {
namespace {

using ::testing::HasSubstr;

// Joins on `keys` pairs of leading columns, and outputs all columns.
std::unique_ptr<JoinNode> Join(OperatorHarness& harness, JoinKind kind, PlanPtr probe,
                               PlanPtr build, size_t keys) {
  const std::vector<ColumnId> left = probe->Outputs();
  const std::vector<ColumnId> right = build->Outputs();
  auto join = OperatorHarness::Above<JoinNode>(std::move(probe));
  join->inputs.push_back(std::move(build));
  join->join_kind = kind;
  for (size_t i = 0; i < keys; ++i) {
    join->keys.push_back({harness.Column(left[i]), harness.Column(right[i])});
  }
  join->outputs = left;
  if (kind != JoinKind::kSemi && kind != JoinKind::kAnti) {
    join->outputs.insert(join->outputs.end(), right.begin(), right.end());
  }
  return join;
}

// The condition, if there is one, is that the left row's last column is less than the right's.
std::vector<Row> NaiveJoin(const JoinNode& join) {
  const auto rows_of = [&](size_t input) {
    const Chunk& chunk = join.inputs[input]->As<ValuesNode>()->rows;
    std::vector<Row> rows;
    for (size_t row = 0; row < chunk.rows; ++row) rows.push_back(RowOf(chunk.columns, row));
    return rows;
  };
  const auto matches = [&](const Row& a, const Row& b) {
    for (size_t i = 0; i < join.keys.size(); ++i) {
      if (CompareValues(a[i], b[i]) != 0) return false;
      if (a[i].is_null() && !join.keys[i].nulls_match) return false;
    }
    return join.conditions.empty() ||
           (!b.back().is_null() && CompareValues(a.back(), b.back()) < 0);
  };
  const JoinKind kind = join.join_kind;
  const std::vector<Row> left = rows_of(0);
  const std::vector<Row> right = rows_of(1);
  const Row padding(join.inputs[0]->Outputs().size());
  std::vector<Row> result;
  const auto add = [&](const Row& a, const Row& b) {
    Row& row = result.emplace_back(a);
    row.insert(row.end(), b.begin(), b.end());
  };
  std::vector<bool> right_matched(right.size());
  for (const Row& a : left) {
    bool matched = false;
    for (size_t i = 0; i < right.size(); ++i) {
      if (!matches(a, right[i])) continue;
      matched = right_matched[i] = true;
      if (kind != JoinKind::kSemi && kind != JoinKind::kAnti) add(a, right[i]);
    }
    if (kind == (matched ? JoinKind::kSemi : JoinKind::kAnti)) add(a, {});
    if (!matched && (kind == JoinKind::kLeft || kind == JoinKind::kFull)) add(a, padding);
  }
  for (size_t i = 0; i < right.size(); ++i) {
    if (!right_matched[i] && (kind == JoinKind::kRight || kind == JoinKind::kFull)) {
      add(padding, right[i]);
    }
  }
  return result;
}

TEST(JoinOperatorTest, AgreesWithNaiveJoin) {
  constexpr std::array<std::pair<size_t, size_t>, 5> kSizes = {
      {{3, 3}, {40, 40}, {200, 100}, {7000, 6}, {6, 7000}}};
  for (uint64_t seed = 0; seed < 900; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    OperatorHarness harness(1 + random.Below(3));
    const size_t keys = random.Below(3);
    std::vector<Type> types(keys + 1);
    for (Type& type : types) type = random.AnyType();
    const size_t distinct = size_t{2} << random.Below(8);
    const auto input = [&](size_t size) {
      std::vector<Vector> columns;
      for (const Type type : types) columns.push_back(random.Make(type, size, distinct));
      return harness.Values(std::move(columns));
    };
    PlanPtr probe = input(random.Below(kSizes[seed % 5].first));
    PlanPtr build = input(random.Below(kSizes[seed % 5].second));
    const ExprPtr condition =
        *MakeCompare(CompareOp::kLess, harness.Column(probe->Outputs().back()),
                     harness.Column(build->Outputs().back()));
    const auto join =
        Join(harness, static_cast<JoinKind>(seed % 6), std::move(probe), std::move(build), keys);
    for (JoinKey& key : join->keys) key.nulls_match = random.Below(4) == 0;
    if (random.Below(2) == 0) join->conditions.push_back(condition);
    ASSERT_TRUE(SameRows(harness.Run(*join), NaiveJoin(*join)));
    ASSERT_EQ(harness.counters.hash_joins, keys > 0 ? 1 : 0);
    ASSERT_EQ(harness.counters.nested_loop_joins, keys > 0 ? 0 : 1);
  }
}

TEST(JoinOperatorTest, BuildsALargeSideInParallel) {
  constexpr size_t kRows = 300'000;
  for (const int64_t stride : {1, 1'000'003}) {
    OperatorHarness harness;
    const auto probe_key = [&](size_t row) { return row * 50 * stride; };
    const auto build_key = [&](size_t row) { return row % (kRows / 2) * stride; };
    const auto join = Join(harness, JoinKind::kInner, harness.Values({Integers(5000, probe_key)}),
                           harness.Values({Integers(kRows, build_key), RowNumbers(kRows)}), 1);
    std::vector<Row> expected;
    for (size_t row = 0; row < kRows; row += 50) {
      const Value key = Value::BigInt(build_key(row));
      expected.push_back({key, key, Value::BigInt(row)});
    }
    EXPECT_TRUE(SameRows(harness.Run(*join), expected));
  }
}

TEST(JoinOperatorTest, OffersTheListOrRangeOfItsKeys) {
  const auto filter = [](size_t rows, bool nulls_match) -> std::string {
    const BuildKey key{RowNumbers(rows), nulls_match, Value::BigInt(0), Value::BigInt(rows - 1)};
    const ExprPtr expr = MakeKeyFilter(MakeColumn(0, TypeId::kBigInt), key);
    return expr == nullptr ? "none" : FormatExpr(*expr, [](ColumnId) { return "k"; });
  };
  EXPECT_EQ(filter(3, false), "k IN (0, 1, 2)");
  EXPECT_EQ(filter(1000, false), "k >= 0 AND k <= 999");
  EXPECT_EQ(filter(3, true), "none");
}

// Groups by the first `keys` columns, and takes every aggregate of the next, with and without
// DISTINCT. That column holds integers.
void CheckAggregation(std::vector<Vector> columns, size_t keys, size_t threads) {
  std::map<Row, std::pair<int64_t, std::vector<int64_t>>, RowLess> groups;
  if (keys == 0) groups[{}];
  for (size_t row = 0; row < columns[keys].size(); ++row) {
    auto& [count, values] = groups[RowOf(std::span(columns).first(keys), row)];
    ++count;
    if (!columns[keys].IsNull(row)) values.push_back(columns[keys].Get(row).As<int64_t>());
  }
  std::vector<Row> expected;
  for (auto& [key, group] : groups) {
    Row& row = expected.emplace_back(key);
    row.push_back(Value::BigInt(group.first));
    std::vector<int64_t>& values = group.second;
    std::sort(values.begin(), values.end());
    for (int pass = 0; pass < 2; ++pass) {
      const Int128 sum = std::accumulate(values.begin(), values.end(), Int128{0});
      const auto average = static_cast<double>(static_cast<long double>(sum) / values.size());
      row.push_back(Value::BigInt(values.size()));
      if (values.empty()) {
        row.resize(row.size() + 4);
        continue;
      }
      row.insert(row.end(), {Value::Of(Type::Decimal(38, 0), sum), Value::BigInt(values.front()),
                             Value::BigInt(values.back()), Value::Of(TypeId::kDouble, average)});
      values.erase(std::unique(values.begin(), values.end()), values.end());
    }
  }

  OperatorHarness harness(threads);
  const auto node = OperatorHarness::Above<AggregateNode>(harness.Values(std::move(columns)));
  for (ColumnId id = 0; id < keys; ++id) node->groups.push_back({id, harness.Column(id)});
  node->aggregates.push_back({harness.NewColumn(TypeId::kBigInt), AggregateKind::kCount, nullptr});
  for (const bool distinct : {false, true}) {
    for (const char* name : {"count", "SUM", "Min", "max", "avg"}) {
      const AggregateKind kind = FindAggregate(name).value_or(AggregateKind::kCount);
      const ColumnId id = harness.NewColumn(*AggregateResultType(kind, TypeId::kBigInt));
      node->aggregates.push_back({id, kind, harness.Column(keys), distinct});
    }
  }
  EXPECT_TRUE(SameRows(harness.Run(*node), std::move(expected)));
}

TEST(AggregateOperatorTest, AgreesWithNaiveGrouping) {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    const size_t size = random.Below(seed % 3 == 0 ? 3 : 12'000);
    std::vector<Vector> columns(random.Below(4));
    for (Vector& key : columns) {
      key = random.Make(random.AnyType(), size, size_t{1} << random.Below(9));
    }
    columns.push_back(random.Make(TypeId::kBigInt, size, 50));
    CheckAggregation(columns, columns.size() - 1, 1 + random.Below(3));
  }
}

TEST(AggregateOperatorTest, MergesManyGroupsByPartition) {
  constexpr size_t kRows = 300'000;
  for (const size_t threads : {1, 3}) {
    CheckAggregation({Integers(kRows, [](size_t row) { return row % 130'000 * 7; }),
                      Integers(kRows, [](size_t row) { return row / 200'000; })},
                     1, threads);
  }
}

TEST(SortOperatorTest, IsStableAtEverySizeAndLimit) {
  for (uint64_t seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    OperatorHarness harness(1 + random.Below(3));
    const size_t size = seed < 4 ? 300'000 : random.Below(seed % 3 == 0 ? 5 : 15'000);
    std::vector<Vector> columns(1 + random.Below(2));
    std::vector<SortDirection> directions;
    for (Vector& key : columns) {
      key = random.Make(random.AnyType(), size, size_t{1} << random.Below(12));
      directions.push_back({random.Below(2) == 0, random.Below(2) == 0});
    }
    const std::vector<uint32_t> order = SortRows(columns, directions);
    columns.push_back(RowNumbers(size));
    const auto node = OperatorHarness::Above<SortNode>(harness.Values(columns));
    for (ColumnId id = 0; id < directions.size(); ++id) node->keys.push_back({id, directions[id]});
    if (seed % 2 == 1) node->limit = seed == 1 ? 140'000 : random.Below(2 << random.Below(13));
    std::vector<Row> expected;
    for (size_t i = 0; i < std::min<size_t>(size, node->limit.value_or(size)); ++i) {
      expected.push_back(RowOf(columns, order[i]));
    }
    ASSERT_TRUE(SameRowsInOrder(harness.Run(*node), expected));
  }
}

TEST(LimitOperatorTest, CountsRowsInOrder) {
  constexpr uint64_t kRows = 20'000;
  for (const uint64_t offset : {0, 1, 2048, 19'999, 20'000}) {
    for (const uint64_t limit : {0, 1, 2048, 5000, 1'000'000}) {
      OperatorHarness harness;
      const auto node = OperatorHarness::Above<LimitNode>(harness.Values({RowNumbers(kRows)}));
      node->offset = offset;
      node->limit = limit;
      std::vector<Row> expected;
      for (uint64_t row = offset; row < std::min(kRows, offset + limit); ++row) {
        expected.push_back({Value::BigInt(row)});
      }
      EXPECT_TRUE(SameRowsInOrder(harness.Run(*node), expected)) << limit << " from " << offset;
    }
  }
}

// Has far too many pairs to finish.
std::unique_ptr<JoinNode> HugeJoin(OperatorHarness& harness) {
  PlanPtr probe = harness.Values({RowNumbers(1'000'000)});
  PlanPtr build = harness.Values({RowNumbers(1'000'000)});
  return Join(harness, JoinKind::kInner, std::move(probe), std::move(build), 0);
}

TEST(LimitOperatorTest, StopsTasksThatEmitNothing) {
  OperatorHarness harness;
  auto join = HugeJoin(harness);
  const ExprPtr sum = *MakeCall("+", {harness.Column(0), harness.Column(1)});
  join->conditions = {*MakeCompare(CompareOp::kEqual, sum, MakeConstant(Value::BigInt(0)))};
  const auto node = OperatorHarness::Above<LimitNode>(std::move(join));
  node->limit = 1;
  EXPECT_TRUE(SameRows(harness.Run(*node), {{Value::BigInt(0), Value::BigInt(0)}}));
}

TEST(RowStreamTest, StopsWhenDestroyedOrCancelled) {
  for (const bool cancel : {false, true}) {
    OperatorHarness harness;
    const auto join = HugeJoin(harness);
    RowStream stream = harness.Stream(*join);
    ASSERT_TRUE(stream.Next().ok());
    if (!cancel) continue;
    harness.work.cancellation.Cancel();
    EXPECT_EQ(stream.Next().status().code(), absl::StatusCode::kCancelled);
    EXPECT_EQ(stream.Next().status().code(), absl::StatusCode::kCancelled);
  }
}

TEST(OperatorMemoryTest, NamesWhatExceedsTheLimit) {
  OperatorHarness harness(2, 1 << 20);
  const auto message = [&](const PlanNode& root) { return harness.Run(root).status().ToString(); };
  EXPECT_THAT(message(*HugeJoin(harness)), HasSubstr("not enough memory for a join"));

  const auto sort = OperatorHarness::Above<SortNode>(harness.Values({RowNumbers(1'000'000)}));
  const ColumnId column = sort->Outputs()[0];
  sort->keys.push_back({column, {}});
  EXPECT_THAT(message(*sort), HasSubstr("not enough memory for a sort"));
  sort->limit = 1;
  EXPECT_TRUE(SameRows(harness.Run(*sort), {{Value::BigInt(0)}}));

  const auto aggregate = OperatorHarness::Above<AggregateNode>(std::move(sort->inputs[0]));
  aggregate->groups.push_back({column, harness.Column(column)});
  EXPECT_THAT(message(*aggregate), HasSubstr("not enough memory for an aggregation"));
}

// Task t emits t % 7 chunks. Each has one row, with its task and its place in it.
class CountingSource final : public Operator {
 public:
  static constexpr size_t kTasks = 400;
  static constexpr size_t kFailingTask = 333;

  StatusOr<size_t> Prepare() override { return kTasks; }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    for (size_t i = 0; i < task % 7; ++i) {
      ++produced;
      STARBIT_RETURN_IF_ERROR(emit({{Vector::Repeat(Value::BigInt(task * 10 + i), 1)}, 1}));
    }
    return task >= kFailingTask ? InvalidArgument("task ", task) : OkStatus();
  }

  bool HasUnboundedTasks() const override { return false; }

  std::atomic<size_t> produced = 0;
};

TEST(RunInOrderTest, EmitsInOrderUpToTheFirstErrorAndStaysClose) {
  std::vector<int64_t> expected;
  for (size_t task = 0; task <= CountingSource::kFailingTask; ++task) {
    for (size_t i = 0; i < task % 7; ++i) expected.push_back(task * 10 + i);
  }
  for (const size_t threads : {1, 2, 8}) {
    const WorkContext work{.threads = threads, .memory = MemoryBudget(64 << 10)};
    CountingSource source;
    std::vector<int64_t> seen;
    const Status status = RunInOrder(source, CountingSource::kTasks, work, [&](const Chunk& chunk) {
      seen.push_back(chunk.columns[0].data<int64_t>()[0]);
      EXPECT_LE(source.produced, seen.size() + 32);
      return work.ParallelFor(4, [](size_t, size_t) {
        std::this_thread::yield();
        return OkStatus();
      });
    });
    EXPECT_EQ(MessageOf(status), "task 333");
    EXPECT_EQ(seen, expected);
  }
}

}  // namespace
}  // namespace starbit

#include <atomic>
#include <map>
#include <numeric>
#include <thread>

#include <gmock/gmock.h>

#include "query/exec/run_in_order.h"
#include "tests/query/operator_harness.h"

namespace starbit {
namespace {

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
      const size_t may_wait = WaitingRowsLimitBytes(work) / (sizeof(Chunk) + chunk.bytes());
      EXPECT_LE(source.produced, seen.size() + may_wait + 2 * threads + 1);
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

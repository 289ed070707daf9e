#include "compute/aggregate/aggregation.h"

#include <map>

#include <gtest/gtest.h>

#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/group_cache.h"
#include "tests/compute/random_vectors.h"

namespace starbit {
namespace {

// Keys keep their dictionary or range for some chunks and then change it, or their encoding.
TEST(GroupCacheTest, AgreesWithKeyTableAsEncodingsChange) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    std::vector<Type> types(1 + random.Below(4));
    for (Type& type : types) type = random.AnyType();
    KeyTable cached(types);
    KeyTable plain(types);
    GroupCache cache;
    std::vector<Vector> sources(types.size());
    for (int chunk = 0; chunk < 40; ++chunk) {
      std::vector<uint32_t> rows(1 + random.Below(1000));
      std::vector<Vector> keys;
      for (size_t i = 0; i < types.size(); ++i) {
        if (chunk == 0 || random.Below(15) == 0) {
          sources[i] = random.Make(types[i], 1 + random.Below(100), size_t{1} << random.Below(10));
        }
        const size_t reach = 1 + random.Below(sources[i].size());
        for (uint32_t& row : rows) row = random.Below(reach);
        keys.push_back(sources[i].Take(rows));
      }
      std::vector<uint32_t> expected(rows.size());
      plain.Insert(keys, expected.data());
      cache.Insert(keys, cached, rows.data());
      ASSERT_EQ(rows, expected) << "chunk " << chunk;
    }
  }
}

// Later chunks leave the ranges and dictionaries that the first one's keys were packed by, and rows
// often repeat their neighbor's keys.
TEST(AggregationTest, CountsEachKeyOnceAsEncodingsChange) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    std::vector<Type> types(1 + random.Below(5));
    for (Type& type : types) type = random.AnyType();
    const WorkContext work{.threads = 2, .memory = MemoryBudget(seed % 3 == 0 ? 2 << 20 : 1 << 30)};
    Aggregation aggregation({types, {{AggregateKind::kCount}}}, work);
    std::map<Row, int64_t, RowLess> expected;
    std::vector<Vector> sources(types.size());
    const Vector star;
    for (int chunk = 0; chunk < 12; ++chunk) {
      std::vector<uint32_t> rows(1 + random.Below(1000));
      const size_t run = 1 + random.Below(4);
      Chunk keys{.rows = rows.size()};
      for (size_t i = 0; i < types.size(); ++i) {
        if (chunk == 0 || random.Below(5) == 0) {
          sources[i] = random.Make(types[i], 2000, size_t{1} << random.Below(12));
        }
        for (size_t row = 0; row < rows.size(); ++row) {
          rows[row] = row % run == 0 ? random.Below(sources[i].size()) : rows[row - 1];
        }
        keys.columns.push_back(sources[i].Take(rows));
      }
      for (size_t row = 0; row < keys.rows; ++row) ++expected[RowOf(keys.columns, row)];
      ASSERT_TRUE(aggregation.Add(random.Below(2), keys, std::array{AggregateInput{&star}}).ok());
    }
    const auto check = [&](const Chunk& groups) {
      for (size_t row = 0; row < groups.rows; ++row) {
        const auto group =
            expected.extract(RowOf(std::span(groups.columns).first(types.size()), row));
        EXPECT_TRUE(group && group.mapped() == groups.columns.back().data<int64_t>()[row]);
      }
      return OkStatus();
    };
    for (size_t piece = 0, pieces = aggregation.Finish().value(); piece < pieces; ++piece) {
      ASSERT_TRUE(aggregation.EmitPiece(piece, check).ok());
    }
    ASSERT_TRUE(expected.empty());
  }
}

TEST(AccumulatorTest, SumOverflowsOnlyIfTheTotalDoes) {
  constexpr Type kWide = Type::Decimal(38, 0);
  const Int128 largest = PowerOfTen(38) - 1;
  const auto sum = [&](Int128 value, size_t rows) {
    AccumulatorPtr accumulator = MakeAccumulator(AggregateKind::kSum, kWide);
    accumulator->Grow(1);
    accumulator->UpdateSingle(Vector::Repeat(Value::Of(kWide, value), rows), rows, 0);
    return accumulator;
  };
  // Four times the largest value wraps round to a value that is in range.
  const AccumulatorPtr total = sum(largest, 4);
  EXPECT_EQ(total->Finish(0, 1).status().code(), absl::StatusCode::kOutOfRange);
  total->Merge(sum(-largest, 3)->Export({1}), std::array{0U});
  EXPECT_TRUE(total->Finish(0, 1)->Get(0) == Value::Of(kWide, largest));
  total->Merge(sum(1, 1)->Export({1}), std::array{0U});
  EXPECT_EQ(total->Finish(0, 1).status().code(), absl::StatusCode::kOutOfRange);
}

}  // namespace
}  // namespace starbit

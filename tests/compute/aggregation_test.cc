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

TEST(AccumulatorTest, SumOverflowsOnlyIfTheTotalDoes) {
  constexpr Type kWide = Type::Decimal(38, 0);
  const Int128 largest = PowerOfTen(38) - 1;
  const auto sum = [&](Int128 value, size_t rows) {
    AccumulatorPtr accumulator = MakeAccumulator(AggregateKind::kSum, kWide);
    accumulator->Grow(1);
    accumulator->UpdateSingle(Vector::Repeat(Value::Of(kWide, value), rows), rows);
    return accumulator;
  };
  // Four times the largest value wraps round to a value that is in range.
  const AccumulatorPtr total = sum(largest, 4);
  EXPECT_EQ(total->Finish(0, 1).status().code(), absl::StatusCode::kOutOfRange);
  total->Merge(sum(-largest, 3)->Export(), std::array{0U});
  EXPECT_TRUE(total->Finish(0, 1)->Get(0) == Value::Of(kWide, largest));
  total->Merge(sum(1, 1)->Export(), std::array{0U});
  EXPECT_EQ(total->Finish(0, 1).status().code(), absl::StatusCode::kOutOfRange);
}

}  // namespace
}  // namespace starbit

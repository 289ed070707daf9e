#include <algorithm>
#include <map>
#include <numeric>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compute/hash/hash.h"
#include "compute/hash/key_table.h"
#include "compute/sort/sort.h"
#include "tests/compute/random_vectors.h"

namespace starbit {
namespace {

using ::testing::ElementsAre;

int NaiveCompare(const Row& a, const Row& b, std::span<const SortDirection> directions) {
  for (size_t i = 0; i < a.size(); ++i) {
    const bool has_null = a[i].is_null() || b[i].is_null();
    const bool reversed = has_null ? directions[i].nulls_first : directions[i].descending;
    if (const int order = CompareValues(a[i], b[i]); order != 0) return reversed ? -order : order;
  }
  return 0;
}

TEST(SortRowsTest, AgreesWithStableSort) {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    const size_t size = seed % 100 == 0 ? 70'000 : random.Below(seed % 2 == 0 ? 30 : 2000);
    Chunk keys{.rows = size};
    std::vector<SortDirection> directions;
    for (size_t count = 1 + random.Below(4); count > 0; --count) {
      keys.columns.push_back(random.Make(random.AnyType(), size, size_t{1} << random.Below(13)));
      directions.push_back({random.Below(2) == 0, random.Below(2) == 0});
    }
    std::vector<Row> rows;
    for (size_t row = 0; row < size; ++row) rows.push_back(RowOf(keys.columns, row));
    std::vector<uint32_t> identity(size);
    std::iota(identity.begin(), identity.end(), 0);
    std::vector<uint32_t> expected = identity;
    std::stable_sort(expected.begin(), expected.end(), [&](uint32_t a, uint32_t b) {
      return NaiveCompare(rows[a], rows[b], directions) < 0;
    });
    ASSERT_EQ(SortRows(keys.columns, directions), expected);
    ASSERT_EQ(SortRows(keys.Take(expected).columns, directions), identity);
    for (size_t row = 1; row < size; ++row) {
      ASSERT_EQ(CompareRows(keys.columns, row, keys.columns, row - 1, directions),
                NaiveCompare(rows[row], rows[row - 1], directions));
    }
  }
}

TEST(KeyTableTest, AgreesWithMap) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    std::vector<Type> types(1 + random.Below(3));
    for (Type& type : types) type = random.AnyType();
    const size_t distinct = size_t{1} << random.Below(14);
    KeyTable table(types);
    std::map<Row, uint32_t, RowLess> expected;
    for (int round = 0; round < 4; ++round) {
      std::vector<uint32_t> ids(random.Below(3000));
      std::vector<Vector> keys;
      for (const Type type : types) keys.push_back(random.Make(type, ids.size(), distinct));
      table.Find(keys, ids.data());
      for (size_t row = 0; row < ids.size(); ++row) {
        const auto found = expected.find(RowOf(keys, row));
        ASSERT_EQ(ids[row], found == expected.end() ? kNoRow : found->second);
      }
      table.Insert(keys, ids.data());
      for (size_t row = 0; row < ids.size(); ++row) {
        ASSERT_EQ(ids[row], expected.emplace(RowOf(keys, row), expected.size()).first->second);
      }
    }
    ASSERT_EQ(table.size(), expected.size());
    const std::vector<Vector> keys = table.Keys(0, table.size());
    table = KeyTable(types);
    for (size_t id = 0; id < expected.size(); ++id) ASSERT_EQ(expected.at(RowOf(keys, id)), id);
  }
}

TEST(KeyTableTest, TellsApartKeysWithOneHash) {
  const auto column = [](uint64_t a, uint64_t b, uint64_t c) {
    return Vector::Of(TypeId::kBigInt, Row{Value::BigInt(a), Value::BigInt(b), Value::BigInt(c)});
  };
  const std::vector keys = {column(1, 2, 3), column(MixBits(1), 7, MixBits(3))};
  std::array<uint64_t, 3> hashes;
  HashRows(keys, 0, 3, /*seed=*/0, hashes.data());
  ASSERT_EQ(hashes[0], hashes[2]);

  KeyTable table({TypeId::kBigInt, TypeId::kBigInt});
  std::array<uint32_t, 3> ids;
  table.Insert(Chunk{keys, 3}.Slice(0, 1).columns, ids.data());
  table.Find(keys, ids.data());
  EXPECT_THAT(ids, ElementsAre(0, kNoRow, kNoRow));
  table.Insert(keys, ids.data());
  EXPECT_THAT(ids, ElementsAre(0, 1, 2));
  table.Find(keys, ids.data());
  EXPECT_THAT(ids, ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace starbit

// The entries of an index, against a map from each value to its rows.

#include "index/postings.h"

#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "tests/compute/random_vectors.h"
#include "tests/test_seed.h"

namespace starbit::postings_test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using Rows = std::vector<uint32_t>;

Rows RowsOfEntry(const Postings& postings, uint32_t entry) {
  const RowSpan rows = postings.RowsOf(entry, entry + 1);
  return {rows.begin(), rows.end()};
}

// Equal values share an entry, except that -0 has its own, just before that of 0.
Row EntryKey(const Value& value) {
  const auto real = value.As<double>();
  return {value, Value::Boolean(real != 0 || !std::signbit(real))};
}

TEST(PostingsTest, ListsTheRowsOfEachValueThenOfNullThenTheUnmatched) {
  RandomVectors random(TestSeed());
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    const Vector values =
        random.MakeFlat(random.AnyType(), 1 + random.Below(600), 1 + random.Below(400));
    std::map<Row, Rows, RowLess> by_value;
    Rows nulls;
    Rows unmatched;
    for (uint32_t row = 0; row < values.size(); ++row) {
      if (!values.IsNull(row)) {
        by_value[EntryKey(values.Get(row))].push_back(row);
      } else {
        (random.Below(2) == 0 ? nulls : unmatched).push_back(row);
      }
    }

    const Postings postings = Postings::Build(values, unmatched, WorkContext()).value();
    ASSERT_EQ(postings.entries(), by_value.size() + Postings::kSpecialEntries);
    uint32_t entry = 0;
    for (const auto& [value, rows] : by_value) {
      ASSERT_EQ(CompareValues(postings.values.Get(entry), value[0]), 0);
      ASSERT_EQ(RowsOfEntry(postings, entry++), rows);
    }
    EXPECT_EQ(RowsOfEntry(postings, entry), nulls);
    EXPECT_EQ(RowsOfEntry(postings, entry + 1), unmatched);
  }
}

TEST(PostingsTest, FindsNeighboringEntriesAsOneRangeAndNeverTheUnmatched) {
  const Vector values = Vector::Of(
      TypeId::kBigInt, std::array{Value::BigInt(10), Value::BigInt(20), Value::BigInt(30)});
  const auto find = [&](const ValueSet& wanted) {
    return FindEntries(wanted, 3, [&](const Cut& cut) { return CountBefore(values, 3, cut); });
  };
  const auto between = [](int low, int high) {
    return ValueSet::Between(Value::BigInt(low), Value::BigInt(high));
  };
  EXPECT_THAT(find(between(11, 19)), ElementsAre());
  EXPECT_THAT(find(between(5, 10).Union(between(20, 25))), ElementsAre(FieldsAre(0, 2)));
  EXPECT_THAT(find(between(20, 20).Complement()), ElementsAre(FieldsAre(0, 1), FieldsAre(2, 4)));
  EXPECT_THAT(find(ValueSet::Everything()), ElementsAre(FieldsAre(0, 4)));
}

}  // namespace
}  // namespace starbit::postings_test

// Differences between states, change logs, lookups and images, against joins done row by row.

#include <set>

#include "joinindex/change_log.h"
#include "joinindex/dimension_image.h"
#include "joinindex/stale_rows.h"
#include "joinindex/table_diff.h"
#include "table/maintenance.h"
#include "tests/joinindex/star_fixture.h"

namespace starbit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;

INSTANTIATE_TEST_SUITE_P(Keys, StarTest, testing::Values(TypeId::kBigInt, TypeId::kVarchar),
                         [](const auto& test) { return Type(test.param).ToString(); });

// Requires: the part has one morsel.
std::vector<uint32_t> RowsIn(RowSet set, const Part& part) {
  EXPECT_EQ(set.Load(), OkStatus());
  MorselBits bits(0, part.rows);
  std::vector<uint32_t> rows;
  if (!set.WriteTo(bits).value()) return rows;
  for (uint32_t row = 0; row < part.rows; ++row) {
    if (TestBit(bits.data(), row)) rows.push_back(row);
  }
  return rows;
}

TEST_P(StarTest, DiffNamesJustTheKeysWhoseColumnsChanged) {
  for (int step = 0; step < 40; ++step) {
    SCOPED_TRACE(step);
    const Snapshot before = Pin();
    Commit(RandomChange(shop, 12));
    const Snapshot after = Pin();
    const TableDiff diff = TableDiff::Compute(before, after, shop, work.cancellation).value();
    const auto was = ByKey(before, shop);
    const auto is = ByKey(after, shop);
    for (const ColumnId column : {1, 2}) {
      Numbers changed;
      for (int64_t key = 0; key < 12; ++key) {
        if (was.contains(key) != is.contains(key) ||
            (is.contains(key) && was.at(key)[column] != is.at(key)[column])) {
          changed.emplace_back(key);
        }
      }
      ASSERT_THAT(NumbersOfVector(diff.KeysWithChangesIn({&column, 1}).value()[0]),
                  UnorderedElementsAreArray(changed));
    }
  }
}

TEST_P(StarTest, AWriteToADimensionIsLoggedOnlyForTheIndexesThatItAffects) {
  Commit({city, {{1, 7}, {2, 8}}});
  Commit({shop, {{10, 1, 3}, {11, 1, 4}, {12, 2, 4}}});
  Commit({sale, {{10, 0}, {12, 1}, {13, 2}}});
  AddIndexes();
  const FileName built = Pin().manifest().table(sale).parts[0].indexes[0].file.name;
  const auto logged = [&](size_t position) {
    const Snapshot now = Pin();
    const Table& table = now.manifest().table(sale);
    const Index& index = table.indexes[position];
    return ReadLog(now, index, PendingEntries(index, table.parts[0])).value();
  };
  const auto keys = [&](size_t position) { return NumbersOfVector(logged(position).keys[0]); };

  Commit({.table = shop, .adds = {{10, 1, 3}}, .replaces = true});
  EXPECT_THAT(keys(kBySize), IsEmpty());

  Commit({.table = city, .adds = {{1, 9}}, .replaces = true});
  EXPECT_THAT(keys(kBySize), IsEmpty());
  EXPECT_THAT(keys(kByCountry), UnorderedElementsAre(10, 11));

  Commit({shop, {{13, 2, 5}}});
  EXPECT_THAT(keys(kBySize), ElementsAre(13));
  EXPECT_TRUE(logged(kBySize).only_additions);

  Commit({.table = shop, .removes = [](const Numbers& row) { return row[0] == 12; }});
  EXPECT_THAT(keys(kBySize), UnorderedElementsAre(12, 13));
  EXPECT_FALSE(logged(kBySize).only_additions);

  const auto stale_rows = [&] {
    const Snapshot now = Pin();
    const Table& table = now.manifest().table(sale);
    return StaleRows::Get(now, table, table.parts[0], table.indexes[kBySize], work).value();
  };
  EXPECT_EQ(Pin().manifest().table(sale).parts[0].indexes[0].file.name, built);
  ASSERT_NE(stale_rows(), nullptr);
  EXPECT_EQ(stale_rows()->current.RowsOf(0, stale_rows()->current.entries()).size(), 2);

  ASSERT_EQ(OptimizeTable(*versions, sale, work), OkStatus());
  EXPECT_EQ(stale_rows(), nullptr);
  EXPECT_THAT(Pin().manifest().table(sale).indexes[kByCountry].log, IsEmpty());
}

TEST_P(StarTest, ALongLogJoinsItsEntriesAndLosesNoKey) {
  Commit({sale, {{0, 0}}});
  AddIndexes();
  Numbers added;
  for (int64_t key = 0; key < 50; ++key) Commit({shop, {{added.emplace_back(key), 1, 1}}});
  const Snapshot now = Pin();
  const Index& index = now.manifest().table(sale).indexes[kBySize];
  EXPECT_LT(index.log.size(), 20);
  EXPECT_THAT(NumbersOfVector(ReadLog(now, index, index.log).value().keys[0]),
              UnorderedElementsAreArray(added));
}

TEST_P(StarTest, LookUpAgreesWithTheJoinAfterAnyWrites) {
  const auto expect_exact = [&](const Snapshot& snapshot) {
    const auto shops = ByKey(snapshot, shop);
    const auto cities = ByKey(snapshot, city);
    const int64_t low = Below(6);
    const int64_t high = low + Below(3);
    ValueSet values = ValueSet::Between(ValueOfNumber(type, low), ValueOfNumber(type, high));
    const bool is_negated = Below(3) == 0;
    if (is_negated) values = values.Complement();
    const auto matches = [&](size_t index, Number key) {
      if (!shops.contains(key)) return false;
      const Numbers& row = shops.at(key);
      if (index == kByCountry && !cities.contains(row[1])) return false;
      const Number value = index == kBySize ? row[2] : cities.at(row[1])[1];
      return (value >= low && value <= high) != is_negated;
    };

    const Table& table = snapshot.manifest().table(sale);
    for (const Part& part : table.parts) {
      const NumberRows stored = StoredRows(snapshot, table, part);
      for (const size_t index : {kBySize, kByCountry}) {
        std::vector<uint32_t> expected;
        for (uint32_t row = 0; row < part.rows; ++row) {
          if (matches(index, stored[row][0])) expected.push_back(row);
        }
        RowSet found = LookUp(snapshot, table, part, table.indexes[index], values, work).value();
        ASSERT_EQ(RowsIn(std::move(found), part), expected) << "index " << index;
      }
    }
  };

  AddIndexes();
  Snapshot earlier = Pin();
  for (int step = 0; step < 120 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    if (step % 8 == 0) {
      RowChange change{.table = sale, .removes = [&](const Numbers&) { return Below(10) == 0; }};
      for (int64_t i = Below(40); i >= 0; --i) change.adds.push_back({BelowOrNull(25), i});
      Commit(change);
      earlier = Pin();
    } else if (Below(20) == 0) {
      ASSERT_EQ(OptimizeTable(*versions, Below(2) == 0 ? sale : shop, work), OkStatus());
    } else {
      const std::unique_ptr<Transaction> transaction = Begin();
      const RowChange change = Below(3) == 0 ? RandomChange(city, 6) : RandomChange(shop, 25);
      ASSERT_EQ(transaction->Apply(work, change), OkStatus());
      expect_exact(transaction->snapshot());
      if (Below(4) != 0) {
        ASSERT_EQ(transaction->Commit(), OkStatus());
      }
    }
    expect_exact(Pin());
    expect_exact(earlier);
  }
  EXPECT_THAT(Problems(), IsEmpty());
}

TEST_P(StarTest, PatchedImagesShowTheirOwnStateAndLeaveEarlierOnesAlone) {
  constexpr int64_t kKeys = 300;
  Numbers all(kKeys);
  std::iota(all.begin(), all.end(), 0);
  const std::array keys = {VectorOfNumbers(type, all)};

  struct Image {
    std::shared_ptr<const DimensionAttribute> sizes;
    std::map<Number, Numbers> rows;
  };
  std::vector<Image> images;
  std::set<uint64_t> lookups;
  const auto add_image = [&](const Snapshot& snapshot) {
    const Table& table = snapshot.manifest().table(shop);
    const auto slots = GetDimensionKeys(snapshot, table, work).value();
    lookups.insert(slots->lookup_id);
    images.push_back(
        {GetDimensionAttribute(snapshot, table, slots, 2, work).value(), ByKey(snapshot, shop)});
  };

  Commit(RandomChange(shop, kKeys, 2 * kKeys));
  EXPECT_FALSE(HasDimensionImage(Pin(), Pin().manifest().table(shop)));
  for (int step = 0; step < 40; ++step) {
    add_image(Pin());
    if (step % 16 == 15) {
      ASSERT_EQ(OptimizeTable(*versions, shop, work), OkStatus());
    }
    const std::unique_ptr<Transaction> transaction = Begin();
    ASSERT_EQ(transaction->Apply(work, RandomChange(shop, kKeys)), OkStatus());
    add_image(transaction->snapshot());
    if (Below(3) != 0) {
      ASSERT_EQ(transaction->Commit(), OkStatus());
    }
  }
  EXPECT_TRUE(HasDimensionImage(Pin(), Pin().manifest().table(shop)));
  EXPECT_LT(lookups.size(), images.size() / 4) << "most should be patches";

  for (const Image& image : images) {
    SCOPED_TRACE(&image - images.data());
    const DimensionKeys& slots_of = image.sizes->keys();
    std::vector<uint32_t> slots(kKeys);
    std::vector<uint8_t> is_member(kKeys);
    slots_of.lookup->Find(keys, slots.data());
    slots_of.all->Test(keys, is_member.data());
    const Numbers sizes = NumbersOfVector(image.sizes->Gather(slots));
    for (int64_t key = 0; key < kKeys; ++key) {
      const bool exists = image.rows.contains(key);
      ASSERT_EQ(slots_of.HasRow(slots[key]), exists) << "key " << key;
      ASSERT_EQ(is_member[key] == 1, exists) << "key " << key;
      ASSERT_EQ(sizes[key], exists ? image.rows.at(key)[2] : Number()) << "key " << key;
    }
  }
}

}  // namespace
}  // namespace starbit

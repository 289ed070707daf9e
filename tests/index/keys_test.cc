// Key sets and key lookups, against ordered sets and maps.

#include <map>
#include <set>

#include <gmock/gmock.h>

#include "index/key_lookup.h"
#include "index/key_set.h"
#include "tests/compute/random_vectors.h"
#include "tests/test_seed.h"

namespace starbit::keys_test {
namespace {

using Slots = std::vector<uint32_t>;

// Keys of one or two columns, and others to look for among them.
struct Keys {
  explicit Keys(RandomVectors& random) {
    const size_t columns = 1 + random.Below(2);
    const size_t distinct = 1 + random.Below(columns == 1 ? 300 : 20);
    const size_t rows = 1 + random.Below(200);
    for (size_t i = 0; i < columns; ++i) {
      const Type type = random.AnyType();
      held.push_back(random.Make(type, rows, distinct));
      sought.push_back(random.Make(type, 300, 2 * distinct));
    }
  }

  std::vector<Vector> held;
  std::vector<Vector> sought;
};

bool HasNull(const Row& key) { return std::ranges::any_of(key, &Value::is_null); }

Slots Find(const KeyLookup& lookup, std::span<const Vector> keys) {
  Slots slots(keys[0].size());
  lookup.Find(keys, slots.data());
  return slots;
}

TEST(KeySetTest, HoldsJustItsKeysWithoutNull) {
  RandomVectors random(TestSeed());
  for (int round = 0; round < 100; ++round) {
    SCOPED_TRACE(round);
    const Keys keys(random);
    std::set<Row, RowLess> model;
    for (size_t row = 0; row < keys.held[0].size(); ++row) model.insert(RowOf(keys.held, row));
    std::erase_if(model, HasNull);

    Slots slots;
    const std::unique_ptr<const KeySet> set = round % 2 == 0
                                                  ? std::make_unique<const KeySet>(keys.held)
                                                  : KeySet::Hashed(keys.held, slots, {}).value();
    std::vector<uint8_t> found(keys.sought[0].size());
    set->Test(keys.sought, found.data());
    for (size_t row = 0; row < found.size(); ++row) {
      const Row key = RowOf(keys.sought, row);
      ASSERT_EQ(found[row] == 1, model.contains(key)) << "row " << row;
      if (key.size() == 1) {
        ASSERT_EQ(set->Contains(key[0]), model.contains(key)) << "row " << row;
      }
    }
    for (const Row& key : model) {
      ASSERT_NE(set->bounds().Classify(key[0], key[0]), Overlap::kNone);
      ASSERT_NE(set->FirstColumnValues().Classify(key[0], key[0]), Overlap::kNone);
    }
  }
}

TEST(KeyLookupTest, GivesEachKeyASlotOfItsOwn) {
  RandomVectors random(TestSeed());
  for (int round = 0; round < 100; ++round) {
    SCOPED_TRACE(round);
    const Keys keys(random);
    Slots given(keys.held[0].size());
    const KeyLookup lookup = KeyLookup::Of(keys.held, given.data(), {}).value();
    ASSERT_EQ(Find(lookup, keys.held), given);

    std::map<Row, uint32_t, RowLess> slot_of;
    std::set<uint32_t> used;
    for (size_t row = 0; row < given.size(); ++row) {
      const Row key = RowOf(keys.held, row);
      ASSERT_EQ(given[row] == lookup.missing(), HasNull(key));
      if (HasNull(key)) continue;
      ASSERT_EQ(slot_of.emplace(key, given[row]).first->second, given[row]);
      used.insert(given[row]);
    }
    ASSERT_EQ(used.size(), slot_of.size());

    const Slots found = Find(lookup, keys.sought);
    for (size_t row = 0; row < found.size(); ++row) {
      if (const auto known = slot_of.find(RowOf(keys.sought, row)); known != slot_of.end()) {
        ASSERT_EQ(found[row], known->second);
      } else {
        ASSERT_FALSE(used.contains(found[row]));
        ASSERT_LE(found[row], lookup.missing());
      }
    }
  }
}

TEST(KeyLookupTest, KeepsEverySlotAsKeysAreAdded) {
  constexpr uint32_t kFirst = 100;
  constexpr uint32_t kAll = 160;
  Row names;
  for (uint32_t i = 0; i < kAll; ++i) names.push_back(Value::Varchar(StrCat("key ", i)));
  const std::array all = {Vector::Of(TypeId::kVarchar, names)};
  const auto table_of = [&](size_t first, size_t count) {
    KeyTable table({TypeId::kVarchar});
    table.Insert(std::array{all[0].Slice(first, count)}, Slots(count).data());
    return table;
  };

  std::vector<KeyLookup> lookups = {KeyLookup(table_of(0, kFirst), kAll - kFirst)};
  for (uint32_t i = kFirst; i < kAll; ++i) lookups.push_back(lookups.back().With(table_of(i, 1)));
  for (uint32_t added = 0; added < lookups.size(); ++added) {
    Slots expected(kAll, lookups[added].missing());
    std::iota(expected.begin(), expected.begin() + kFirst + added, 0);
    ASSERT_EQ(Find(lookups[added], all), expected) << added;
  }
}

TEST(KeyLookupTest, DoesNotWrapAWideKeyOntoANarrowOne) {
  const KeyLookup lookup(TypeId::kBigInt, {5, 9});
  const Type wide = Type::Decimal(38, 0);
  const std::array keys = {Value::Of(wide, Int128{7}), Value::Of(wide, (Int128{1} << 64) + 7),
                           Value::Of(wide, (Int128{1} << 32) + 7), Value::Of(wide, Int128{4})};
  EXPECT_EQ(Find(lookup, std::array{Vector::Of(wide, keys)}),
            (Slots{2, lookup.missing(), lookup.missing(), lookup.missing()}));
}

}  // namespace
}  // namespace starbit::keys_test

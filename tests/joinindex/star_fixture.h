#pragma once

#include <map>
#include <random>

#include "tests/test_database.h"
#include "tests/test_seed.h"

namespace starbit {

// sale(shop, serial) -> shop(id, city, size) -> city(id, country), with the join indexes of sale on
// shop.size and on city.country. The parameter is the type of keys and attributes.
class StarTest : public DatabaseTest, public testing::WithParamInterface<TypeId> {
 protected:
  static constexpr size_t kBySize = 0;
  static constexpr size_t kByCountry = 1;

  void AddIndexes() const {
    AddIndex(sale, {.name = "by_size", .path = {{{0}, shop}}, .column = 2});
    AddIndex(sale, {.name = "by_country", .path = {{{0}, shop}, {{1}, city}}, .column = 1});
  }

  static std::map<Number, Numbers> ByKey(const Snapshot& snapshot, TableId table) {
    std::map<Number, Numbers> rows;
    for (const Numbers& row : SortedLiveRows(snapshot, table)) rows[row[0]] = row;
    return rows;
  }

  int64_t Below(int64_t limit) { return static_cast<int64_t>(random() % limit); }
  Number BelowOrNull(int64_t limit) { return Below(8) == 0 ? Number() : Below(limit); }

  // Upserts and deletes a few rows of a dimension, whose keys are below `keys`.
  RowChange RandomChange(TableId table, int64_t keys, int64_t upserts = 4) {
    RowChange change{.table = table, .replaces = true};
    for (int64_t i = upserts / 2 + Below(upserts / 2 + 1); i > 0; --i) {
      change.adds.push_back({Below(keys), BelowOrNull(6)});
      if (table == shop) change.adds.back().push_back(BelowOrNull(6));
    }
    change.removes = [gone = Below(2 * keys)](const Numbers& row) { return row[0] == gone; };
    return change;
  }

  std::mt19937 random{TestSeed()};
  const Type type = GetParam();
  const TableId city = Create(SchemaOf("city", {type, type}, {0}));
  const TableId shop = Create(SchemaOf("shop", {type, type, type}, {0}));
  const TableId sale = Create(SchemaOf("sale", {type, TypeId::kBigInt}));
};

}  // namespace starbit

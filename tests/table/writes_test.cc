// Writers, constraints, merges and the integrity check, against a list of rows.

#include <random>
#include <set>

#include "compute/expr/expr_builder.h"
#include "table/constraints.h"
#include "table/maintenance.h"
#include "tests/test_database.h"
#include "tests/test_seed.h"

namespace starbit::writes_test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Type kInteger = TypeId::kBigInt;
constexpr Type kText = TypeId::kVarchar;

class WritesTest : public DatabaseTest {
 protected:
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random() % limit); }

  std::mt19937 random{TestSeed()};
};

// The rows after `change`, or nullopt if two would share column 0, or a value in column 1.
std::optional<NumberRows> Model(NumberRows rows, const RowChange& change) {
  std::erase_if(rows, change.removes);
  for (const Numbers& added : change.adds) {
    if (change.replaces)
      std::erase_if(rows, [&](const Numbers& row) { return row[0] == added[0]; });
    rows.push_back(added);
  }
  for (const size_t column : {0, 1}) {
    std::set<Number> seen;
    for (const Numbers& row : rows) {
      if (row[column] && !seen.insert(row[column]).second) return std::nullopt;
    }
  }
  std::ranges::sort(rows);
  return rows;
}

TEST_F(WritesTest, AStatementSucceedsJustIfItsResultKeepsTheKeys) {
  for (int shape = 0; shape < 4; ++shape) {
    TableSchema schema = SchemaOf(StrCat("t", shape), {shape < 2 ? kInteger : kText, kText}, {0});
    schema.unique_keys = {{1}};
    schema.sort_key = {static_cast<ColumnId>(shape % 2)};
    const TableId table = Create(schema);
    NumberRows rows;
    int refused = 0;
    for (int step = 0; step < 60; ++step) {
      SCOPED_TRACE(StrCat("shape ", shape, ", step ", step));
      RowChange change{.table = table, .replaces = Below(2) == 0};
      change.removes = [rest = Below(30)](const Numbers& row) { return *row[0] % 20 == rest; };
      for (int64_t i = Below(step % 10 == 0 ? 2 * kPartRows : 6); i > 0; --i) {
        change.adds.push_back({Below(200), Below(2) == 0 ? Number() : Below(2000)});
      }
      const std::optional<NumberRows> expected = Model(rows, change);
      const Status status = TryCommit(change);
      ASSERT_TRUE(expected ? status.ok() : IsConstraintViolation(status)) << status;
      refused += expected ? 0 : 1;
      rows = expected.value_or(rows);
      if (Below(20) == 0) {
        ASSERT_EQ(OptimizeTable(*versions, table, work), OkStatus());
      }
      ASSERT_EQ(SortedLiveRows(Pin(), table), rows);
    }
    EXPECT_GT(refused, 0);
  }
  EXPECT_THAT(Problems(), IsEmpty());
}

TEST_F(WritesTest, ADuplicateOfACompositeKeyIsNamed) {
  const TableId table = Create(SchemaOf("t", {kInteger, kInteger}, {0, 1}));
  Commit({table, {{1, 2}, {2, 1}, {1, 1}}});
  Commit({table, {{2, 2}}});
  EXPECT_THAT(std::string(TryCommit(RowChange{table, {{3, 1}, {2, 1}}}).message()),
              HasSubstr("duplicate primary key (a, b) = (2, 1)"));
}

TEST(ConstraintsTest, RefusesNullAndCountsCharactersNotBytes) {
  TableSchema schema = SchemaOf("t", {kText}, {0});
  schema.columns[0].max_characters = 3;
  const auto check = [&](const Value& value) {
    return CheckRows(schema, {{Vector::Of(kText, std::array{Value::Varchar(""), value})}, 2});
  };
  EXPECT_EQ(check(Value::Varchar("æøå")), OkStatus());
  EXPECT_TRUE(IsConstraintViolation(check(Value::Varchar("abcd"))));
  EXPECT_TRUE(IsConstraintViolation(check(Value::Null(kText))));
}

TEST_F(WritesTest, AWriterReportsARowThatIsDeletedTwice) {
  const TableId table = Create(SchemaOf("t", {kInteger}));
  Commit({table, {{5}, {6}, {7}}});
  const auto remove = [&](Edit& edit) {
    TableWriter writer(edit, table);
    EXPECT_TRUE(writer.Delete(VectorOfNumbers(kInteger, {2, 0})));
    EXPECT_FALSE(writer.Delete(VectorOfNumbers(kInteger, {2})));
    return writer.Finish();
  };
  ASSERT_EQ(TryCommit(remove), OkStatus());
  EXPECT_EQ(SortedLiveRows(Pin(), table), NumberRows{{6}});
}

TEST_F(WritesTest, OptimizeLeavesFewSortedPartsWithinTheirPartitions) {
  TableSchema schema = SchemaOf("t", {kInteger, kText, kInteger});
  schema.partition_by = MakeColumn(0, kInteger);
  schema.sort_key = {1, 2};
  const TableId id = Create(schema);
  AddIndex(id, {.name = "by_c", .column = 2});
  for (int batch = 0; batch < 8; ++batch) {
    RowChange change{.table = id, .removes = [&](const Numbers&) { return Below(10) == 0; }};
    for (int i = 0; i < 6; ++i) change.adds.push_back({i % 3, Below(5), Below(100)});
    Commit(change);
  }
  const Snapshot before = Pin();
  const NumberRows rows = SortedLiveRows(before, id);

  ASSERT_EQ(OptimizeTable(*versions, id, work), OkStatus());
  const Snapshot after = Pin();
  const Table& table = after.manifest().table(id);
  EXPECT_EQ(table.parts.size(), 3);
  EXPECT_EQ(table.stored_rows(), rows.size());
  EXPECT_EQ(table.modified, before.manifest().table(id).modified);
  for (const Part& part : table.parts) {
    const NumberRows stored = StoredRows(after, table, part);
    EXPECT_TRUE(std::ranges::is_sorted(stored));
    for (const Numbers& row : stored) EXPECT_EQ(row[0], NumberOfValue(part.partition));
  }
  EXPECT_EQ(SortedLiveRows(after, id), rows);
  EXPECT_EQ(SortedLiveRows(before.WithFreshCaches(), id), rows);
  EXPECT_THAT(Problems(), IsEmpty());

  const auto drop = [&](Edit& edit) {
    TableWriter writer(edit, id);
    EXPECT_EQ(writer.DeletePartition(Value::BigInt(1)),
              std::ranges::count(rows, 1, [](const Numbers& row) { return row[0]; }));
    return writer.Finish();
  };
  ASSERT_EQ(TryCommit(drop), OkStatus());
  EXPECT_EQ(Pin().manifest().table(id).parts.size(), 2);
}

TEST_F(WritesTest, CheckFindsADuplicateKey) {
  const TableId table = Create(SchemaOf("t", {kInteger}));
  Commit({table, {{1}, {2}}});
  Commit({table, {{2}}});
  const auto declare_unchecked = [&](Edit& edit) {
    edit.Modify(table).schema.unique_keys = {{0}};
    return OkStatus();
  };
  ASSERT_EQ(TryCommit(declare_unchecked), OkStatus());
  EXPECT_THAT(Problems(), Contains(HasSubstr("duplicate")));
}

TEST_F(WritesTest, CheckFindsAJoinIndexThatMissedAChange) {
  const TableId shop = Create(SchemaOf("shop", {kInteger, kText}, {0}));
  const TableId sale = Create(SchemaOf("sale", {kInteger}));
  Commit({shop, {{1, 10}, {2, 20}}});
  Commit({sale, {{1}, {2}}});
  AddIndex(sale, {.name = "by_city", .path = {{{0}, shop}}, .column = 1});
  Commit({.table = shop, .adds = {{2, 30}}, .replaces = true});
  EXPECT_THAT(Problems(), IsEmpty());

  const auto lose_log = [&](Edit& edit) {
    edit.Rearrange(sale).indexes[0].log.clear();
    return OkStatus();
  };
  ASSERT_EQ(TryCommit(lose_log), OkStatus());
  EXPECT_THAT(Problems(), Contains(HasSubstr("by_city")));
}

TEST_F(WritesTest, CheckReadsTheDiskAndNotTheCache) {
  const TableId table = Create(SchemaOf("t", {kText}));
  RowChange change{table};
  for (uint32_t row = 0; row < kPartRows; ++row) change.adds.push_back({Below(1'000'000'000)});
  Commit(change);
  const FileRef file = Pin().manifest().table(table).parts[0].file;
  ASSERT_FALSE(file.is_inline());
  EXPECT_EQ(SortedLiveRows(Pin(), table).size(), kPartRows);

  std::string bytes = directory.Read(file.name.ToString());
  bytes[bytes.size() / 4] ^= 1;
  directory.Write(file.name.ToString(), bytes);
  EXPECT_THAT(Problems(), Contains(HasSubstr(file.name.ToString())));
}

}  // namespace
}  // namespace starbit::writes_test

#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "tests/api/api_helpers.h"

namespace starbit {
namespace {

using TablesTest = StarFixture;

TEST_F(TablesTest, EveryTypeSurvivesBatchesAndArrow) {
  using std::array;
  const array<uint8_t, 2> nulls = {0, 1};
  const std::chrono::sys_days day = std::chrono::year(1969) / 7 / 20;
  const absl::StatusOr<Batch> batch = Batch::Make({
      {"a", array{true, true}, nulls},
      {"b", array<int8_t, 2>{-128}, nulls},
      {"c", array<int16_t, 2>{-300}, nulls},
      {"d", array<int32_t, 2>{INT32_MIN}, nulls},
      {"e", array<int64_t, 2>{INT64_MAX}, nulls},
      {"f", array<uint8_t, 2>{255}, nulls},
      {"g", array<uint16_t, 2>{65535}, nulls},
      {"h", array<uint32_t, 2>{UINT32_MAX}, nulls},
      {"i", array<uint64_t, 2>{UINT64_MAX}, nulls},
      {"j", array{0.5F, 1.0F}, nulls},
      {"k", array{0.1, 1.0}, nulls},
      ColumnData::Decimal("l", Type::Decimal(4, 2), array<int64_t, 2>{-1995, INT64_MAX}, nulls),
      ColumnData::Decimal("m", Type::Decimal(30, 1), array<Int128, 2>{Int128{1} << 70}, nulls),
      {"n", array{day, day}, nulls},
      {"o", array<Scalar::Timestamp, 2>{day + std::chrono::hours(20)}, nulls},
      {"p", array<std::string_view, 2>{"é", "\xFF"}, nulls},
  });
  ASSERT_EQ(batch.status(), absl::OkStatus());
  ASSERT_EQ(db.Append("t", *batch, {.create_if_missing = true}).value(), 2);
  ArrowArrayStream stream;
  ASSERT_TRUE(db.Scan({.table = "t"})->ToArrowStream(&stream).ok());
  ASSERT_EQ(db.Overwrite("t", &stream).value(), 2);
  EXPECT_EQ(stream.release, nullptr);
  EXPECT_EQ(RowsText(db.Scan({.table = "t"})),
            "true,-128,-300,-2147483648,9223372036854775807,255,65535,4294967295,"
            "18446744073709551615,0.5,0.1,-19.95,118059162071741130342.4,1969-07-20,"
            "1969-07-20 20:00:00,é;"
            "NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL;");
}

TEST(BatchTest, RefusesBadColumns) {
  const auto error = [](const std::vector<ColumnData>& columns) {
    return std::string(Batch::Make(columns).status().message());
  };
  const std::vector<int64_t> two = {1, 1000};
  EXPECT_EQ(error({}), "a batch needs a column");
  EXPECT_EQ(error({{"a", two}, {"b", std::array{1}}}), "column b has 1 rows, but column a has 2");
  EXPECT_EQ(error({{"a", two, std::array<uint8_t, 1>{}}}),
            "column a: it has 2 values, but 1 NULL marks");
  EXPECT_EQ(error({{"a", std::array<std::string, 1>{"\xC3"}}}),
            "column a: row 0 is not valid UTF-8");
  EXPECT_EQ(error({ColumnData::Decimal("a", Type::Decimal(3, 1), two)}),
            "column a: a value is out of range for DECIMAL(3,1)");
}

TEST_F(TablesTest, NamesAndValuesAreNeverSql) {
  const std::string name = "a\"; DROP TABLE sale; --?";
  ASSERT_EQ(db.CreateTable({.name = name,
                            .columns = {{"select", TypeId::kInteger, true},
                                        {name, TypeId::kVarchar, false, "');"}},
                            .order_by = {name},
                            .partition_by = "select"}),
            absl::OkStatus());
  ASSERT_EQ(db.CreateIndex({.name = name, .table = name, .column = name}), absl::OkStatus());
  ASSERT_TRUE(db.Append(name, *Batch::Make({{"select", std::array{4}}})).ok());
  EXPECT_EQ(RowsText(db.Scan({.table = name, .filters = {{name, Filter::kEqual, {"');"}}}})),
            "4,');;");
  EXPECT_EQ(db.Truncate(name), absl::OkStatus());
  EXPECT_EQ(RowsText(db.Query("SELECT COUNT(*) FROM sale")), "4;");
}

TEST_F(TablesTest, ClusteringTakesColumnsAndJoinIndexes) {
  const auto keys_of = [&](const char* table) {
    return RowsText(db.Query("SELECT cluster_by FROM system.tables WHERE name = ?", {table}));
  };
  ASSERT_EQ(db.CreateTable({.name = "t",
                            .columns = {{"n", TypeId::kInteger}, {"a, b", TypeId::kInteger}},
                            .order_by = {"n"},
                            .cluster_by = {"a, b"}}),
            absl::OkStatus());
  EXPECT_EQ(keys_of("t"), "\"a, b\";");
  ASSERT_EQ(db.Execute("INSERT INTO t VALUES (1, 9), (3, 5), (2, 5)"), absl::OkStatus());
  EXPECT_EQ(RowsText(db.Scan({.table = "t", .columns = {"n"}})), "2;3;1;");

  ASSERT_EQ(
      db.CreateIndex(
          {.name = "by city", .table = "sale", .path = {{"shop", {"shop_id"}}}, .column = "city"}),
      absl::OkStatus());
  ASSERT_EQ(db.ClusterBy("sale", {"from_id", "by city"}), absl::OkStatus());
  EXPECT_EQ(keys_of("sale"), "from_id, \"by city\";");
  ASSERT_EQ(db.Execute("OPTIMIZE TABLE sale"), absl::OkStatus());
  EXPECT_EQ(RowsText(db.Scan({.table = "sale", .columns = {"qty"}})), "3;5;9;7;");

  EXPECT_THAT(db.ClusterBy("sale", {"qty + 1"}).ToString(),
              testing::HasSubstr("has no column or join index \"qty + 1\""));
  EXPECT_FALSE(db.ClusterBy("absent", {}).ok());
  ASSERT_EQ(db.ClusterBy("sale", {}), absl::OkStatus());
  EXPECT_EQ(keys_of("sale"), "NULL;");
}

TEST_F(TablesTest, TheDefinitionOfAClusteredTableRunsAgain) {
  ASSERT_EQ(db.Execute(R"(
      CREATE TABLE "a day" (y INTEGER, "d d" INTEGER, kind VARCHAR, PRIMARY KEY (y, "d d"));
      CREATE TABLE t1 (id INTEGER PRIMARY KEY, shop_id INTEGER, y INTEGER, d INTEGER, up INTEGER)
      PARTITION BY y % 2;
      CREATE JOIN INDEX by_name ON t1 (c.name)
      FROM t1 JOIN shop s ON shop_id = s.id JOIN country c ON country = code;
      CREATE JOIN INDEX "by kind" ON t1 (a.kind)
      FROM t1 JOIN "a day" a ON d = "d d" AND t1.y = a.y;
      CREATE JOIN INDEX by_up ON t1 (u.y) FROM t1 JOIN t1 u ON t1.up = u.id)"),
            absl::OkStatus());
  for (const std::string keys :
       {"by_name, (y + d) % 3, \"by kind\", by_up", "(y + d) * 2", "d, -y, d IN (1, 2)"}) {
    ASSERT_EQ(db.Execute("ALTER TABLE t1 CLUSTER BY (" + keys + ")"), absl::OkStatus());
    const std::string script = RowsText(db.Query("SHOW CREATE TABLE t1"));
    ASSERT_EQ(db.Execute("DROP TABLE t1; " + script), absl::OkStatus()) << script;
    EXPECT_EQ(RowsText(db.Query("SHOW CREATE TABLE t1")), script);
    EXPECT_THAT(script, testing::EndsWith("CLUSTER BY (" + keys + ");"));
  }
}

TEST_F(TablesTest, EachFilterKeepsItsRows) {
  const auto kept = [&](Filter filter) {
    return RowsText(db.Scan({.table = "sale", .columns = {"qty"}, .filters = {std::move(filter)}}));
  };
  EXPECT_EQ(kept({"qty", Filter::kEqual, {5}}), "5;");
  EXPECT_EQ(kept({"shop_id", Filter::kNotEqual, {1}}), "3;");
  EXPECT_EQ(kept({"qty", Filter::kLess, {5}}), "3;");
  EXPECT_EQ(kept({"qty", Filter::kLessEqual, {5}}), "3;5;");
  EXPECT_EQ(kept({"qty", Filter::kGreater, {7}}), "9;");
  EXPECT_EQ(kept({"qty", Filter::kGreaterEqual, {6.5}}), "7;9;");
  EXPECT_EQ(kept({"qty", Filter::kBetween, {5, 7}}), "5;7;");
  EXPECT_EQ(kept({"qty", Filter::kIn, {9, 3, 4}}), "3;9;");
  EXPECT_EQ(kept({"qty", Filter::kIn}), "");
  EXPECT_EQ(kept({"shop_id", Filter::kIsNull}), "9;");
  EXPECT_EQ(kept({"shop_id", Filter::kIsNotNull}), "3;5;7;");
  EXPECT_EQ(kept({"qty", Filter::kBetween, {5}}),
            "INVALID_ARGUMENT: the filter qty BETWEEN ? AND ? needs 2 values, not 1");
  EXPECT_THAT(kept({"price", Filter::kIsNull}),
              testing::MatchesRegex("INVALID_ARGUMENT: [^:\n]*price[^\n]*"));
}

TEST_F(TablesTest, AScanUsesTheJoinIndexOfASnowflake) {
  ASSERT_EQ(db.CreateIndex({.name = "by_country",
                            .table = "sale",
                            .path = {{"shop", {"shop_id"}}, {"country", {"country"}}},
                            .column = "name"}),
            absl::OkStatus());
  ASSERT_TRUE(db.Execute("SET join_strategy = 'join_index'").ok());
  const DimensionScan norway = {.table = "country",
                                .foreign_key = {"country"},
                                .columns = {"code"},
                                .filters = {{"name", Filter::kLike, {"Nor%"}}}};
  EXPECT_EQ(
      RowsText(db.Scan(
          {.table = "sale",
           .columns = {"qty"},
           .dimensions = {{.table = "shop", .foreign_key = {"shop_id"}, .dimensions = {norway}},
                          {.table = "shop", .foreign_key = {"from_id"}, .columns = {"city"}}}})),
      "5,NO,Oslo;7,NO,Lima;");
  EXPECT_EQ(db.progress().join_index_uses, 1);
  EXPECT_THAT(RowsText(db.Scan({.table = "shop", .dimensions = {{"sale", {"id"}}}})),
              testing::HasSubstr("sale has no primary key"));
}

TEST_F(TablesTest, SeveralBatchesAreOneStatement) {
  const Batch good = *Batch::Make({{"qty", std::array{1}}});
  const Batch bad = *Batch::Make({{"qty", std::array{1.5}}});
  EXPECT_EQ(db.Overwrite("sale", std::array{good, bad}).status().message(),
            "column qty: 1.5 does not fit INTEGER exactly");
  EXPECT_FALSE(db.Append("fresh", std::array{good, bad}, {.create_if_missing = true}).ok());
  EXPECT_FALSE(db.Scan({.table = "fresh"}).ok());
  EXPECT_EQ(RowsText(db.Query("SELECT SUM(qty) FROM sale")), "24;");
  EXPECT_EQ(db.Overwrite("sale", std::array{good, good}).value(), 2);
  EXPECT_EQ(RowsText(db.Query("SELECT SUM(qty) FROM sale")), "2;");
}

}  // namespace
}  // namespace starbit

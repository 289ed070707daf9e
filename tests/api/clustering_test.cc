// Queries on a clustered fact of several morsels, whose join indexes take all three forms. Each
// switch is compared with its off state, and all with hash joins.

#include <map>
#include <random>
#include <set>

#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "index/index_reader.h"
#include "starbit/database.h"
#include "storage/version_set.h"
#include "tests/sorted_lines.h"
#include "tests/temp_directory.h"
#include "tests/test_seed.h"

namespace starbit::clustering_test {
namespace {

using testing::HasSubstr;

// Shops have text keys and lie in towns, and items have composite keys. Each key may be NULL or
// lack its row, and so may most attributes.
constexpr const char* kStar = R"(
    CREATE TABLE town (t_id INTEGER PRIMARY KEY, region VARCHAR, name VARCHAR);
    CREATE TABLE shop (s_id VARCHAR PRIMARY KEY, town_id INTEGER, size INTEGER);
    CREATE TABLE item (a INTEGER, b INTEGER, family INTEGER, brand DECIMAL(6,1), PRIMARY KEY (a, b));
    CREATE TABLE sale (n INTEGER, shop_id VARCHAR, item_a INTEGER, item_b INTEGER, qty INTEGER,
                       tip INTEGER);
    INSERT INTO town
    SELECT number, 'r' || number % 5, 't' || nullif(number, 7) FROM numbers(60);
    INSERT INTO shop SELECT 's' || number, nullif(number % 62, 13), nullif(number % 11, 4)
    FROM numbers(600);
    INSERT INTO item
    SELECT number // 10, number % 10, nullif(number % 4, 3), nullif(number % 28, 9) * 0.5
    FROM numbers(200);
    CREATE JOIN INDEX by_region ON sale (town.region)
    FROM sale JOIN shop ON shop_id = s_id JOIN town ON town_id = t_id;
    CREATE JOIN INDEX by_town ON sale (town.name)
    FROM sale JOIN shop ON shop_id = s_id JOIN town ON town_id = t_id;
    CREATE JOIN INDEX by_size ON sale (shop.size) FROM sale JOIN shop ON shop_id = s_id;
    CREATE JOIN INDEX by_family ON sale (item.family) FROM sale JOIN item ON item_a = a AND item_b = b;
    CREATE JOIN INDEX by_brand ON sale (item.brand) FROM sale JOIN item ON item_a = a AND item_b = b;
    CREATE INDEX by_qty ON sale (qty);
    ALTER TABLE sale CLUSTER BY (by_region, by_family))";

struct Attribute {
  const char* name;
  const char* prefix;
  const char* suffix;
  uint32_t values;
};

constexpr auto kAttributes = std::to_array<Attribute>({{"region", "'r", "'", 6},
                                                       {"name", "'t", "'", 62},
                                                       {"size", "", "", 11},
                                                       {"family", "", "", 4},
                                                       {"brand", "", ".5", 14},
                                                       {"qty", "", "", 50}});

class ClusteringTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(db.Execute(kStar), OkStatus());
    AddSales(140'000);
  }

  void AddSales(uint32_t rows) {
    const auto noise = [&] {
      return StrCat("((number * number * ", random() % 9999 + 1, " + number * ", random() % 99999,
                    ") % 1000003)");
    };
    ASSERT_EQ(
        db.Execute(StrCat("INSERT INTO sale SELECT number, 's' || nullif(", noise(), " % 610, 5), ",
                          noise(), " % 21, nullif(", noise(), " % 10, number % 500), ", noise(),
                          " % 50, nullif(number % 7, 3) FROM numbers(", rows, ")")),
        OkStatus());
  }

  const Attribute& PickAttribute() { return kAttributes[random() % kAttributes.size()]; }

  std::string Condition(int depth = 1) {
    if (depth > 0 && random() % 4 == 0) {
      const std::string left = Condition(0);
      return StrCat("(", left, random() % 3 == 0 ? " AND NOT " : " OR ", Condition(0), ")");
    }
    const Attribute& attribute = PickAttribute();
    std::array<std::string, 2> values;
    for (std::string& value : values)
      value = StrCat(attribute.prefix, random() % attribute.values, attribute.suffix);
    const std::array tests = {" = " + values[0],
                              " = " + values[0],
                              StrCat(" IN (", values[0], ", ", values[1], ")"),
                              " <> " + values[0],
                              " >= " + values[0],
                              std::string(random() % 2 == 0 ? " IS NULL" : " IS NOT NULL")};
    return attribute.name + tests[random() % tests.size()];
  }

  std::string NextQuery() {
    std::set<std::string> keys;
    for (uint32_t i = (random() % 4 + 1) / 2; i > 0; --i) keys.insert(PickAttribute().name);
    constexpr std::array kCalls = {"count(*)", "sum(qty)", "sum(qty * n), min(n), count(*)",
                                   "sum(tip), max(name), count(family)",
                                   "sum(family * qty), min(family)"};
    std::string items = kCalls[random() % kCalls.size()];
    for (const std::string& key : keys) items += ", " + key;
    std::string rest;
    for (uint32_t i = random() % 3; i > 0; --i)
      rest += (rest.empty() ? " WHERE " : " AND ") + Condition();
    if (!keys.empty()) rest += " GROUP BY " + absl::StrJoin(keys, ", ");

    const auto uses = [&](const char* name) {
      return (items + rest).find(name) != std::string::npos;
    };
    const auto join = [&](const char* on) {
      return StrCat(random() % 2 == 0 ? " LEFT" : "", " JOIN ", on);
    };
    std::string from = " FROM sale";
    if (uses("size") || uses("region") || uses("name")) from += join("shop ON shop_id = s_id");
    if (uses("region") || uses("name")) from += join("town ON town_id = t_id");
    if (uses("family") || uses("brand")) from += join("item ON item_a = a AND item_b = b");
    return StrCat("SELECT ", items, from, rest);
  }

  void ExpectSettingsToAgree(int queries) {
    for (int i = 0; i < queries; ++i) {
      const std::string sql = NextQuery();
      const Lines expected = SortedLines(db, sql + " SETTINGS join_strategy = 'hash'").value();
      for (const char* setting :
           {"threads = 3", "join_strategy = 'join_index'", "disabled_rules = 'index_columns'",
            "disabled_rules = 'skip_by_outlines'",
            "join_strategy = 'join_index', disabled_rules = 'skip_by_outlines, sum_runs'",
            "memory_limit = '8MB', threads = 1"}) {
        ASSERT_EQ(LinesOrError(db, StrCat(sql, " SETTINGS ", setting)), expected)
            << sql << " SETTINGS " << setting;
      }
    }
  }

  // In the first part.
  std::map<std::string, IndexForm> Forms() const {
    const auto versions =
        VersionSet::Open(std::make_shared<Directory>(directory.path(), DatabaseOptions())).value();
    const Snapshot snapshot = versions->Pin().value();
    const Table& sale = *snapshot.manifest().FindTable("sale");
    std::map<std::string, IndexForm> forms;
    for (const Index& index : sale.indexes) {
      const auto reader = IndexReader::Open(snapshot, sale.parts[0], index.schema.id).value();
      forms[index.schema.name] = reader->has_outlines()       ? IndexForm::kOutlinesAndCodes
                                 : reader->codes() != nullptr ? IndexForm::kBitmapsAndCodes
                                                              : IndexForm::kBitmaps;
    }
    return forms;
  }

  QueryStats StatsOf(const std::string& sql) {
    EXPECT_EQ(db.Execute(sql), OkStatus());
    return db.progress();
  }

  std::mt19937 random{TestSeed()};
  TempDirectory directory;
  Database database = Database::Open(directory.path(), {.automatic_merges = false}).value();
  Connection db = database.Connect();
};

TEST_F(ClusteringTest, NoSwitchChangesAnAnswer) {
  using enum IndexForm;
  using testing::Pair;
  EXPECT_THAT(Forms(),
              testing::IsSupersetOf({Pair("by_qty", kBitmaps), Pair("by_region", kBitmapsAndCodes),
                                     Pair("by_size", kBitmapsAndCodes),
                                     Pair("by_town", kOutlinesAndCodes)}));
  ExpectSettingsToAgree(20);

  // Rows go stale in every index. Some move to values that no part has, and to morsels of others.
  ASSERT_EQ(db.Execute(R"(
      UPDATE shop SET town_id = town_id + 1, size = 4 WHERE s_id IN ('s0', 's2', 's59', 's61');
      UPDATE town SET region = 'r5', name = 't61' WHERE t_id = 3;
      UPDATE town SET region = NULL WHERE t_id = 4;
      INSERT INTO shop VALUES ('s605', 1, 2);
      DELETE FROM shop WHERE s_id = 's9';
      UPDATE item SET family = 3, brand = NULL WHERE a = 0 AND b < 2;
      INSERT INTO item VALUES (20, 1, 0, 4.5))"),
            OkStatus());
  ExpectSettingsToAgree(25);

  ASSERT_EQ(db.Execute("DELETE FROM sale WHERE n % 13 = 0 OR shop_id = 's1'"), OkStatus());
  for (const uint32_t rows : {5000, 3}) AddSales(rows);
  ASSERT_EQ(db.Execute("BEGIN; UPDATE town SET region = 'r0', name = 't7' WHERE t_id % 9 = 1"),
            OkStatus());
  ExpectSettingsToAgree(15);
  ASSERT_EQ(db.Execute("ROLLBACK; UPDATE town SET name = 't60' WHERE t_id = 2"), OkStatus());
  ExpectSettingsToAgree(15);
  EXPECT_EQ(database.Check().value(), Lines());

  ASSERT_EQ(db.Execute("SET memory_limit = '8MB'; OPTIMIZE TABLE sale; SET memory_limit = '1GB'"),
            OkStatus());
  ExpectSettingsToAgree(10);
  EXPECT_EQ(database.Check().value(), Lines());
}

TEST_F(ClusteringTest, EachSwitchSavesWork) {
  const std::string from = " FROM sale JOIN shop ON shop_id = s_id JOIN town ON town_id = t_id ";
  const auto plan_of = [&](const std::string& sql) {
    return absl::StrJoin(LinesOrError(db, "EXPLAIN ANALYZE " + sql), "\n");
  };
  const std::string grouped = "SELECT region, sum(qty)" + from + "GROUP BY region";
  EXPECT_THAT(plan_of(grouped), HasSubstr("from index by_region"));
  EXPECT_THAT(plan_of(grouped + " SETTINGS disabled_rules = 'index_columns'"),
              testing::Not(HasSubstr("from index by_region")));

  for (const char* filter : {"WHERE name = 't0'", "WHERE region = 'r0'"}) {
    const std::string sql = "SELECT sum(qty)" + from + filter;
    EXPECT_LT(StatsOf(sql).morsels_total,
              StatsOf(sql + " SETTINGS disabled_rules = 'skip_by_outlines'").morsels_total)
        << filter;
  }
}

}  // namespace
}  // namespace starbit::clustering_test

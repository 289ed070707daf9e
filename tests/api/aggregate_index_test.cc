// Aggregate indexes: which queries they answer, and that they stay exact.

#include <chrono>
#include <string>
#include <thread>

#include <gmock/gmock.h>

#include "base/strings.h"
#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/temp_directory.h"

namespace starbit {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr uint64_t kParts = 3;
constexpr const char* kOff = " SETTINGS disabled_rules = 'aggregate_indexes'";
constexpr const char* kStar =
    " FROM sale JOIN shop ON shop_id = shop.id LEFT JOIN buyer ON buyer_id = buyer.id ";

class AggregateIndexTest : public testing::Test {
 protected:
  void SetUp() override {
    Reopen({.automatic_merges = false});
    Run(R"(
        CREATE TABLE town (id INT PRIMARY KEY, land VARCHAR);
        CREATE TABLE shop (id INT PRIMARY KEY, region VARCHAR, town_id INT, size INT);
        CREATE TABLE buyer (id VARCHAR PRIMARY KEY, segment VARCHAR, age INT);
        CREATE TABLE sale (day DATE, at TIMESTAMP, n INT NOT NULL, shop_id INT, buyer_id VARCHAR,
          channel VARCHAR, qty INT, price DECIMAL(8, 2), cost DOUBLE) ORDER BY (day);
        INSERT INTO town SELECT i, 'l' || CAST(i % 2 AS VARCHAR) FROM numbers(3) t(i);
        INSERT INTO shop SELECT i, nullif('r' || CAST(i % 4 AS VARCHAR), 'r3'), i % 4, i FROM numbers(11) t(i);
        INSERT INTO buyer SELECT 'b' || CAST(i AS VARCHAR), nullif('s' || CAST(i % 3 AS VARCHAR), 's2'), i
          FROM numbers(900) t(i);
        CREATE JOIN INDEX by_region ON sale (shop.region) FROM sale JOIN shop ON shop_id = shop.id;
        CREATE JOIN INDEX by_land ON sale (town.land)
          FROM sale JOIN shop ON shop_id = shop.id JOIN town ON town_id = town.id;
        CREATE JOIN INDEX by_segment ON sale (buyer.segment) FROM sale JOIN buyer ON buyer_id = buyer.id;
        CREATE AGGREGATE INDEX overview ON sale AS
          SELECT date_trunc('month', day), region, land, segment, channel, sum(qty * price), avg(qty),
            max(price), min(buyer_id), sum(cost), sum(CAST(n AS DECIMAL(30, 2)))
          FROM sale JOIN shop ON shop_id = shop.id JOIN town ON town_id = town.id
            LEFT JOIN buyer ON buyer_id = buyer.id GROUP BY ALL;
        INSERT INTO sale SELECT DATE '2023-10-01' + CAST(i // 700 AS INT),
          TIMESTAMP '2023-10-01' + INTERVAL (i * 2) MINUTE, i, nullif(i * 7 % 13, 12),
          'b' || CAST(i * 31 % 1000 AS VARCHAR), CASE i % 5 WHEN 0 THEN 'web' WHEN 1 THEN NULL ELSE 'shop' END,
          nullif(i % 9, 8), i * 37 % 10007 / 100, i % 64 / 4 FROM numbers(200000) t(i))");
  }

  void Reopen(DatabaseOptions options) {
    db.reset();
    database.reset();
    options.max_part_rows = 70'000;
    database = Database::Open(directory.path(), options).value();
    db = database->Connect();
  }

  void Run(const std::string& sql) { ASSERT_EQ(db->Execute(sql), OkStatus()) << sql; }

  // The parts for which cells answer. It compares the answer with that of the rows.
  uint64_t PartsAnswered(const std::string& sql) {
    const Lines found = LinesOrError(*db, sql);
    const uint64_t parts = db->progress().aggregate_index_uses;
    EXPECT_EQ(found, LinesOrError(*db, sql + kOff)) << sql;
    EXPECT_EQ(db->progress().aggregate_index_uses, 0);
    return parts;
  }

  Lines PlanOf(const std::string& sql) { return LinesOrError(*db, "EXPLAIN " + sql); }

  void ExpectSumsAnswered(uint64_t parts = kParts) {
    for (const std::string& sql : {
             StrCat("SELECT count(*), sum(price * qty), avg(qty), count(qty), count(n) FROM sale"),
             StrCat("SELECT region, segment, year(day), sum(qty)", kStar, "GROUP BY ALL"),
             StrCat("SELECT region, channel, count(*)", kStar, "GROUP BY ROLLUP (region, channel)"),
             StrCat("SELECT upper(segment), sum(CAST(n AS DECIMAL(30, 2)))", kStar,
                    "WHERE segment IS NULL OR region = 'r1' GROUP BY 1"),
             StrCat("SELECT strftime(day, '%b %Y'), count(*) FROM sale JOIN buyer ON buyer_id = id "
                    "WHERE day BETWEEN DATE '2023-11-01' AND DATE '2024-06-30' GROUP BY 1"),
             StrCat("SELECT land, count(*) FROM sale JOIN shop ON shop_id = shop.id "
                    "LEFT JOIN town ON town_id = town.id GROUP BY 1"),
             StrCat("SELECT count(*) FROM sale LEFT JOIN shop ON shop_id = shop.id "
                    "JOIN town ON town_id = town.id"),
             StrCat("SELECT sum(CASE WHEN quarter(day) = 1 THEN qty * price ELSE 0 END), "
                    "count(segment), "
                    "avg(qty) FILTER (WHERE channel = 'web'), sum(month(day)), max(region)",
                    kStar),
             StrCat("SELECT channel, count(DISTINCT region), sum(qty)", kStar, "GROUP BY 1"),
             StrCat("WITH t AS (SELECT channel AS c, qty * price AS amount FROM sale) "
                    "SELECT c, sum(amount), avg(amount) FROM t WHERE c <> 'x' GROUP BY 1"),
             StrCat("SELECT count(*), sum(qty) FROM sale WHERE channel = 'none'"),
         }) {
      EXPECT_EQ(PartsAnswered(sql), parts) << sql << testing::PrintToString(PlanOf(sql));
    }
  }

  TempDirectory directory;
  std::optional<Database> database;
  std::optional<Connection> db;
};

TEST_F(AggregateIndexTest, AnswersWhatFollowsFromItsKeys) {
  ExpectSumsAnswered();
  const std::string sql = "SELECT max(price), min(buyer_id), sum(cost) FROM sale";
  EXPECT_EQ(PartsAnswered(sql), kParts);
  EXPECT_THAT(PlanOf(sql), Contains(HasSubstr("of aggregate index overview, for 3 of 3 parts")));
}

TEST_F(AggregateIndexTest, SaysWhatKeptItFromBeingUsed) {
  const std::pair<std::string, const char*> cases[] = {
      {"SELECT day, sum(qty) FROM sale GROUP BY 1", "day does not follow from its keys"},
      {"SELECT sum(qty) FROM sale WHERE day >= DATE '2024-01-02'", "does not follow"},
      {"SELECT sum(qty) FROM sale WHERE day <= DATE '2024-01-01'", "does not follow"},
      {"SELECT week(day), sum(qty) FROM sale GROUP BY 1", "does not follow"},
      {"SELECT sum(price) FROM sale", "no measure for sum(price)"},
      {"SELECT sum(qty) FILTER (WHERE n > 5) FROM sale", "no measure"},
      {StrCat("SELECT sum(qty)", kStar, "WHERE size > 3"), "size > 3 does not follow"},
      {"SELECT region, sum(qty) FROM sale LEFT JOIN shop ON shop_id = id AND region = 'r1' GROUP "
       "BY 1",
       "region does not follow"},
      {"SELECT sum(qty) FROM sale JOIN town ON shop_id = id", "have a match in town"},
      {"SELECT qty FROM sale WHERE n = 5", "any aggregate"},
  };
  for (const auto& [sql, reason] : cases) {
    EXPECT_EQ(PartsAnswered(sql), 0) << sql;
    EXPECT_THAT(PlanOf(sql), Contains(AllOf(HasSubstr("Not using overview"), HasSubstr(reason))));
  }
}

TEST_F(AggregateIndexTest, ReachesAnyAttributeThroughAKey) {
  Run("CREATE AGGREGATE INDEX by_shop ON sale AS "
      "SELECT shop_id, year(at), month(at), sum(qty) FROM sale GROUP BY ALL;"
      "UPDATE shop SET size = 50 WHERE id = 1; DELETE FROM shop WHERE id = 2");
  for (const char* sql :
       {"SELECT size, sum(qty) FROM sale JOIN shop ON shop_id = id WHERE size > 1 GROUP BY 1",
        "SELECT size, count(*) FROM sale LEFT JOIN shop ON shop_id = id AND size < 7 GROUP BY 1",
        "SELECT date_trunc('quarter', at), sum(qty) FROM sale WHERE at < TIMESTAMP '2024-07-01' "
        "GROUP BY 1"}) {
    EXPECT_EQ(PartsAnswered(sql), kParts) << sql;
  }
  EXPECT_EQ(PartsAnswered("SELECT sum(qty) FROM sale WHERE at <= TIMESTAMP '2024-06-30'"), 0);
}

TEST_F(AggregateIndexTest, CorrectsCountsAndExactSums) {
  Run(R"(UPDATE buyer SET segment = 'new' WHERE age % 50 = 1;
         DELETE FROM buyer WHERE age < 20;
         INSERT INTO buyer VALUES ('b950', 's0', 1);
         UPDATE town SET land = NULL WHERE id = 0;
         DELETE FROM sale WHERE n % 101 = 0 OR (channel = 'web' AND month(day) = 1))");
  ExpectSumsAnswered();
  Run("BEGIN; UPDATE shop SET region = 'r9'; DELETE FROM sale WHERE n % 3 > 0");
  ExpectSumsAnswered();
  Run("ROLLBACK; DELETE FROM sale WHERE n % 7 = 0");
  ExpectSumsAnswered();
  EXPECT_EQ(database->Check().value(), Lines());
  Run("ALTER TABLE sale CLUSTER BY (date_trunc('month', day), by_region); OPTIMIZE TABLE sale;"
      "UPDATE shop SET region = 'r0' WHERE id = 1");
  ExpectSumsAnswered(
      std::stoull(LinesOrError(*db, "SELECT parts FROM system.tables WHERE name = 'sale'")[0]));
  EXPECT_EQ(database->Check().value(), Lines());
}

TEST_F(AggregateIndexTest, ReadsRowsOnceWhereItCannotCorrect) {
  Run("DELETE FROM sale WHERE n = 5");
  EXPECT_EQ(PartsAnswered("SELECT max(price) FROM sale"), kParts);
  EXPECT_THAT(PlanOf("SELECT sum(cost) FROM sale"),
              Contains(HasSubstr("in 1 part: the cells cannot")));
  EXPECT_EQ(PartsAnswered("SELECT sum(cost) FROM sale"), kParts - 1);
  EXPECT_EQ(PartsAnswered("SELECT sum(cost) FROM sale"), kParts);
  Run("DELETE FROM sale WHERE price > 100");
  EXPECT_EQ(PartsAnswered("SELECT max(price) FROM sale"), 0);
}

TEST_F(AggregateIndexTest, AQueryQueuesTheRebuild) {
  Run("DELETE FROM sale WHERE n = 5; UPDATE buyer SET segment = 'new' WHERE age = 1");
  // A process that closes at once stays for one part.
  for (uint64_t rebuilt = 0; rebuilt < kParts; ++rebuilt) {
    Reopen({});
    EXPECT_GE(PartsAnswered("SELECT sum(cost) FROM sale"), rebuilt);
  }
  Reopen({.read_only = true});
  EXPECT_EQ(PartsAnswered("SELECT sum(cost) FROM sale"), kParts);
  ExpectSumsAnswered();
  EXPECT_EQ(database->Check().value(), Lines());
}

TEST_F(AggregateIndexTest, AWriterRebuildsInTime) {
  Reopen({});
  Run("DELETE FROM sale WHERE n = 5");
  const auto is_rebuilt = [&] {
    return testing::Value(PlanOf("SELECT sum(cost) FROM sale"),
                          Contains(HasSubstr("3 of 3 parts")));
  };
  for (int attempt = 0; attempt < 600 && !is_rebuilt(); ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_TRUE(is_rebuilt());
}

TEST_F(AggregateIndexTest, APartMayHaveNoCells) {
  Run(R"(CREATE AGGREGATE INDEX fine ON sale AS SELECT n // 2, count(*) FROM sale GROUP BY 1;
         CREATE AGGREGATE INDEX failing ON sale AS SELECT sum(n * 20000) FROM sale;
         INSERT INTO sale (n, qty) VALUES (1, 5))");
  EXPECT_EQ(
      LinesOrError(*db,
                   "SELECT name || ': ' || CAST(parts_without_cells AS VARCHAR) || ', ' || "
                   "why_no_cells FROM system.indexes WHERE kind = 'aggregate'"),
      (Lines{"failing: 3, an expression fails for a row, too few rows for each cell",
             "fine: 4, too few rows for each cell", "overview: 1, too few rows for each cell"}));
  ExpectSumsAnswered();
  EXPECT_THAT(db->Execute("SELECT sum(n * 20000) FROM sale").ToString(), HasSubstr("overflow"));
}

TEST_F(AggregateIndexTest, ServesAReplicaWithoutChangingIt) {
  Run("DELETE FROM sale WHERE n = 5");
  const TempDirectory replica;
  ASSERT_EQ(database->SyncTo(replica.path()).status(), OkStatus());
  for (int i = 0; i < 2; ++i) {
    db = Database::Open(replica.path()).value().Connect();
    ExpectSumsAnswered();
    EXPECT_EQ(PartsAnswered("SELECT sum(cost) FROM sale"), kParts - 1);
    db.reset();
  }
}

}  // namespace
}  // namespace starbit

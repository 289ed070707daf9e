// What statements do differently when memory is short, against what they do when it is not. The
// limits here are small, so that small tables pass them. tests/limits measures resident memory.

#include <random>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/test_seed.h"

namespace starbit::memory_limit_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class MemoryLimitTest : public testing::Test {
 protected:
  void SetUp() override { Run(tight, "SET memory_limit = '4MB'; SET threads = 2"); }

  static void Run(Connection& connection, const std::string& sql) {
    ASSERT_EQ(connection.Execute(sql), absl::OkStatus()) << sql;
  }

  static std::string TextOf(Connection& connection, const std::string& sql) {
    return absl::StrJoin(LinesOrError(connection, sql), "\n");
  }

  void ExpectSameRows(const std::string& sql) {
    ASSERT_EQ(roomy.Execute(sql), absl::OkStatus()) << sql;
    EXPECT_EQ(LinesOrError(tight, sql), LinesOrError(roomy, sql)) << sql;
  }

  int Below(int limit) { return static_cast<int>(random() % limit); }

  std::mt19937 random{TestSeed()};
  Database database = Database::OpenTemporary({.automatic_merges = false}).value();
  Connection roomy = database.Connect();
  Connection tight = database.Connect();
};

class LargeDimensionTest : public MemoryLimitTest {
 protected:
  void SetUp() override {
    MemoryLimitTest::SetUp();
    Run(roomy,
        "CREATE TABLE land (id INT PRIMARY KEY, zone INT);"
        "INSERT INTO land SELECT number, number % 3 FROM numbers(20);"
        "CREATE TABLE buyer (id VARCHAR PRIMARY KEY, kind INT, name VARCHAR, land_id INT);"
        "INSERT INTO buyer SELECT 'buyer ' || number, nullif(number % 50, 9),"
        " 'the name ' || nullif(number // 2, 11), number % 22 FROM numbers(60000);"
        "CREATE TABLE sale AS SELECT number AS v, 'buyer ' || nullif(number * 7 % 61000, 5) AS k,"
        " number % 21 AS at FROM numbers(70000)");
  }

  void ExpectIndexesAreRight() {
    EXPECT_EQ(database.Check().value(), Lines());
    for (const char* filter : {"kind = 7", "name < 'the name 12'", "name IS NULL", "zone = 1"}) {
      const std::string sql = absl::StrCat(
          "SELECT count(*), sum(v) FROM sale JOIN buyer ON k = buyer.id"
          " JOIN land ON land_id = land.id WHERE ",
          filter);
      EXPECT_EQ(LinesOrError(tight, sql),
                LinesOrError(roomy, sql + " SETTINGS join_strategy = 'hash'"));
    }
  }

  static constexpr const char* kIndexes =
      "CREATE JOIN INDEX by_kind ON sale (buyer.kind) FROM sale JOIN buyer ON k = id;"
      "CREATE JOIN INDEX by_name ON sale (buyer.name) FROM sale JOIN buyer ON k = id;"
      "CREATE JOIN INDEX by_zone ON sale (land.zone)"
      " FROM sale JOIN buyer ON k = buyer.id JOIN land ON land_id = land.id";
};

TEST_F(LargeDimensionTest, IsJoinedByHash) {
  const std::string plain = "SELECT max(name) FROM sale JOIN buyer ON k = id";
  EXPECT_THAT(
      TextOf(tight,
             plain + " SETTINGS disabled_rules = 'hash_large_dimensions', memory_limit = '2MB'"),
      HasSubstr("not enough memory for the image of a dimension"));
  for (const std::string sql : {
           plain.c_str(),
           "SELECT kind, sum(v) FROM sale LEFT JOIN buyer ON k = id GROUP BY kind",
           "SELECT sum(v) FROM sale JOIN buyer ON coalesce(k, 'buyer 3') = id WHERE kind = 3",
           "SELECT sum(v) FROM sale WHERE NOT EXISTS (SELECT 1 FROM buyer WHERE id = k)",
           "SELECT zone, sum(v) FROM sale JOIN buyer ON k = buyer.id JOIN land ON land_id = "
           "land.id GROUP BY zone",
           "SELECT zone, min(name) FROM sale JOIN buyer ON k = buyer.id JOIN land ON at = land.id "
           "GROUP BY zone",
           "SELECT max(name), sum(s) FROM (SELECT k, sum(v) AS s FROM sale GROUP BY k) JOIN buyer "
           "ON k = id",
       }) {
    EXPECT_THAT(TextOf(tight, "EXPLAIN " + sql), Not(HasSubstr("Dimension buyer"))) << sql;
    ExpectSameRows(sql);
  }
  EXPECT_THAT(TextOf(roomy, "EXPLAIN " + plain), HasSubstr("Dimension buyer"));
  EXPECT_THAT(TextOf(tight,
                     "EXPLAIN SELECT zone, name FROM sale JOIN buyer ON k = buyer.id JOIN land ON "
                     "at = land.id"),
              HasSubstr("Dimension land"));
}

TEST_F(LargeDimensionTest, IsIndexedWithoutItsImage) {
  Run(tight, kIndexes);
  Run(tight, "INSERT INTO sale VALUES (1, 'buyer 7', 0), (2, 'nobody', 0), (3, NULL, 0)");
  ExpectIndexesAreRight();
  EXPECT_THAT(TextOf(tight, "EXPLAIN SELECT sum(v) FROM sale JOIN buyer ON k = id WHERE kind < 45"),
              HasSubstr("via index by_kind"));
}

TEST_F(LargeDimensionTest, ChangeThatDoesNotFitRebuildsTheIndexes) {
  const std::string logged = "SELECT sum(logged_keys) FROM system.indexes";
  Run(roomy, kIndexes);
  Run(tight, "UPDATE buyer SET kind = 7 WHERE id = 'buyer 1'");
  EXPECT_THAT(LinesOrError(roomy, logged), ElementsAre("1"));
  ExpectIndexesAreRight();
  Run(tight, "UPDATE buyer SET kind = kind + 1, name = name || '!' WHERE kind > 3");
  Run(tight, "UPDATE land SET zone = 1 WHERE id < 19");
  EXPECT_THAT(LinesOrError(roomy, logged), ElementsAre("0"));
  ExpectIndexesAreRight();
  // A log that another connection has written may be too long to correct for.
  Run(roomy, "UPDATE buyer SET kind = kind - 1");
  EXPECT_THAT(TextOf(tight, "EXPLAIN SELECT sum(v) FROM sale JOIN buyer ON k = id WHERE kind = 7"),
              Not(HasSubstr("via index")));
  ExpectIndexesAreRight();
}

TEST_F(MemoryLimitTest, IndexesOfManyValuesAreSortedOnDisk) {
  Run(roomy,
      "CREATE TABLE t AS SELECT number AS n, nullif(CASE WHEN number % 9 = 0 THEN 5 ELSE number * "
      "7919 % 50021 END, 77)"
      " AS i, 'text ' || i AS s, (i - 100) / 8 AS x, i::DECIMAL(38, 0) * 100000000000000000000 AS "
      "wide FROM numbers(60000)");
  for (const char* column : {"i", "s", "x", "wide"}) {
    Run(tight, absl::Substitute("CREATE INDEX by_$0 ON t ($0)", column));
    const std::string value =
        TextOf(roomy, absl::Substitute("SELECT $0 FROM t WHERE n = $1", column, Below(60000)));
    const std::string sql =
        absl::Substitute("SELECT n FROM t WHERE $0 = '$1' OR $0 IS NULL", column, value);
    EXPECT_EQ(LinesOrError(tight, sql),
              LinesOrError(roomy, sql + " SETTINGS use_bitmap_indexes = off"));
  }
  EXPECT_EQ(database.Check().value(), Lines());
}

TEST_F(MemoryLimitTest, KeysAreCheckedAcrossSlices) {
  Run(roomy,
      "CREATE TABLE t AS SELECT number AS n, 'key ' || number * 7919 % 100003 AS good,"
      " CASE WHEN number = 99000 THEN 'key 7919' ELSE good END AS bad FROM numbers(100000)");
  EXPECT_THAT(tight.Execute("ALTER TABLE t ADD UNIQUE (bad)").ToString(),
              HasSubstr("duplicate unique key (bad) = ('key 7919')"));
  Run(tight, "ALTER TABLE t ADD PRIMARY KEY (good)");
  Run(tight, "INSERT OR REPLACE INTO t SELECT -n, good, bad FROM t WHERE n % 2 = 1");
  EXPECT_THAT(LinesOrError(tight, "SELECT count(*), sum(n) FROM t"), ElementsAre("100000|-50000"));
}

TEST_F(MemoryLimitTest, UnsortedRowsReachTheirPartitions) {
  const std::string rows =
      "SELECT number AS n, CASE WHEN number < 5000 OR number % 2 = 0 THEN 0 ELSE number % 101 END "
      "AS p,"
      " 'text ' || number % 3 AS s FROM numbers(30000)";
  Run(tight, "CREATE TABLE t PARTITION BY p AS " + rows);
  for (const int p : {0, 1 + Below(100)}) {
    EXPECT_EQ(LinesOrError(tight, absl::StrCat("SELECT * FROM t WHERE p = ", p)),
              LinesOrError(roomy, absl::StrCat("SELECT * FROM (", rows, ") WHERE p = ", p)));
  }
}

TEST_F(MemoryLimitTest, LongTextsComeInShortChunksFromSmallGranules) {
  Run(roomy,
      "CREATE TABLE t AS SELECT number AS n, repeat('abcdefghij', 2000) || number * 7 % 600 AS doc "
      "FROM numbers(600)");
  EXPECT_THAT(LinesOrError(roomy, "SELECT granules FROM system.parts"), ElementsAre("10"));
  for (const char* sql : {"SELECT doc FROM t", "SELECT doc FROM t WHERE n % 2 = 0",
                          "SELECT repeat('x', 20000) || number FROM numbers(600)"}) {
    Result result = roomy.Query(sql).value();
    size_t rows = 0;
    for (std::optional<Batch> batch; (batch = result.Next().value()); rows += batch->row_count()) {
      EXPECT_LE(batch->row_count(), 128) << sql;
    }
    EXPECT_GE(rows, 300) << sql;
  }
  Run(tight, "SET memory_limit = '8MB'");
  ExpectSameRows("SELECT n FROM t ORDER BY doc LIMIT 3 OFFSET 500");
  ExpectSameRows("SELECT n, row_number() OVER (ORDER BY doc DESC) FROM t");
}

TEST_F(MemoryLimitTest, WindowsStreamOverPartitionsThatDoNotFit) {
  Run(roomy,
      "CREATE TABLE t AS SELECT number AS n, nullif(number * 7919 % 1009, 3) AS k, nullif(number * "
      "31 % 17, 4) AS i,"
      " i / 4 AS x, 's' || number * 13 % 5003 AS s, i::DECIMAL(30, 2) AS wide FROM numbers(50000)");
  const std::vector<std::string> ordered = {
      "row_number() OVER w", "rank() OVER w",
      "dense_rank() OVER w", "sum(i) OVER w",
      "avg(x) OVER w",       "count(i) OVER w",
      "min(s) OVER w",       "max(i) FILTER (n % 9000 = 1) OVER w",
      "sum(wide) OVER w"};
  const std::vector<std::string> any = {
      "lag(s) OVER w",
      "lead(i, 3000, -1) OVER w",
      "lag(n, -2) OVER w",
      "count(*) OVER (w ROWS UNBOUNDED PRECEDING)",
      "sum(i) OVER (w ROWS BETWEEN 700 PRECEDING AND 2 FOLLOWING)",
      "max(s) OVER (w ROWS UNBOUNDED PRECEDING)",
      "median(i) OVER (w ROWS 4 PRECEDING EXCLUDE CURRENT ROW)",
      "last_value(i IGNORE NULLS) OVER (w ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING)"};
  const auto check = [&](const std::string& call, const std::string& window) {
    const std::string sql = absl::Substitute(
        "SELECT n % 100, count(r), min(r), max(r), sum(length(r::VARCHAR) * n) FROM"
        " (SELECT n, $0 AS r FROM t WINDOW w AS ($1)) GROUP BY 1",
        call, window);
    ExpectSameRows(sql);
    EXPECT_THAT(TextOf(tight, sql + " SETTINGS disabled_rules = 'stream_windows'"),
                HasSubstr("not enough memory for a window's partition"))
        << sql;
  };
  Run(tight, "SET memory_limit = '2MB'");
  const std::string partitions[] = {"", "PARTITION BY n % 10 = 0 "};
  // Rows that tie come in any order once a partition has spilled.
  for (const std::string& call : ordered) {
    check(call, partitions[Below(2)] +
                    (call.starts_with("row_number") ? "ORDER BY k, n" : "ORDER BY k DESC"));
  }
  for (const std::string& call : any)
    check(call, Below(3) == 0 ? "" : partitions[Below(2)] + "ORDER BY k, n");
}

TEST_F(MemoryLimitTest, ShortResultOfLongTextsComesBackFromDisk) {
  const std::string sql = "SELECT repeat('ab', 5000) || number FROM numbers(3000)";
  const StatusOr<Lines> rows = SortedLines(tight, sql);
  ASSERT_EQ(rows.status(), absl::OkStatus());
  EXPECT_TRUE(*rows == LinesOrError(roomy, sql));
}

// It would take a trillion steps.
TEST_F(MemoryLimitTest, TimeoutStopsOneQuadraticMatch) {
  Run(roomy, "CREATE TABLE t AS SELECT repeat('a', 4000000) AS text; SET timeout = '50ms'");
  for (const std::string text : {"repeat('a', 4000000)", "text"}) {
    const std::string sql = "SELECT " + text + " LIKE '%' || repeat('a_', 200000) || 'b%' FROM t";
    EXPECT_EQ(SortedLines(roomy, sql).status().code(), absl::StatusCode::kDeadlineExceeded);
  }
}

TEST_F(MemoryLimitTest, WriteThatPassesItsTimeoutCommitsNothing) {
  Run(roomy, "CREATE TABLE t AS SELECT number AS n FROM numbers(10)");
  const uint64_t version = database.GetSnapshot()->version();
  Run(tight, "SET timeout = '1us'");
  for (const char* sql : {"CREATE INDEX i ON t (n)", "ALTER TABLE t ADD PRIMARY KEY (n)",
                          "TRUNCATE t", "DROP TABLE t"}) {
    EXPECT_EQ(tight.Execute(sql).code(), absl::StatusCode::kDeadlineExceeded) << sql;
  }
  EXPECT_EQ(database.GetSnapshot()->version(), version);
}

}  // namespace
}  // namespace starbit::memory_limit_test

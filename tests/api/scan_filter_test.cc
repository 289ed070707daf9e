// Random filters on a star of several morsels, against the same queries with the scan's own rules
// off. The SQL tests are too small for most containers and kernels.

#include <random>
#include <string>
#include <vector>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>
#include <gtest/gtest.h>

#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/temp_directory.h"
#include "tests/test_seed.h"

namespace starbit {
namespace {

class ScanFilterTest : public testing::Test {
 protected:
  void SetUp() override {
    Run("CREATE TABLE shop (id INT PRIMARY KEY, kind INT, floors INT);"
        "INSERT INTO shop SELECT number, nullif(number % 7, 6), nullif(number % 40, 9)"
        " FROM numbers(600);"
        "CREATE TABLE buyer (id VARCHAR PRIMARY KEY, town INT, age INT);"
        "INSERT INTO buyer SELECT 'b' || number, CASE WHEN number % 50 = 0 THEN number"
        " ELSE nullif(number % 30, 4) END, number % 90 FROM numbers(3000);"
        "CREATE TABLE sale (day DATE, seen TIMESTAMP, n INT, shop_id INT, buyer_id VARCHAR,"
        " size INT, code BIGINT) ORDER BY (day);"
        "CREATE INDEX by_size ON sale (size);"
        "CREATE JOIN INDEX by_kind ON sale (shop.kind) FROM sale JOIN shop ON shop_id = id;"
        "CREATE JOIN INDEX by_town ON sale (buyer.town) FROM sale JOIN buyer ON buyer_id = id;"
        "INSERT INTO sale SELECT DATE '2023-06-01' + CAST(number // 300 AS INT),"
        " TIMESTAMP '2023-06-01' + to_seconds(number // 300 * 86400 + number * 7919 % 86400),"
        " number, nullif(number * 31 % 620, 77), 'b' || nullif(number // 3 * 101 % 3100 // 2 * 2, "
        "8),"
        " nullif(number * 13 % 23, 5), nullif(number * 17 % 29, 3) * 1000000007 FROM "
        "numbers(140000)");
    ASSERT_EQ(plain.Execute("SET disabled_rules = 'invert_filters, split_filters, look_up_offers,"
                            " absorb_filters, simplify_join_keys, count_from_indexes';"
                            "SET join_strategy = 'hash'"),
              absl::OkStatus());
  }

  int Below(int limit) { return static_cast<int>(random() % limit); }
  void Run(const std::string& sql) { ASSERT_EQ(connection.Execute(sql), absl::OkStatus()) << sql; }

  std::string Predicate(int depth) {
    if (depth > 0 && Below(3) > 0) {
      return absl::StrCat(Below(5) == 0 ? "NOT (" : "(", Predicate(depth - 1),
                          Below(3) == 0 ? " AND " : " OR ", Predicate(depth - 1), ")");
    }
    static const std::vector<std::string> kShapes = {
        "kind = $0 % 7",
        "kind IS NULL",
        "coalesce(floors, 3) < $0",
        "town IN ($0, $1)",
        "age > $0 * 3",
        "buyer.id IS NULL",
        "size = $0",
        "size % 5 = $0 % 5",
        "hour(seen) = $0",
        "month(day) = $0 % 12",
        "CAST(seen AS DATE) - $0 > DATE '2024-05-05'",
        "strftime(seen, '%Y-%m') = '2024-0' || ($0 % 9)",
        "shop_id IN ($0, $1 * 9, 555)",
        "code IN ($0 * CAST(1000000007 AS BIGINT), 2000000014)",
        "code IS NULL",
        "buyer_id LIKE 'b$0%'",
        "floors > size",
        "n // 1000 BETWEEN $0 AND $1 * 4",
        "town IN (SELECT floors FROM shop WHERE id IN ($0, $1))"};
    const int first = Below(24);
    return absl::Substitute(kShapes[random() % kShapes.size()], first, Below(24));
  }

  // An index is named in the plan just if the query counts a use of that kind of index.
  void ExpectPlanToAgreeWithStats(const std::string& sql) {
    absl::StatusOr<Result> result = connection.Query(sql);
    ASSERT_EQ(result.status(), absl::OkStatus());
    while (result->Next().value().has_value()) {
    }
    const std::string plan =
        absl::StrJoin(LinesOrError(connection, "EXPLAIN ANALYZE " + sql), "\n");
    EXPECT_EQ(absl::StrContains(plan, "index by_kind") || absl::StrContains(plan, "index by_town"),
              result->stats().join_index_uses > 0)
        << plan;
    EXPECT_EQ(absl::StrContains(plan, "index by_size"), result->stats().bitmap_index_uses > 0)
        << plan;
  }

  void CheckRandomQueries() {
    const std::vector<std::string> outputs = {"count(*), sum(n)", "kind, count(*)",
                                              "town, count(*)", "size, count(*)", "DISTINCT town"};
    for (int round = 0; round < 50 && !HasFailure(); ++round) {
      const std::string& output = outputs[random() % outputs.size()];
      std::string sql = absl::StrCat("SELECT ", output, " FROM sale", Below(2) == 0 ? " LEFT" : "");
      absl::StrAppend(&sql, " JOIN shop ON ", Below(5) == 0 ? "coalesce(shop_id, 12)" : "shop_id");
      absl::StrAppend(&sql, " = shop.id", Below(2) == 0 ? " LEFT" : "",
                      " JOIN buyer ON buyer_id = buyer.id");
      absl::StrAppend(&sql, " WHERE ", Below(8) == 0 ? "true" : Predicate(2), " GROUP BY ALL");
      SCOPED_TRACE(sql);
      const Lines expected = LinesOrError(plain, sql);
      EXPECT_EQ(LinesOrError(connection, sql), expected);
      EXPECT_EQ(LinesOrError(connection, sql + " SETTINGS use_primary_index = off"), expected);
      ExpectPlanToAgreeWithStats(sql);
    }
  }

  std::mt19937_64 random{TestSeed()};
  TempDirectory directory;
  Database database = *Database::Open(directory.PathOf("db"), {.automatic_merges = false});
  Connection connection = database.Connect();
  Connection plain = database.Connect();
};

TEST_F(ScanFilterTest, AgreesWithItsRulesOff) {
  CheckRandomQueries();
  Run("DELETE FROM sale WHERE n % 13 = 0 AND n > 50000; DELETE FROM shop WHERE id % 101 = 1;"
      "UPDATE shop SET kind = 9 WHERE id % 89 = 0; UPDATE buyer SET town = NULL WHERE age = 20;"
      "INSERT INTO buyer VALUES ('b3050', 3, 30)");
  CheckRandomQueries();
}

// Without bounds, granules reach the filter although all of their values pass, or none.
TEST_F(ScanFilterTest, TestsListedRowsAmongNullsWithoutBounds) {
  const auto count = [&](const std::string& filter) {
    return LinesOrError(connection, "SELECT count(*) FROM sale WHERE n BETWEEN 100 AND 128 AND " +
                                        filter + " SETTINGS use_primary_index = off");
  };
  EXPECT_EQ(count("code < 0"), Lines{"0"});
  EXPECT_EQ(count("(code >= 0 OR code IS NULL)"), Lines{"29"});
}

}  // namespace
}  // namespace starbit

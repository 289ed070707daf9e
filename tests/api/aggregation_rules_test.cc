// Aggregations of a star of several parts and morsels, each against the same query with one rule
// off. The SQL tests are too small for any of these rules to pay.

#include <random>
#include <string>
#include <vector>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/temp_directory.h"
#include "tests/test_seed.h"

namespace starbit {
namespace {

class AggregationRulesTest : public testing::Test {
 protected:
  void SetUp() override {
    Run("CREATE TABLE item (id INT PRIMARY KEY, brand VARCHAR, name VARCHAR, maker INT);"
        "INSERT INTO item SELECT number, 'b' || nullif(number % 9, 4), 'item ' || number,"
        " number % 60 FROM numbers(500);"
        "CREATE TABLE maker (id INT PRIMARY KEY, land VARCHAR);"
        "INSERT INTO maker SELECT number, 'land ' || number % 5 FROM numbers(55);"
        "CREATE TABLE buyer (id VARCHAR PRIMARY KEY, age INT);"
        "INSERT INTO buyer SELECT 'c' || number, number % 70 FROM numbers(6000);"
        "CREATE TABLE tag (item_id INT, label VARCHAR);"
        "INSERT INTO tag SELECT number % 450, 't' || number % 7 FROM numbers(1500);"
        "CREATE TABLE sale (day DATE, basket BIGINT, item_id INT, buyer_id VARCHAR, way VARCHAR,"
        " qty INT, price DECIMAL(9,2), edge INT, huge BIGINT, ratio DOUBLE) ORDER BY (day)");
    // The second part has other dictionaries and other bounds.
    AddSales(0, 90000, "number % 3");
    AddSales(90000, 130000, "number % 5 + 1");
  }

  void Run(const std::string& sql) { ASSERT_EQ(connection.Execute(sql), absl::OkStatus()) << sql; }

  void AddSales(int first, int end, const std::string& way) {
    Run(absl::StrCat(
        "INSERT INTO sale SELECT DATE '2023-11-01' + CAST(number // 400 AS INT), number // 3,"
        " nullif(number * 37 % 520, 11), 'c' || nullif(number // 3 * 7919 % 6100, 5),"
        " 'way ' || nullif(",
        way,
        ", 2), nullif(number * 7 % 11, 3), number * 131 % 2000 / 4.0,"
        " CASE number % 3 WHEN 0 THEN -2147483648 ELSE 2147483647 - number % 5 END,"
        " 9223372036854775807 - number % 1000, number % 64 / 8.0 FROM range(",
        first, ", ", end, ") t(number)"));
  }

  Lines Without(const std::string& rules, const std::string& sql) {
    return LinesOrError(connection, absl::StrCat(sql, " SETTINGS disabled_rules = '", rules, "'"));
  }

  void ExpectSameRows(const std::string& rules, const std::string& sql) {
    SCOPED_TRACE(absl::StrCat(sql, " without ", rules));
    const StatusOr<Lines> rows = SortedLines(connection, sql);
    ASSERT_EQ(rows.status(), absl::OkStatus());
    EXPECT_TRUE(*rows == Without(rules, sql));
  }

  bool Fires(const std::string& rule, const std::string& sql) {
    ExpectSameRows(rule, sql);
    return LinesOrError(connection, "EXPLAIN " + sql) != Without(rule, "EXPLAIN " + sql);
  }

  std::string SomeOf(const std::vector<std::string>& choices, size_t least, size_t most) {
    std::vector<std::string> chosen(least + random() % (most - least + 1));
    for (std::string& one : chosen) one = choices[random() % choices.size()];
    return absl::StrJoin(chosen, ", ");
  }

  std::string RandomQuery() {
    const std::string keys =
        SomeOf({"way", "qty", "day", "month(day)", "strftime(day, '%Y-%m')", "qty IS NULL", "brand",
                "upper(way)", "land", "name", "item_id", "age // 10", "buyer_id", "basket // 2"},
               0, 2);
    // Eighths add up exactly, in any order.
    const std::string calls = SomeOf({"count(*)",
                                      "count(qty)",
                                      "sum(qty)",
                                      "sum(qty * price)",
                                      "sum(edge)",
                                      "sum(huge)",
                                      "sum(edge - CAST(qty AS BIGINT))",
                                      "sum(ratio)",
                                      "round(avg(price), 6)",
                                      "min(edge)",
                                      "max(huge)",
                                      "max(way)",
                                      "median(price)",
                                      "quantile_disc(qty, 0.9)",
                                      "round(stddev(price), 4)",
                                      "max(ratio * basket)",
                                      "bit_xor(basket)",
                                      "count(DISTINCT buyer_id)",
                                      "count(DISTINCT item_id)",
                                      "sum(price) FILTER (WHERE way = 'way 1')"},
                                     1, 3);
    const std::string filter =
        SomeOf({"true", "true", "qty > 4", "day >= DATE '2024-06-01'", "item_id % 50 = 0"}, 1, 1);
    return absl::StrCat("SELECT ", keys, keys.empty() ? "" : ", ", calls,
                        " FROM sale LEFT JOIN item ON item_id = item.id"
                        " LEFT JOIN maker ON item.maker = maker.id"
                        " LEFT JOIN buyer ON buyer_id = buyer.id WHERE ",
                        filter, " GROUP BY ALL");
  }

  std::mt19937_64 random{TestSeed()};
  TempDirectory directory;
  Database database = *Database::Open(directory.PathOf("db"), {.automatic_merges = false});
  Connection connection = database.Connect();
};

TEST_F(AggregationRulesTest, OperatorsAgreeWithEachShortcutOff) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"cluster_groups", "SELECT basket * 1000003, basket, sum(qty) FROM sale GROUP BY ALL"},
      {"dense_groups", "SELECT item_id, way, count(*), sum(price) FROM sale GROUP BY ALL"},
      {"distinct_bitsets", "SELECT way, count(DISTINCT buyer_id) FROM sale GROUP BY ALL"},
      {"evaluate_by_value", "SELECT dayname(day), max(upper(way)) FROM sale GROUP BY ALL"},
      {"mask_groups",
       "SELECT way, sum(edge), sum(huge), min(qty), sum(ratio) FROM sale GROUP BY 1"},
      {"mask_groups", "SELECT basket % 2, max(edge), max(ratio * basket) FROM sale GROUP BY 1"},
      {"narrow_lanes", "SELECT sum(qty * price), sum(edge + CAST(qty AS BIGINT)) FROM sale"},
      {"shared_codes", "SELECT buyer_id, way, count(*) FROM sale GROUP BY ALL"},
      {"top_n_bound",
       "SELECT * FROM sale ORDER BY year(day) DESC, qty NULLS FIRST, price LIMIT 99"},
      {"top_n_bound", "SELECT * FROM sale ORDER BY 5 - qty DESC NULLS FIRST, way, ratio LIMIT 99"},
      {"top_n_bound",
       "SELECT * FROM sale QUALIFY row_number() OVER (PARTITION BY way ORDER BY day DESC) <= 3"},
      {"keys_by_slot", "SELECT sum(qty) FROM sale JOIN buyer ON buyer_id = id WHERE age > 9"},
  };
  for (const auto& [rule, sql] : cases) ExpectSameRows(rule, sql);
}

TEST_F(AggregationRulesTest, RulesFireOnlyWhereTheyPay) {
  EXPECT_TRUE(Fires("group_by_values_first", "SELECT way, median(price) FROM sale GROUP BY way"));
  EXPECT_FALSE(Fires("group_by_values_first", "SELECT qty, median(basket) FROM sale GROUP BY qty"));

  EXPECT_TRUE(Fires("group_by_values_first",
                    "SELECT name, median(price) FROM sale JOIN item ON qty = id GROUP BY name"));

  const std::string listed = "SELECT qty, string_agg(DISTINCT way, ','";
  EXPECT_TRUE(Fires("group_by_values_first", listed + " ORDER BY way) FROM sale GROUP BY qty"));
  EXPECT_FALSE(Fires("group_by_values_first", listed + ") FROM sale GROUP BY qty"));
  EXPECT_TRUE(
      Fires("group_by_values_first",
            "SELECT way, count(DISTINCT (day, buyer_id)), count(*) FROM sale GROUP BY way"));

  const std::string tagged = " FROM sale JOIN tag USING (item_id) GROUP BY label";
  EXPECT_TRUE(Fires("aggregate_below_joins", "SELECT label, sum(qty), count(*)" + tagged));
  EXPECT_FALSE(Fires("aggregate_below_joins", "SELECT label, count(DISTINCT basket)" + tagged));

  const std::string named = " FROM sale JOIN item ON item_id = id GROUP BY ALL";
  EXPECT_TRUE(Fires("group_by_keys_first", "SELECT id, name || brand, sum(qty)" + named));
  EXPECT_FALSE(Fires("group_by_keys_first", "SELECT name, sum(qty * maker)" + named));

  const std::string totals =
      "SELECT name, n FROM (SELECT item_id, count(*) n FROM sale GROUP BY 1)";
  EXPECT_TRUE(Fires("look_up_keys", totals + " LEFT JOIN item ON item_id = id"));
  EXPECT_FALSE(Fires("look_up_keys", totals + " LEFT JOIN item ON item_id = maker"));
}

TEST_F(AggregationRulesTest, GroupsWithoutAggregatesBelowAJoin) {
  ExpectSameRows(
      "prune_columns, order_joins",
      "SELECT DISTINCT label FROM sale JOIN tag USING (item_id) JOIN item ON item_id = id");
}

TEST_F(AggregationRulesTest, SumsPastEveryLaneAreExact) {
  EXPECT_EQ(LinesOrError(connection, "SELECT sum(huge), sum(edge) FROM sale"),
            Lines{"1199038364791120789975000|93054761175138"});
}

// A function's value for a code that no selected row has must not fail the query.
TEST_F(AggregationRulesTest, OnlyARowCanCauseAnError) {
  ExpectSameRows("evaluate_by_value",
                 "SELECT CAST(replace(way, 'way 1', '7') AS INT), count(*) FROM sale"
                 " WHERE way = 'way 1' GROUP BY 1");
  EXPECT_FALSE(SortedLines(connection, "SELECT sum(edge + qty) FROM sale").ok());
}

TEST_F(AggregationRulesTest, RunsAreSummedAsTheyAreUnpacked) {
  Run("CREATE TABLE line (day DATE, item_id INT, qty INT, price DECIMAL(9,2), off DECIMAL(3,2),"
      " tax DECIMAL(3,2), gain INT, rare INT) ORDER BY (day, item_id);"
      "INSERT INTO line SELECT DATE '2024-01-01' + CAST(number // 5003 AS INT), number % 7 * 80,"
      " number * 7 % 11, number * 131 % 99991 / 4.0, number % 11 / 100.0, number % 9 / 100.0,"
      " number * 7919 % 20000003 - 15000000, nullif(number % 70001, 70000) FROM numbers(200000)");
  const auto sums_runs = [&](const std::string& sql) {
    ExpectSameRows("sum_runs", sql);
    return absl::StrContains(absl::StrJoin(LinesOrError(connection, "EXPLAIN ANALYZE " + sql), ""),
                             "Sums runs");
  };
  const auto check = [&] {
    for (const char* calls :
         {"count(*), count(rare), sum(qty), avg(price), min(gain), max(price), sum(rare)",
          "sum(price * (1 - off)), sum(price * (1 - off) * (1 + tax)), sum(price - qty + 2)",
          "sum(gain * qty), sum(-gain), sum(CAST(gain AS DECIMAL(30,1)) * (3 - qty)), min(qty)"}) {
      for (const char* keys : {"", "month(day),", "day, brand,"}) {
        for (const char* filter : {"true", "qty > 2", "gain % 97 = 0", "day > DATE '2024-01-09'"}) {
          EXPECT_TRUE(sums_runs(absl::StrCat("SELECT ", keys, calls,
                                             " FROM line LEFT JOIN item ON item_id = id WHERE ",
                                             filter, " GROUP BY ALL")));
        }
      }
    }
  };
  check();
  Run("DELETE FROM line WHERE gain % 5 = 0");
  check();
  EXPECT_TRUE(sums_runs("SELECT day, item_id, sum(qty) FROM line GROUP BY ROLLUP (1, 2)"));
  EXPECT_FALSE(sums_runs("SELECT qty, sum(price) FROM line GROUP BY 1"));
  EXPECT_FALSE(sums_runs("SELECT sum(qty // 3) FROM line"));
  EXPECT_FALSE(SortedLines(connection, "SELECT sum(gain * gain) FROM line").ok());
}

TEST_F(AggregationRulesTest, RandomQueriesAgreeWithAllRulesOff) {
  const auto check = [&] {
    for (int round = 0; round < 30 && !HasFailure(); ++round) {
      ExpectSameRows(
          "cluster_groups, dense_groups, distinct_bitsets, evaluate_by_value, mask_groups,"
          " narrow_lanes, shared_codes, sum_runs, group_by_values_first, group_by_keys_first, "
          "look_up_keys",
          RandomQuery());
    }
  };
  check();
  Run("DELETE FROM sale WHERE qty = 7; UPDATE item SET brand = 'new' WHERE id % 40 = 0");
  AddSales(130000, 133000, "number % 9");
  check();
}

}  // namespace
}  // namespace starbit

// Random filters on a star of several morsels, against a plain loop. The SQL tests are too small
// for most kinds of container, and for the choice between bitsets and lists.

#include <random>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/temp_directory.h"
#include "tests/test_seed.h"

namespace starbit {
namespace {

class AccessPathTest : public testing::Test {
 protected:
  static constexpr int64_t kFacts = 150'000;
  static constexpr int64_t kKeys = 2000;
  static constexpr int64_t kNull = -1;

  struct Attribute {
    std::string name;
    int64_t limit;
    std::vector<int64_t> values = std::vector<int64_t>(kFacts);
  };

  void SetUp() override {
    attributes = {{"day", 150},  {"rare", 900},   {"common", 6}, {"clumped", 60},
                  {"plain", 50}, {"wide", 70000}, {"coarse", 5}, {"fine", 200}};
    std::string csv = "id,day,rare,common,clumped,plain,wide,fk\n";
    for (int64_t id = 0; id < kFacts; ++id) {
      absl::StrAppend(&csv, id, ",");
      for (size_t i = 0; i < 6; ++i) {
        std::vector<int64_t>& values = attributes[i].values;
        values[id] = i == 0 ? id / 1000 : Below(attributes[i].limit);
        if (i == 3 && id % 4 != 0) values[id] = values[id - 1];
        if ((i == 2 || i == 4) && id > 90'000 && Below(30) == 0) values[id] = kNull;
        absl::StrAppend(&csv, values[id] == kNull ? "" : std::to_string(values[id]), ",");
      }
      keys.push_back(Below(kKeys + 20));
      attributes[6].values[id] = keys[id] % 5;
      attributes[7].values[id] = keys[id] / 10;
      is_joined.push_back(keys[id] < kKeys);
      absl::StrAppend(&csv, keys[id], "\n");
    }
    Run("CREATE TABLE dim (pk INT PRIMARY KEY, coarse INT, fine INT);"
        "INSERT INTO dim SELECT number, number % 5, floor(number / 10) FROM numbers(2000);"
        "CREATE TABLE fact (id INT, day INT, rare INT, common INT, clumped INT, plain INT,"
        " wide INT, fk INT) ORDER BY (day, id);"
        "CREATE INDEX a ON fact (rare); CREATE INDEX b ON fact (common);"
        "CREATE INDEX c ON fact (clumped); CREATE INDEX d ON fact (fk);"
        "CREATE JOIN INDEX e ON fact(dim.coarse) FROM fact JOIN dim ON fk = pk;"
        "CREATE JOIN INDEX f ON fact(dim.fine) FROM fact JOIN dim ON fk = pk");
    ASSERT_TRUE(connection.Load("fact", {directory.Write("fact.csv", csv)}).ok());
  }

  int64_t Below(int64_t limit) { return static_cast<int64_t>(random() % limit); }
  void Run(const std::string& sql) { ASSERT_EQ(connection.Execute(sql), absl::OkStatus()) << sql; }

  // Returns a condition, and clears the rows that fail it.
  std::string AddCondition(std::vector<bool>& kept) {
    const Attribute& attribute = attributes[Below(std::ssize(attributes))];
    const int64_t low = Below(attribute.limit);
    const int64_t high = low + Below(1 + attribute.limit / std::array{1, 30, 1000}[Below(3)]);
    const bool is_list = Below(3) == 0;
    const bool is_negated = Below(5) == 0;
    for (int64_t id = 0; id < kFacts; ++id) {
      const int64_t value = attribute.values[id];
      const bool matches = is_list ? value == low || value == high : value >= low && value <= high;
      if (value == kNull || matches == is_negated) kept[id] = false;
    }
    return absl::StrCat(attribute.name, is_negated ? " NOT " : " ",
                        is_list ? absl::StrCat("IN (", low, ", ", high, ")")
                                : absl::StrCat("BETWEEN ", low, " AND ", high));
  }

  void CheckRandomQueries() {
    for (int round = 0; round < 60 && !HasFailure(); ++round) {
      std::vector<bool> kept = is_joined;
      std::vector<std::string> conditions(1 + Below(3));
      for (std::string& condition : conditions) condition = AddCondition(kept);
      int64_t count = 0;
      int64_t sum = 0;
      for (int64_t id = 0; id < kFacts; ++id) {
        count += kept[id] ? 1 : 0;
        sum += kept[id] ? id + attributes[0].values[id] + attributes[7].values[id] : 0;
      }
      const std::string from =
          " FROM fact JOIN dim ON fk = pk WHERE " + absl::StrJoin(conditions, " AND ");
      for (const char* strategy : {"auto", "join_index", "key_index", "key_scan"}) {
        SCOPED_TRACE(absl::StrCat(strategy, ":", from));
        Run(absl::StrCat("SET join_strategy = '", strategy, "'"));
        EXPECT_EQ(LinesOrError(connection, "SELECT count(*)" + from), Lines{absl::StrCat(count)});
        EXPECT_EQ(LinesOrError(connection, "SELECT coalesce(sum(id + day + fine), 0)" + from),
                  Lines{absl::StrCat(sum)});
      }
    }
  }

  std::mt19937_64 random{TestSeed()};
  TempDirectory directory;
  Connection connection =
      Database::Open(directory.PathOf("db"), {.automatic_merges = false})->Connect();
  std::vector<Attribute> attributes;
  std::vector<int64_t> keys;
  std::vector<bool> is_joined;  // The row is live, and has a dimension row.
};

TEST_F(AccessPathTest, AllAgreeWithAPlainLoop) {
  CheckRandomQueries();

  Run("DELETE FROM fact WHERE id % 11 = 0 AND id > 40000;"
      "UPDATE dim SET fine = 3, coarse = 1 WHERE pk % 97 = 0");
  for (int64_t id = 0; id < kFacts; ++id) {
    if (id % 11 == 0 && id > 40'000) is_joined[id] = false;
    if (keys[id] % 97 != 0) continue;
    attributes[6].values[id] = 1;
    attributes[7].values[id] = 3;
  }
  CheckRandomQueries();
}

}  // namespace
}  // namespace starbit

// Writes under unique keys, with and without the hashes that repeated searches get.

#include <random>
#include <string>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/test_seed.h"

namespace starbit {
namespace {

class UniqueKeysTest : public testing::TestWithParam<const char*> {
 protected:
  static Connection Make(const std::string& disabled_rules) {
    Connection connection = Database::OpenTemporary({.automatic_merges = false})->Connect();
    EXPECT_EQ(connection.Execute(absl::StrCat(
                  "SET disabled_rules = '", disabled_rules, "';",
                  "CREATE TABLE t (id BIGINT PRIMARY KEY, code VARCHAR UNIQUE, n INT) ", GetParam(),
                  "; INSERT INTO t SELECT number, 'c' || nullif(number * 7919 % 100003, 5), 0"
                  " FROM numbers(70000)")),
              absl::OkStatus());
    return connection;
  }

  Connection hashing = Make("");
  Connection scanning = Make("hash_unique_keys");
};

TEST_P(UniqueKeysTest, HashesFindWhatScansFind) {
  std::mt19937 random(TestSeed());
  size_t refused = 0;
  for (int round = 0; round < 60; ++round) {
    const std::string rows =
        absl::StrCat(" INTO t SELECT (", random() % 100000, " + number * 30011) % 100000, 'c' || (",
                     random() % 400000, " + number), ", round, " FROM numbers(3)");
    const std::array<std::string, 6> writes = {
        "INSERT" + rows,
        "INSERT OR REPLACE" + rows,
        "INSERT" + rows + " ON CONFLICT DO NOTHING",
        "INSERT" + rows + " ON CONFLICT (id) DO UPDATE SET n = n + 100",
        "INSERT" + rows + " ON CONFLICT (code) DO UPDATE SET n = excluded.n",
        absl::StrCat("DELETE FROM t WHERE id % 50 = ", round)};
    const std::string& sql = writes[random() % writes.size()];
    const bool is_done = hashing.Execute(sql).ok();
    ASSERT_EQ(is_done, scanning.Execute(sql).ok()) << sql;
    refused += is_done ? 0 : 1;
  }
  EXPECT_GT(refused, 0);
  EXPECT_TRUE(LinesOrError(hashing, "FROM t") == LinesOrError(scanning, "FROM t"));
}

TEST_P(UniqueKeysTest, OnlyRepeatedSearchesOfLargePartsAreHashed) {
  const auto uses_hashes = [](Connection& connection) {
    const Lines plan = LinesOrError(
        connection,
        "EXPLAIN ANALYZE SELECT n FROM (VALUES ('c1'), ('c98')) v(c) JOIN t ON c = code");
    return absl::StrContains(absl::StrJoin(plan, ""), "key hashes");
  };
  EXPECT_FALSE(uses_hashes(hashing));
  for (int i = 0; i < 3; ++i) EXPECT_FALSE(uses_hashes(scanning));
  uses_hashes(hashing);
  EXPECT_EQ(uses_hashes(hashing), *GetParam() == 'O');
}

INSTANTIATE_TEST_SUITE_P(, UniqueKeysTest,
                         testing::Values("ORDER BY (n)", "PARTITION BY id % 400"));

}  // namespace
}  // namespace starbit

// Runs `starbit-bench run` as a user would.

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "tests/temp_directory.h"
#include "tests/tools/process.h"

namespace starbit {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class BenchmarkToolTest : public testing::Test {
 protected:
  void SetUp() override {
    const std::string sql = "CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1), (2), (NULL)";
    ASSERT_EQ(Process(directory.path(), {STARBIT_PROGRAM, "sql", "db", "-c", sql}).Finish().status,
              0);
  }

  Outcome Time(const std::string& queries, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(),
                     {STARBIT_BENCH_PROGRAM, "run", "db", directory.Write("q.sql", queries)});
    return Process(directory.path(), arguments).Finish();
  }

  TempDirectory directory;
};

TEST_F(BenchmarkToolTest, NamesQueriesByTheirCommentsOrLines) {
  const Outcome outcome =
      Time("-- about\n-- all \x1b rows\nSELECT a FROM t;\n/* ; */ SELECT ';--'");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ContainsRegex("p99.*\nall \\\\x1b rows +3 .*\nline 4 +1 .*Geometric"));
}

TEST_F(BenchmarkToolTest, JsonHasEveryRunOfEveryClient) {
  const Outcome outcome =
      Time("-- \"a\"\nSELECT a FROM t ORDER BY a",
           {"--clients=3", "--runs=2", "--warmup=0", "--cache-size=1MB", "--json", "--answers"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr(R"({"name": "\"a\"", "sql": "SELECT a FROM t ORDER BY a")"));
  EXPECT_THAT(outcome.out, ContainsRegex(R"("times_ms": \[([0-9.e-]+, ){5}[0-9.e-]+\])"));
  EXPECT_THAT(outcome.out, HasSubstr(R"("answer": [["1"], ["2"], ["NULL"]])"));
}

TEST_F(BenchmarkToolTest, SettingsHoldForTheQueriesAfterThem) {
  const std::string explain = "EXPLAIN SELECT * FROM t x JOIN t y ON x.a = y.a;";
  const Outcome outcome = Time(explain + "SET join_strategy = 'hash';" + explain,
                               {"--set", "join_strategy=nested_loop", "--json", "--answers"});
  EXPECT_THAT(outcome.out, ContainsRegex("Nested-loop join.*Hash join"));
}

TEST_F(BenchmarkToolTest, GoesOnAfterAFailureAndNeverWrites) {
  const Outcome outcome =
      Time("-- write\nDELETE FROM t;\n-- typo\nSELECT b FROM t;\nSELECT a FROM t");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, ContainsRegex("write +failed\ntypo +failed\nline 5 +3 "));
  EXPECT_THAT(outcome.err, HasSubstr("typo failed: line 4, column 8"));
}

TEST_F(BenchmarkToolTest, RefusesWrongUsage) {
  EXPECT_THAT(Time("-- nothing\nSET threads = 1").err, HasSubstr("holds no query"));
  EXPECT_THAT(Time("SELECT 1", {"--set", "speed=9"}).err, HasSubstr("speed"));
  for (const char* option :
       {"--runs=0", "--clients=0", "--set=x", "--cache-size=big", "--answers"}) {
    EXPECT_EQ(Time("SELECT 1", {option}).status, 2) << option;
  }
}

}  // namespace
}  // namespace starbit

// Runs `starbit advise` as a user would.

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "tests/temp_directory.h"
#include "tests/tools/process.h"

namespace starbit {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// The fewest that get an index.
constexpr int kFactRows = 65'536;
constexpr int kClusteredRows = 2'000'000;

class AdvisorTest : public testing::Test {
 protected:
  Outcome Run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), STARBIT_PROGRAM);
    return Process(directory.path(), arguments).Finish();
  }

  std::string Output(const std::vector<std::string>& arguments) const {
    const Outcome outcome = Run(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::string Sql(const std::string& sql) const {
    return Output({"sql", "db", "--format=csv", "--no-header", "-c", sql});
  }

  // `values` are expressions of the row's number, `i`.
  void Fill(const std::string& table, const std::string& columns, int rows,
            const std::string& values) const {
    Sql("CREATE TABLE " + table + " (" + columns + "); INSERT INTO " + table + " SELECT " + values +
        " FROM numbers(" + std::to_string(rows) + ") AS n (i)");
  }

  // A snowflake without keys, in which `people` has two roles and only one has a telling name.
  void MakeSales() const {
    Fill("countries", "id INT, continent TEXT", 20, "i, 'c' || CAST(i % 5 AS TEXT)");
    Fill("people", "id INT, email TEXT, tier INT, country_id INT", 20'000,
         "i, 'p' || CAST(i AS TEXT), i % 7, i % 20");
    Fill("sale", "id INT, people_id BIGINT, seller INT, qty INT, coupon INT", kFactRows,
         "i, CASE WHEN i < 10 THEN NULL WHEN i < 30 THEN -1 ELSE i * 7919 % 20000 END,"
         " i * 104729 % 20000, i % 200, i * 31 % 1000 + 50000");
  }

  // Visits in date order to shops, which lie in towns and regions.
  void MakeVisits(int rows) const {
    Fill("shop", "id INT PRIMARY KEY, town TEXT, region TEXT", 4000,
         "i, 't' || CAST(i % 40 AS TEXT), 'r' || CAST(i % 8 AS TEXT)");
    Sql("CREATE TABLE visit (day DATE, shop_id INT, kind INT, spent INT) ORDER BY (day);"
        "INSERT INTO visit SELECT DATE '2024-01-01' + CAST(i * 100 // " +
        std::to_string(rows) +
        " AS INT), i * 7919 % 4000, i * 31 % 1009 % 20, i * 577 % 997 FROM numbers(" +
        std::to_string(rows) + ") AS n (i)");
  }

  std::string ClusterKeys() const {
    return Sql("SELECT cluster_by FROM system.tables WHERE name = 'visit'");
  }

  std::string Indexes() const {
    return Sql("SELECT indexed_column, foreign_key FROM system.indexes ORDER BY 1, 2");
  }

  TempDirectory directory;
};

TEST_F(AdvisorTest, FindsRolesAndSnowflakesWithoutMistakingCounts) {
  MakeSales();
  EXPECT_THAT(
      Output({"advise", "db"}),
      AllOf(HasSubstr("sale (people_id) -> people (id): 20 orphans (0.03%), 10 NULLs (0.02%); from "
                      "names and values"),
            HasSubstr("sale (seller) -> people (id): no orphans; from values"),
            HasSubstr("people (country_id) -> countries (id)"), Not(HasSubstr("sale (qty) ->")),
            Not(HasSubstr("(id) ->")), Not(HasSubstr("(tier) ->")),
            HasSubstr("sale (id) is unique in 65536 rows")));
  EXPECT_EQ(Sql("SELECT COUNT(primary_key) FROM system.tables"), "0\n");

  Output({"advise", "db", "--apply"});
  EXPECT_EQ(Sql("SELECT name, primary_key FROM system.tables ORDER BY 1"),
            "countries,id\npeople,id\nsale,\n");
  EXPECT_THAT(Indexes(), HasSubstr("countries.continent,seller\n"));
  EXPECT_THAT(Output({"advise", "db"}), AllOf(Not(HasSubstr("CREATE")), Not(HasSubstr("ALTER"))));
}

TEST_F(AdvisorTest, IndexesOnlyWhatTheQueriesFilter) {
  MakeSales();
  const std::string queries = directory.Write(
      "q.sql",
      "SET threads = 1;"
      "SELECT b.tier, SUM(qty) FROM sale, people b, people AS s"
      " WHERE people_id = b.id AND s.id = seller AND (s.tier = 3 OR s.tier > 5) GROUP BY 1;"
      "SELECT SUM(qty) FROM sale JOIN people p ON p.id = people_id JOIN countries c"
      " ON c.id = country_id WHERE continent = 'p.tier' AND qty < 9 /* AND p.tier = 1 */;"
      "SELECT SUM(qty) FROM sale JOIN people ON people.id = people_id WHERE email = 'p7';"
      "SELECT COUNT(*) FROM sale WHERE coupon IN (50001, 50002)");
  Output({"advise", "db", "--queries", queries, "--apply"});
  EXPECT_EQ(Indexes(),
            "countries.continent,people_id\npeople.tier,seller\nsale.coupon,\nsale.people_id,\n");
}

TEST_F(AdvisorTest, PrintsAScriptThatRunsWhateverTheNames) {
  Fill("\"or\"\"der\nDROP TABLE f; --\"", "\"select\" TEXT, \"a b\" INT, \"it's\" INT", 3000,
       "CAST(i % 100 AS TEXT), i % 30 + i // 300 * 30, i % 2");
  Fill("f", "\"select\" TEXT, \"a b\" INT", kFactRows,
       "CAST(i % 3000 % 100 AS TEXT), i % 30 + i % 3000 // 300 * 30");
  const std::string script = Output({"advise", "db"});
  Output({"sql", "db", "-f", directory.Write("advice.sql", script)});
  EXPECT_EQ(Sql("SELECT table_name, kind, orphan_rows FROM system.indexes"), "f,join,0\n")
      << script;
}

TEST_F(AdvisorTest, ChecksAKeyInAllRowsOfALargeTable) {
  constexpr int kRows = 1'100'000;
  Fill("item", "item_id INT", kRows, "i % " + std::to_string(kRows - 1));
  Fill("sale", "item_id INT", 100, "i % 10");
  EXPECT_THAT(Output({"advise", "db"}), Not(HasSubstr("ALTER")));
  Sql("DELETE FROM item WHERE item_id = 0");
  EXPECT_THAT(Output({"advise", "db"}), HasSubstr("sale (item_id) -> item (item_id): 10 orphans"));
}

TEST_F(AdvisorTest, ClustersByAHierarchyOnlyWhenAsked) {
  MakeVisits(kClusteredRows);
  const std::string query =
      "SELECT SUM(spent) FROM visit JOIN shop ON shop_id = id WHERE town = 't7'";
  const std::string answer = Sql(query);
  const std::string script = Output({"advise", "db", "--apply"});
  EXPECT_THAT(script, AllOf(HasSubstr("-- ALTER TABLE \"visit\" CLUSTER BY (\"day\", "),
                            HasSubstr("-- Expected speed of likely queries: "),
                            HasSubstr("-- OPTIMIZE rewrites all 2000000 rows")));
  EXPECT_EQ(ClusterKeys(), "\n");

  Output({"advise", "db", "--cluster", "--apply"});
  EXPECT_THAT(ClusterKeys(), HasSubstr("visit_by_shop_id_town"));
  EXPECT_EQ(Sql(query), answer);
  EXPECT_THAT(Output({"advise", "db", "--cluster"}),
              AllOf(HasSubstr("The clustering of visit can stay"), Not(HasSubstr("OPTIMIZE"))));
}

TEST_F(AdvisorTest, ProposesAggregateIndexesForTheQueries) {
  MakeVisits(200'000);
  const std::string by_region =
      "SELECT region, month(day), avg(spent) FROM visit JOIN shop ON shop_id = id GROUP BY ALL";
  const std::string queries =
      directory.Write("q.sql", by_region +
                                   "; SELECT max(spent) FROM visit WHERE kind = 3; "
                                   "SELECT shop_id, day, count(*) FROM visit GROUP BY ALL");
  EXPECT_THAT(Output({"advise", "db", "--queries", queries, "--apply"}),
              AllOf(HasSubstr("KB for 640 cells in place of 200000 rows. It answers 2 aggregates"),
                    HasSubstr("-- CREATE AGGREGATE INDEX \"visit_summary\"")));
  EXPECT_THAT(Sql("EXPLAIN " + by_region), Not(HasSubstr("visit_summary")));
  Output({"advise", "db", "--queries", queries, "--aggregates", "--apply"});
  EXPECT_THAT(Sql("EXPLAIN " + by_region), HasSubstr("of aggregate index visit_summary"));
  EXPECT_THAT(Output({"advise", "db", "--queries", queries}), Not(HasSubstr("AGGREGATE")));
}

TEST_F(AdvisorTest, ClustersByWhatTheQueriesFilter) {
  MakeVisits(kClusteredRows);
  const std::string by_kind =
      directory.Write("q.sql", "SELECT SUM(spent) FROM visit WHERE kind = 3");
  const std::string script = Output({"advise", "db", "--queries", by_kind, "--cluster"});
  Output({"sql", "db", "-f", directory.Write("advice.sql", script)});
  EXPECT_THAT(ClusterKeys(), AllOf(HasSubstr("kind"), Not(HasSubstr("shop"))));
  EXPECT_THAT(Output({"advise", "db", "--queries", by_kind}), HasSubstr("can stay"));

  const std::string by_town = directory.Write(
      "q.sql", "SELECT SUM(spent) FROM visit JOIN shop ON shop_id = id WHERE town = 't7'");
  Output({"advise", "db", "--queries", by_town, "--cluster", "--apply"});
  EXPECT_THAT(ClusterKeys(), AllOf(HasSubstr("town"), Not(HasSubstr("kind"))));
}

TEST_F(AdvisorTest, RecognizesAGrainAndLeavesOtherExpressionsAlone) {
  MakeVisits(kClusteredRows);
  const std::string queries =
      directory.Write("q.sql", "SELECT SUM(spent) FROM visit WHERE kind = 3");
  Sql("ALTER TABLE visit CLUSTER BY (date_trunc('month', day))");
  EXPECT_THAT(Output({"advise", "db", "--queries", queries}), HasSubstr("\"kind\");"));
  Sql("ALTER TABLE visit CLUSTER BY (spent % 7)");
  EXPECT_THAT(Output({"advise", "db", "--queries", queries}), HasSubstr("can stay"));
}

TEST_F(AdvisorTest, AdvisesNoClusteringThatCannotGain) {
  MakeVisits(kClusteredRows);
  const std::string queries = directory.Write(
      "q.sql",
      "SELECT SUM(spent) FROM visit WHERE day = DATE '2024-02-02'; SELECT SUM(spent) FROM visit");
  EXPECT_THAT(Output({"advise", "db", "--queries", queries, "--cluster"}),
              AllOf(HasSubstr("No clustering of visit"), Not(HasSubstr("CLUSTER BY"))));
  Sql("DELETE FROM visit WHERE day > DATE '2024-01-20'");
  EXPECT_THAT(Output({"advise", "db", "--cluster"}), Not(HasSubstr("CLUSTER BY")));
}

TEST_F(AdvisorTest, ClustersAFlatTableByItsOwnHierarchy) {
  Fill("visit", "town TEXT, region TEXT, spent INT", kClusteredRows,
       "'t' || CAST(i * 7919 % 40 AS TEXT), 'r' || CAST(i * 7919 % 8 AS TEXT), i % 997");
  EXPECT_THAT(Output({"advise", "db"}), HasSubstr("\"town\");"));
}

TEST_F(AdvisorTest, ReportsBadInputAndChangesNothing) {
  EXPECT_EQ(Run({"advise", "db"}).status, 1);
  EXPECT_FALSE(std::filesystem::exists(directory.PathOf("db")));
  Sql("CREATE TABLE t (a INT); CREATE TABLE u (a INT); INSERT INTO u VALUES (1)");
  EXPECT_THAT(Output({"advise", "db", "--apply"}), HasSubstr("No relationships"));
  EXPECT_THAT(Run({"advise", "db", "--queries", "missing.sql"}).err, HasSubstr("missing.sql"));
  directory.Write("q.sql", "DELETE FROM u;\nSELECT b FROM t");
  EXPECT_THAT(Run({"advise", "db", "--queries", "q.sql", "--apply"}).err,
              HasSubstr("q.sql, line 2, column 8"));
  EXPECT_EQ(Sql("SELECT a FROM u"), "1\n");
}

TEST_F(AdvisorTest, FindsTheRelationshipsOfTheFlights) {
  const char* files = std::getenv("STARBIT_FLIGHTS_DIR");
  if (files == nullptr) GTEST_SKIP() << "set STARBIT_FLIGHTS_DIR to the nycflights13 files";
  for (const std::string table : {"airlines", "airports", "planes", "weather", "flights"}) {
    Output({"load", "db", table, std::string(files) + "/" + table + ".csv.gz", "--null=NA"});
  }
  const std::string script = Output({"advise", "db", "--apply"});
  EXPECT_THAT(script,
              AllOf(HasSubstr("flights (carrier) -> airlines (carrier): no orphans"),
                    HasSubstr("flights (origin) -> airports (faa): no orphans"),
                    HasSubstr("flights (dest) -> airports (faa): 7602 orphans"),
                    HasSubstr("(tailnum) -> planes (tailnum): 50094 orphans (14.87%), 2512 NULLs"),
                    HasSubstr("(origin, time_hour) -> weather (origin, time_hour): 1556 orphans")));
  EXPECT_THAT(Indexes(), AllOf(HasSubstr("planes.engines,tailnum"), Not(HasSubstr("airports.lat")),
                               Not(HasSubstr("weather.month"))));
}

}  // namespace
}  // namespace starbit

// Runs the starbit and starbit-bench programs as a user would.

#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "tests/tools/program_fixture.h"

namespace starbit {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using ProgramsTest = ProgramFixture;

constexpr char kCreateTable[] = "CREATE TABLE t (id INTEGER, name VARCHAR) ORDER BY (id);";
constexpr char kInsertAwkwardRows[] =
    "INSERT INTO t VALUES (1, NULL), (2, ''), (3, 'a,\"b\"'), (4, 'x\ny\t\x1b'), (5, 'NA'),"
    " (600, '東京');";

TEST_F(ProgramsTest, HelpVersionAndWrongUsage) {
  EXPECT_THAT(Output({"--version"}), ContainsRegex("^starbit [0-9]+\\.[0-9]+\\.[0-9]+\n$"));
  for (const std::string command : {"sql", "load", "sync", "check"}) {
    EXPECT_THAT(Output({command, "--help"}), HasSubstr("Example:\n  starbit " + command));
  }
  ExpectError(Run({}), "Usage", 2);
  ExpectError(Run({"slq", "db"}), "slq", 2);
  ExpectError(Run({"sql"}), "DB", 2);
  ExpectError(Run({"sql", "db", "--format", "xml"}), "xml", 2);
  ExpectError(Run({"sql", "db", "-c", "SELECT 1", "-f", "x.sql"}), "excludes", 2);
  ExpectError(Run({"sql", "db", "--format", "csv", "--null", ","}), "--null", 2);
  ExpectError(Run({"load", "db", "t", "t.csv", "--delimiter", "||"}), "--delimiter", 2);
  ExpectError(Run({"sql", "db", "-f", "missing.sql"}), "missing.sql");
  ExpectError(Run({"check", "db"}), "db");
  EXPECT_FALSE(std::filesystem::exists(directory.PathOf("db")));
}

TEST_F(ProgramsTest, EachFormatKeepsValuesApart) {
  EXPECT_EQ(Csv(std::string(kCreateTable) + kInsertAwkwardRows), "");
  const auto select = [&](Arguments options) {
    options.insert(options.begin(), {"sql", "db", "-c", "SELECT name, id FROM t ORDER BY id"});
    return Output(options);
  };
  EXPECT_EQ(select({}),
            "name       |  id\n"
            "-----------+----\n"
            "NULL       |   1\n"
            "           |   2\n"
            "a,\"b\"      |   3\n"
            "x\\ny\\t\\x1b |   4\n"
            "NA         |   5\n"
            "東京       | 600\n"
            "(6 rows)\n");
  EXPECT_EQ(select({"--format", "csv"}),
            "name,id\n,1\n\"\",2\n\"a,\"\"b\"\"\",3\n\"x\ny\t\x1b\",4\nNA,5\n東京,600\n");
  EXPECT_EQ(select({"--format", "tsv", "--no-header", "--null", "NA"}),
            "NA\t1\n\"\"\t2\n\"a,\"\"b\"\"\"\t3\n\"x\ny\t\x1b\"\t4\n\"NA\"\t5\n東京\t600\n");
  EXPECT_EQ(select({"--format", "json"}), R"([{"name":null,"id":1},
{"name":"","id":2},
{"name":"a,\"b\"","id":3},
{"name":"x\ny\t\u001b","id":4},
{"name":"NA","id":5},
{"name":"東京","id":600}]
)");
}

TEST_F(ProgramsTest, JsonIsAlwaysValid) {
  EXPECT_EQ(Output({"sql", "db", "--format", "json"},
                   "SELECT CAST('NaN' AS DOUBLE) AS a, CAST('-Infinity' AS DOUBLE) AS a, TRUE AS "
                   "a_1, CAST(-0.5 AS DECIMAL(1,1)) AS b, DATE '2024-02-29' AS c;"
                   "SELECT 1 WHERE FALSE"),
            R"([{"a":"NaN","a_2":"-Infinity","a_1":true,"b":-0.5,"c":"2024-02-29"}]
[]
)");
}

TEST_F(ProgramsTest, OutputLoadsBackUnchanged) {
  Csv(std::string(kCreateTable) + kInsertAwkwardRows);
  const std::string select = "SELECT * FROM t ORDER BY id";
  const std::string before = Csv(select);
  for (const std::string format : {"csv", "tsv"}) {
    for (const std::string null : {"", "NA"}) {
      Output({"load", "db", "t", "-", "--overwrite", "--null", null},
             Output({"sql", "db", "-c", select, "--format", format, "--null", null}));
      EXPECT_EQ(Csv(select), before) << format << " with --null " << null;
    }
  }
}

TEST_F(ProgramsTest, ScriptStopsAtItsFirstError) {
  directory.Write("script.sql", "\xEF\xBB\xBF" + std::string(kCreateTable) +
                                    "\nINSERT INTO t VALUES (1, ';');\nSELECT nome FROM t;\n"
                                    "INSERT INTO t VALUES (2, 'b');");
  const Outcome outcome = Run({"sql", "db", "-f", "script.sql", "--format", "csv", "--timer"});
  ExpectError(outcome, "line 3");
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, ContainsRegex("1 row affected\nTime: .* ms; read .* peak memory"));
  EXPECT_EQ(Csv("-- A comment.\nSELECT * FROM t"), "1,;\n");
}

TEST_F(ProgramsTest, StatementRunsAsSoonAsItArrives) {
  Process process = Start({"sql", "db", "--format", "csv", "--no-header"});
  process.Write("SELECT 1; SELECT");
  EXPECT_EQ(process.ReadLine(), "1");
  process.Write(" 2;");
  EXPECT_EQ(process.ReadLine(), "2");
  EXPECT_EQ(process.Finish().status, 0);
}

TEST_F(ProgramsTest, CtrlCStopsAnEndlessQuery) {
  Csv(std::string(kCreateTable) + kInsertAwkwardRows);
  std::string tables = "t";
  for (int i = 0; i < 20; ++i) tables += ", t t" + std::to_string(i);
  Process process = Start({"sql", "db", "--format", "csv", "-c", "SELECT t.id FROM " + tables});
  EXPECT_EQ(process.ReadLine(), "id");
  process.Signal(SIGINT);
  ExpectError(process.Finish(), "interrupted");
}

TEST_F(ProgramsTest, CtrlCAbandonsALoadFromAPipe) {
  Csv(kCreateTable);
  Process process = Start({"load", "db", "t", "-", "--no-header"});
  std::string rows;
  for (int i = 0; i < 500'000; ++i) rows += "1,a\n";
  process.Write(rows);  // More than a pipe holds, so the load has begun.
  process.Signal(SIGINT);
  ExpectError(process.Finish(), "interrupted");
  EXPECT_EQ(Csv("SELECT COUNT(*) FROM t"), "0\n");
}

TEST_F(ProgramsTest, FailedWriteIsAnError) {
  for (const std::string redirection : {">/dev/full", ">&-"}) {
    const std::string command = "exec \"$0\" sql db -c 'SELECT 1' " + redirection;
    ExpectError(Start({"-c", command, STARBIT_PROGRAM}, "/bin/sh").Finish(), "cannot write");
  }
  EXPECT_EQ(Output({"check", "db"}), "ok\n");
}

TEST_F(ProgramsTest, LoadCommitsAllFilesOrNone) {
  Csv(kCreateTable);
  directory.Write("a.csv", "name,id\na,1\n");
  directory.Write("b.tbl", "2|b|\n");
  directory.Write("bad.csv", "id,name\n3,c\nfour,d\n");
  directory.Write("empty.csv", "id,name\n");
  EXPECT_THAT(Run({"load", "db", "t", "a.csv", "b.tbl"}).err, HasSubstr("Loaded 2 rows into t"));
  ExpectError(Run({"load", "db", "t", "a.csv", "bad.csv"}),
              "bad.csv, line 3: 'four' in column 1 (id) is not a valid INTEGER");
  ExpectError(Run({"load", "db", "t", "a.csv", "missing.csv"}), "missing.csv");
  ExpectError(Run({"load", "db", "t", "*.tsv"}), "no file matches *.tsv");
  ExpectError(Run({"load", "db", "t", "empty.csv", "--overwrite"}), "--allow-empty");
  EXPECT_EQ(Csv("SELECT * FROM t ORDER BY id"), "1,a\n2,b\n");

  Output({"load", "db", "t", "-", "--overwrite", "--no-header", "--delimiter", ":", "--threads",
          "1", "--memory-limit", "64MB"},
         "7:x,y\n");
  EXPECT_EQ(Csv("SELECT * FROM t"), "7,\"x,y\"\n");
  Output({"load", "db", "t", "empty.csv", "--overwrite", "--allow-empty"});
  EXPECT_EQ(Csv("SELECT COUNT(*) FROM t"), "0\n");
}

TEST_F(ProgramsTest, CheckNamesADamagedFile) {
  Csv("CREATE TABLE t AS SELECT number * number FROM numbers(10000)");
  EXPECT_EQ(Output({"check", "db"}), "ok\n");
  std::filesystem::path part;
  for (const auto& entry : std::filesystem::directory_iterator(directory.PathOf("db"))) {
    if (entry.path().extension() == ".part") part = entry.path();
  }
  std::fstream(part) << "damage";
  const Outcome outcome = Run({"check", "db"});
  ExpectError(outcome, "problem");
  EXPECT_THAT(outcome.out, HasSubstr(part.filename().string()));
}

TEST_F(ProgramsTest, BenchmarkDataFollowsTheRules) {
  const Arguments arguments = {"ssb", "--scale", "0.01", "--runs", "1", "--db", "db"};
  const Outcome outcome = Start(arguments, STARBIT_BENCH_PROGRAM).Finish();
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ContainsRegex("Q4.3.*geometric mean.*10 keys"));
  ExpectError(Start({"ssb", "--scale", "2", "--db", "db"}, STARBIT_BENCH_PROGRAM).Finish(),
              "scale 2");

  EXPECT_EQ(Csv("SELECT COUNT(*), MIN(d_datekey), MAX(d_datekey), MAX(d_weeknuminyear) FROM dates;"
                "SELECT d_yearmonth, d_dayofweek FROM dates WHERE d_datekey = 19940204;"
                "SELECT COUNT(*), COUNT(DISTINCT c_nation), COUNT(DISTINCT c_region) FROM customer;"
                "SELECT COUNT(*), COUNT(DISTINCT p_category), COUNT(DISTINCT p_color),"
                " COUNT(DISTINCT p_type), COUNT(DISTINCT p_container) FROM part;"
                "SELECT COUNT(DISTINCT lo_orderkey), MAX(lo_linenumber), MAX(lo_orderdate),"
                " MAX(lo_quantity), MAX(lo_discount), MIN(lo_custkey % 3), MAX(lo_custkey),"
                " MAX(lo_suppkey) FROM lineorder"),
            "2557,19920101,19981231,53\n"
            "Feb1994,Friday\n"
            "300,25,5\n"
            "2000,25,92,150,40\n"
            "15000,7,19980802,50,10,1,299,20\n");
}

}  // namespace
}  // namespace starbit

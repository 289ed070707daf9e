// The starbit program on a terminal.

#include <sys/stat.h>

#include <fstream>
#include <optional>

#include "tests/tools/program_fixture.h"
#include "tests/tools/terminal.h"

namespace starbit {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class ShellTest : public ProgramFixture {
 protected:
  void Open(int columns = 200) {
    shell.emplace(directory.path(), Arguments{STARBIT_PROGRAM, "sql", "db"}, columns);
    shell->Await("starbit> ");
  }

  // What is shown up to the next prompt.
  std::string Enter(const std::string& keys, const std::string& prompt = "\nstarbit> ") {
    shell->Type(keys + "\r");
    return shell->Await(prompt);
  }

  std::optional<Terminal> shell;
};

TEST_F(ShellTest, StatementsSpanLinesAndErrorsEndOnlyThemselves) {
  Open();
  Enter("SELECT 'a;", "... ");
  EXPECT_THAT(Enter("b' AS x; SELECT 6 * 7;"),
              ContainsRegex("\na;\\\\nb\n.*Time: [0-9.]+ ms.*\n +42\n"));
  EXPECT_THAT(Enter("SELECT nothing;"), HasSubstr("Error: "));
  Enter(".format csv");
  Enter(".timer off");
  EXPECT_THAT(Enter("SELECT 1 AS a, 2 AS b; -- Done."), HasSubstr("\na,b\n1,2\nstarbit> "));
  EXPECT_THAT(Enter(".help"), HasSubstr(".quit"));
  EXPECT_THAT(Enter(".nothing"), HasSubstr("no such command"));
  Enter("BEGIN;", "starbit*> ");
  shell->Type("\x04");
  shell->Await("rolled back");
  EXPECT_EQ(shell->Finish(), 0);
}

TEST_F(ShellTest, LinesAreEditedAndRecalledInLaterRuns) {
  Open();
  Enter("ELECT 40\x01S", "... ");
  EXPECT_THAT(Enter("+ 3\x7f"
                    "2;"),
              HasSubstr(" 42\n"));
  shell->Type(".quit\r");
  EXPECT_EQ(shell->Finish(), 0);
  Open();
  EXPECT_THAT(Enter("\x1b[A\x1b[A"), HasSubstr(" 42\n"));
}

TEST_F(ShellTest, TabCompletesKeywordsTablesAndColumns) {
  Csv("CREATE TABLE sales (quantity INTEGER, quarter INTEGER, \"unit price\" INTEGER, \"order\" "
      "INTEGER);"
      "CREATE TABLE shop (quality INTEGER); INSERT INTO sales VALUES (700, 1, 70, 7)");
  Open();
  EXPECT_THAT(Enter("sele\t quan\t + \"un\t + sales.or\t fro\t sa\t;"), HasSubstr(" 777\n"));
  shell->Type("SELECT sales.qua\t");
  EXPECT_THAT(shell->Await("quarter"), AllOf(HasSubstr("quantity"), Not(HasSubstr("quality"))));
}

TEST_F(ShellTest, TabCompletesFunctionsAndPaths) {
  directory.Write("march sales.csv", "n\n7\n");
  directory.Write("script.sql", "SELECT 6 * 7;");
  Open();
  EXPECT_THAT(Enter("SELECT regexp_rep\t(n::TEXT, '7', 'a\tb') FROM 'mar\t';"),
              HasSubstr("\na\\tb\n"));
  EXPECT_THAT(Enter(".read scr\t"), HasSubstr(" 42\n"));
  EXPECT_THAT(Enter(".read 'no such'"), HasSubstr("no such"));
}

TEST_F(ShellTest, LongTableShowsItsEnds) {
  Open();
  Enter(".maxrows 3");
  EXPECT_THAT(Enter("FROM range(100000);"),
              HasSubstr("\n    0\n    1\n  ...\n99999\n(100000 rows; 3 shown)"));
  EXPECT_THAT(Enter("FROM range(3);"), HasSubstr("\n    0\n    1\n    2\n(3 rows)"));
  Enter(".maxrows 0");
  EXPECT_THAT(Enter("FROM range(100);"), HasSubstr("\n   50\n"));
  EXPECT_THAT(Output({"sql", "db", "-c", "FROM range(100)"}), HasSubstr("\n   50\n"));
}

TEST_F(ShellTest, SchemaIndexesAndVerticalRows) {
  Csv("CREATE SCHEMA s; CREATE TABLE s.t (a INTEGER); CREATE INDEX by_a ON s.t (a); CREATE VIEW v "
      "AS FROM s.t");
  Open();
  EXPECT_THAT(Enter(".schema"),
              AllOf(HasSubstr("CREATE TABLE s.t (a INTEGER);"), HasSubstr("CREATE VIEW v")));
  EXPECT_THAT(Enter(".schema S.T"), Not(HasSubstr("VIEW")));
  EXPECT_THAT(Enter(".schema nothing"), HasSubstr("no table nothing"));
  EXPECT_THAT(Enter(".indexes t"), HasSubstr("by_a"));
  EXPECT_THAT(Enter(".indexes nothing"), HasSubstr("no table nothing"));
  Enter(".format vertical");
  EXPECT_THAT(Enter("SELECT 1 AS a, NULL AS long;"),
              HasSubstr("-- row 1\na    | 1\nlong | NULL\n"));
}

TEST_F(ShellTest, DelimitedTextCannotActOnATerminalOrASpreadsheet) {
  Open();
  Enter(".format csv");
  EXPECT_THAT(Enter("SELECT chr(27) || '[2J' AS a;"), HasSubstr("\n\\x1b[2J\n"));
  EXPECT_EQ(Output({"sql", "db", "--format", "csv", "--guard-formulas", "-c", "SELECT '=1' AS a"}),
            "a\n\"'=1\"\n");
}

TEST_F(ShellTest, TablesFitTheWindowAndShowControlCharacters) {
  directory.Write("a.csv", "n,city,note\n1234567890123456,東京東京東京東京東京東京,\x1b[2J\n");
  Output({"load", "db", "t", "a.csv"});
  Open(44);
  EXPECT_THAT(Enter("SELECT * FROM t;"),
              HasSubstr("               n | city            | note\n"
                        "-----------------+-----------------+--------\n"
                        "1234567890123456 | 東京東京東京東… | \\x1b[2J\n"));
  EXPECT_THAT(Enter("SELECT n, n, n FROM t;"), HasSubstr("(1 row; 2 of 3 columns fit)"));
}

TEST_F(ShellTest, LongStatementShowsProgressAndCtrlCStopsIt) {
  Open();
  for (int round = 0; round < 2; ++round) {
    Enter("SELECT MAX(number % 7) FROM numbers(1000000000000000); CREATE TABLE t (a INTEGER);",
          "Running for ");
    shell->Type("\x03");
    EXPECT_THAT(shell->Await("starbit> "), HasSubstr("interrupted"));
    Enter("SELECT 'dropped", "... ");
    shell->Type("more\x03");
    shell->Await("starbit> ");
  }
  EXPECT_THAT(Enter(".tables"), HasSubstr("(0 rows)"));
}

TEST_F(ShellTest, LoadShowsProgress) {
  ASSERT_EQ(mkfifo(directory.PathOf("pipe").c_str(), 0600), 0);
  Terminal load(directory.path(), {STARBIT_PROGRAM, "load", "db", "t", "pipe"}, 80);
  load.Await("Loading: 0 rows");
  std::ofstream(directory.PathOf("pipe")) << "a\n1\n";
  load.Await("Loaded 1 row into t");
  EXPECT_EQ(load.Finish(), 0);
}

}  // namespace
}  // namespace starbit

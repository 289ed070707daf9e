// Loading, querying and exporting files through the starbit program.

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "tests/tools/program_fixture.h"

namespace starbit {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class FilesTest : public ProgramFixture {
 protected:
  std::string Contents(const std::string& name) const {
    std::ifstream file(directory.PathOf(name));
    return {std::istreambuf_iterator<char>(file), {}};
  }

  Outcome Sql(const std::string& sql, const std::string& input = "") const {
    return Run({"sql", "db", "--format", "csv", "--no-header", "-c", sql}, input);
  }

  void ExpectRoundTrip(const std::string& file, const std::string& options = "") const {
    const std::string columns =
        " (id INTEGER, \"a, \"\"b\"\"\" VARCHAR, f FLOAT, d DOUBLE, m DECIMAL(38,4), u UBIGINT, b "
        "BOOLEAN,"
        " day DATE, t TIMESTAMP);";
    Csv("DROP TABLE IF EXISTS a; DROP TABLE IF EXISTS b; CREATE TABLE a" + columns +
        "CREATE TABLE b" + columns +
        "INSERT INTO a VALUES"
        " (1, '', 0.1, 1.234, 1234567890123456789012345678901234.5678, 18446744073709551615, TRUE,"
        "  '0001-01-01', '9999-12-31 23:59:59.999999'),"
        " (2, 'NA', '-Infinity', 'NaN', -0.001, 0, FALSE, '2024-02-29', '1969-12-31 00:00:00.5'),"
        " (3, ' =\"x\",\t|;\r\n\\\x01東', '1e-45', '-0.0', NULL, NULL, NULL, NULL, NULL),"
        " (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);"
        "COPY a TO '" +
        file + "' " + options + "; COPY b FROM '" + file + "' " + options);
    EXPECT_EQ(Csv("SELECT * FROM b ORDER BY id"), Csv("SELECT * FROM a ORDER BY id"))
        << file << options;
  }
};

TEST_F(FilesTest, OnlyTheLoadCommandNamesOptionsAsFlags) {
  directory.Write("days.csv", "id,day\n1,03/04/2024\n");
  ExpectError(Run({"load", "db", "t", "days.csv"}), "use --date-order dmy or mdy");
  ExpectError(Sql("COPY t FROM 'days.csv'"), "set the option date_order to dmy or mdy");
}

TEST_F(FilesTest, NewTableIsClustered) {
  directory.Write("a.csv", "Shop Id,day\n2,2024-01-01\n1,2024-02-01\n1,2024-01-31\n");
  const Arguments load = {"load",  "db",           "t",
                          "a.csv", "--cluster-by", "date_trunc('month', day), shop id"};
  EXPECT_THAT(Output(load),
              testing::HasSubstr("CLUSTER BY (date_trunc('month', day), \"shop id\")"));
  EXPECT_EQ(Csv("SELECT * FROM t"), "1,2024-01-31\n2,2024-01-01\n1,2024-02-01\n");
  Output(load);
  EXPECT_EQ(Csv("COPY u FROM 'a.csv' (cluster_by 'day'); SELECT cluster_by FROM system.tables "
                "WHERE name = 'u'"),
            "day\n");
  ExpectError(Run({"load", "db", "v", "a.csv", "--cluster-by", "dya"}), "no column or join index");
  ExpectError(Sql("SELECT * FROM read_csv('a.csv', cluster_by = 'day')"), "for COPY FROM only");
  Output({"load", "db", "v", "a.csv"});
  ExpectError(Run({"load", "db", "v", "a.csv", "--cluster-by", "day"}), "is not clustered");
}

TEST_F(FilesTest, NewTableIsPrintedAndHasItsKeys) {
  directory.Write("a.csv", "Order Id,day,zip,price\n2,2024-01-31,10,1.5\n1,2024-02-01,20,2\n");
  const Arguments load = {"load",           "db",
                          "my sale",        "a.csv",
                          "--primary-key",  "order id",
                          "--order-by",     "day,zip",
                          "--partition-by", "EXTRACT(MONTH FROM day)",
                          "--types",        "zip=VARCHAR,price=DECIMAL(5,2)"};
  EXPECT_EQ(
      Output(load),
      "CREATE TABLE \"my sale\" (\n  \"Order Id\" BIGINT,\n  day DATE,\n  zip VARCHAR,\n  price "
      "DECIMAL(5,2)\n"
      ") PRIMARY KEY (\"order id\") ORDER BY (day, zip) PARTITION BY EXTRACT(MONTH FROM day);\n");
  EXPECT_EQ(Csv("SELECT price FROM \"my sale\" ORDER BY day; SELECT COUNT(*) FROM system.parts"),
            "1.50\n2.00\n2\n");
  ExpectError(Run(load), "duplicate primary key");
  ExpectError(Run({"load", "db", "my sale", "a.csv", "--order-by", "zip"}),
              "exists and has the key (day, zip)");
}

TEST_F(FilesTest, FailedLoadCreatesNoTable) {
  directory.Write("a.csv", "id\n1\n1\n");
  ExpectError(Run({"load", "db", "t", "a.csv", "--primary-key", "id"}), "duplicate primary key");
  ExpectError(Run({"load", "db", "t", "a.csv", "--order-by", "key"}), "but the columns are id");
  ExpectError(Run({"load", "db", "t", "a.csv", "--types", "id=WHOLE"}), "WHOLE");
  ExpectError(Run({"load", "db", "t", "a.csv", "--date-order", "myd"}),
              "--date-order must be one of", 2);
  EXPECT_EQ(Csv("SELECT COUNT(*) FROM system.tables"), "0\n");
}

TEST_F(FilesTest, ClosingLineCountsOrphansAndIndexesStayCurrent) {
  Output({"load", "db", "shop", "-", "--primary-key", "id"}, "id,city\n1,Oslo\n2,Rome\n");
  Csv("CREATE TABLE sale (shop_id BIGINT, qty BIGINT);"
      "CREATE JOIN INDEX by_city ON sale(shop.city) FROM sale JOIN shop ON shop_id = id;"
      "INSERT INTO sale VALUES (9, 100)");
  directory.Write("1.part", "qty,shop_id\n5,1\n6,3\n");
  directory.Write("2.part", "{\"shop_id\":1,\"qty\":7}\n{\"qty\":8}\n");
  EXPECT_THAT(
      Run({"load", "db", "sale", "*.part"}).err,
      ContainsRegex(
          "^Loaded 4 rows into sale in [0-9.]+ s; [0-9]+ bytes stored; orphans: 2 in by_city\n$"));
  EXPECT_EQ(Csv("SET join_strategy = 'join_index'; SELECT SUM(qty) FROM sale JOIN shop ON shop_id "
                "= id WHERE city = 'Oslo'"),
            "12\n");
  EXPECT_EQ(Output({"check", "db"}), "ok\n");
}

TEST_F(FilesTest, BatchIsLoadedOnce) {
  directory.Write("a.csv", "id\n1\n");
  directory.Write("bad.csv", "id\nx\n");
  Output({"load", "db", "t", "a.csv", "--batch-id", "monday"});
  const Outcome again = Run({"load", "db", "t", "a.csv", "--batch-id", "monday"});
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.err, HasSubstr("t already has batch 'monday'"));
  ExpectError(Run({"load", "db", "t", "bad.csv", "--batch-id", "tuesday"}), "line 2");
  EXPECT_EQ(Csv("COPY t FROM 'a.csv' (batch_id 'tuesday'); COPY t FROM 'a.csv' (batch_id "
                "'tuesday'); SELECT COUNT(*) FROM t"),
            "2\n");
}

TEST_F(FilesTest, BadRowsAreWrittenAsideAndCounted) {
  Csv("CREATE TABLE t (id INTEGER)");
  directory.Write("a.csv", "id\n1\n=x\n2.5\n");
  ExpectError(Run({"load", "db", "t", "a.csv", "--max-errors", "1", "--rejects", "r.csv"}),
              "line 4");
  EXPECT_FALSE(std::filesystem::exists(directory.PathOf("r.csv")));
  ExpectError(Run({"load", "db", "t", "a.csv", "--max-errors", "2", "--rejects", "./a.csv"}),
              "also being loaded");
  EXPECT_THAT(Run({"load", "db", "t", "a.csv", "--max-errors", "2", "--rejects", "r.csv"}).err,
              ContainsRegex("Loaded 1 row .* 2 bad rows left out and written to r.csv"));
  EXPECT_EQ(Contents("r.csv"),
            "file,line,error,record\n"
            "a.csv,3,'=x' in column 1 (id) is not a valid INTEGER,\"'=x\"\n"
            "a.csv,4,'2.5' in column 1 (id) cannot be stored exactly as INTEGER,2.5\n");
  EXPECT_THAT(Sql("COPY t FROM 'a.csv' (max_errors 2)").err, HasSubstr("bad rows left out: 2"));
}

TEST_F(FilesTest, CutArchiveLoadsNothing) {
  Csv("CREATE TABLE t (number BIGINT); COPY (SELECT * FROM numbers(50000)) TO 'a.csv.gz'");
  const std::string whole = Contents("a.csv.gz");
  directory.Write("cut.csv.gz", whole.substr(0, whole.size() - 9));
  ExpectError(Run({"load", "db", "t", "a.csv.gz", "cut.csv.gz", "--max-errors", "9"}),
              "cut.csv.gz is cut short");
  EXPECT_EQ(Csv("SELECT COUNT(*) FROM t"), "0\n");
}

TEST_F(FilesTest, FilesAreTablesInQueries) {
  directory.Write("a1.csv", "k,v\n1,x\n2,y\n");
  directory.Write("a2.csv", "v,k\nz,2\n");
  EXPECT_EQ(Csv("SELECT COUNT(*) FROM 'a*.csv';"
                "SELECT a.v, b.v FROM 'a1.csv' a JOIN 'a2.csv' b ON a.k = b.k;"
                "SELECT k FROM read_csv('a1.csv', types = 'k=DECIMAL(3,1)') LIMIT 1"),
            "3\ny,z\n1.0\n");
  EXPECT_EQ(Sql("SELECT SUM(n) FROM '-'", "n\n1\n2.5\n").out, "3.5\n");
  ExpectError(Sql("SELECT * FROM 'missing.csv'"), "missing.csv");
  ExpectError(Sql("SELECT * FROM read_csv('a1.csv', max_errors = 1)"), "for COPY FROM only");
  ExpectError(Sql("COPY t FROM 'a1.csv' (delimeter ',')"), "there is no option delimeter");
}

TEST_F(FilesTest, TextLoadsBackUnchanged) {
  for (const char* file : {"x.csv", "x.tsv.gz", "x.tbl.zst", "x.jsonl.lz4"}) ExpectRoundTrip(file);
  ExpectRoundTrip("x.txt", "(delimiter ';', null 'NA', header false)");
  ExpectRoundTrip("x.txt", "(delimiter '.', null '0')");
}

TEST_F(FilesTest, LargeExportKeepsItsOrder) {
  EXPECT_EQ(Csv("SET memory_limit = '16MB'; COPY (SELECT number, number FROM numbers(200000)) TO "
                "'x.csv.zst';"
                "SELECT COUNT(*), SUM(number_2) FROM 'x.csv.zst'; SELECT number FROM 'x.csv.zst' "
                "LIMIT 1 OFFSET 199999"),
            "200000,19999900000\n199999\n");
}

TEST_F(FilesTest, FailedExportLeavesTheOldFile) {
  directory.Write("x.csv", "old");
  ExpectError(Sql("COPY (SELECT CAST(number AS SMALLINT) FROM numbers(99999)) TO 'x.csv'"),
              "SMALLINT");
  EXPECT_EQ(Contents("x.csv"), "old");
  for (const auto& entry : std::filesystem::directory_iterator(directory.path())) {
    EXPECT_NE(entry.path().extension(), ".tmp");
  }
  ExpectError(Sql("COPY (SELECT 1) TO 'db/MANIFEST'"), "in the database's directory");
  ExpectError(Sql("COPY (SELECT 1) TO 'nowhere/x.csv'"), "cannot write nowhere/x.csv");
}

TEST_F(FilesTest, FormulasAreGuardedOnRequest) {
  const std::string copy = "COPY (SELECT '=1+1' AS \"@a\", -1 AS b, 'x;=2' AS c) TO '-'";
  EXPECT_EQ(Csv(copy), "@a,b,c\n=1+1,-1,x;=2\n");
  EXPECT_EQ(Csv(copy + " (guard_formulas)"), "\"'@a\",b,c\n\"'=1+1\",-1,\"x;=2\"\n");
}

class ParquetTest : public FilesTest {
 protected:
  void SetUp() override {
    const std::filesystem::path programs = std::filesystem::path(STARBIT_PROGRAM).parent_path();
    if (!std::filesystem::exists(programs / "../lib/libstarbit_parquet.so")) {
      GTEST_SKIP() << "this build has no Parquet module";
    }
  }
};

TEST_F(ParquetTest, LoadsBackUnchangedWithItsTypes) {
  ExpectRoundTrip("x.parquet");
  const std::string types = "SELECT name, type FROM system.columns WHERE table_name = ";
  Output({"load", "db", "c", "-"}, Contents("x.parquet"));
  EXPECT_EQ(Csv(types + "'c'"), Csv(types + "'a'"));
  for (const std::string codec : {"none", "gzip", "zstd", "lz4"}) {
    EXPECT_EQ(Csv("COPY a TO 'y.parquet' (compression " + codec +
                  "); SELECT COUNT(*) FROM 'y.parquet';"
                  "SELECT day, id FROM 'y.parquet' WHERE b"),
              "4\n0001-01-01,1\n");
  }
  EXPECT_EQ(
      Csv("COPY (SELECT id FROM a WHERE FALSE) TO 'y.parquet'; SELECT COUNT(id) FROM 'y.parquet'"),
      "0\n");
}

TEST_F(ParquetTest, ValuesAreConvertedExactlyOrRefused) {
  Csv("CREATE TABLE t (price DECIMAL(10,2), qty TINYINT NOT NULL, note VARCHAR DEFAULT 'none');"
      "COPY (SELECT CAST(q AS BIGINT) AS qty, CAST(p AS DOUBLE) AS \"PRICE\""
      " FROM (VALUES (1, '19008.1'), (2, '1.005'), (300, '1'), (NULL, '1')) v(q, p)) TO "
      "'x.parquet'");
  ExpectError(
      Run({"load", "db", "t", "x.parquet"}),
      "x.parquet, row 2: '1.005' in column 2 (price) cannot be stored exactly as DECIMAL(10,2)");
  Output({"load", "db", "t", "x.parquet", "--max-errors", "3"});
  EXPECT_EQ(Csv("SELECT * FROM t"), "19008.10,1,none\n");
}

TEST_F(ParquetTest, WideningToDoubleWarnsOfRounding) {
  Csv("COPY (SELECT 9007199254740993 AS n) TO 'x.parquet'; COPY (SELECT 0.5e0 AS n) TO "
      "'y.parquet'");
  EXPECT_THAT(Run({"load", "db", "t", "x.parquet", "y.parquet"}).err,
              testing::HasSubstr("may round numbers of over 15 digits"));
  Output({"load", "db", "u", "x.parquet", "y.parquet", "--types", "n=DECIMAL(20,1)"});
  EXPECT_EQ(Csv("SELECT max(n) FROM u"), "9007199254740993.0\n");
}

TEST_F(ParquetTest, DamageIsAnError) {
  Csv("COPY (SELECT * FROM numbers(1000)) TO 'x.parquet' (compression none)");
  std::string bytes = Contents("x.parquet");
  directory.Write("cut.parquet", bytes.substr(0, bytes.size() / 2));
  bytes[1000] ^= 1;
  directory.Write("flipped.parquet", bytes);
  for (const char* file : {"cut.parquet", "flipped.parquet"})
    ExpectError(Run({"load", "db", "t", file}), file);
  ExpectError(Sql("COPY (SELECT CAST(number AS SMALLINT) FROM numbers(99999)) TO 'y.parquet'"),
              "SMALLINT");
  EXPECT_FALSE(std::filesystem::exists(directory.PathOf("y.parquet")));
}

}  // namespace
}  // namespace starbit

// Folders as tables: globs, Hive keys, partitioned exports and `starbit import`.

#include <filesystem>
#include <string>

#include "tests/tools/program_fixture.h"

namespace starbit {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class FoldersTest : public ProgramFixture {
 protected:
  void Put(const std::string& path, const std::string& contents) {
    std::filesystem::create_directories(
        std::filesystem::path(directory.PathOf(path)).parent_path());
    directory.Write(path, contents);
  }
  bool Exists(const std::string& path) const {
    return std::filesystem::exists(directory.PathOf(path));
  }
};

TEST_F(FoldersTest, TwoStarsReachEveryDepth) {
  Put("a/1.csv", "n\n1\n");
  Put("a/b/2.csv", "n\n2\n");
  Put("a/b/c/d/4.csv", "n\n4\n");
  Put("a/_SUCCESS", "");
  EXPECT_EQ(Csv("SELECT sum(n) FROM 'a/**/*.csv'; SELECT sum(n) FROM 'a'"), "7\n7\n");
  EXPECT_EQ(Csv("SELECT filename FROM read_csv('a/*/*.csv', filename = true)"), "a/b/2.csv\n");
}

TEST_F(FoldersTest, KeysOfFoldersAreColumns) {
  Put("t/year=2023/city=S%C3%A3o%2FPaulo/a.csv", "n\n1\n");
  Put("t/year=2024/city=__HIVE_DEFAULT_PARTITION__/a.csv", "n\n2\n");
  const std::string rows = "1,2023,São/Paulo\n2,2024,\n";
  Output({"load", "db", "made", "t"});
  EXPECT_EQ(Csv("FROM made ORDER BY n"), rows);
  EXPECT_EQ(Csv("TRUNCATE made; COPY made FROM 't/**/*.csv'; FROM made ORDER BY n"), rows);
  EXPECT_EQ(Csv("FROM read_csv('t', hive_partitioning = false) ORDER BY n"), "1\n2\n");
}

TEST_F(FoldersTest, AKeyThatLooksLikeNullIsText) {
  Put("t/k=NA/a.csv", "n\n1\n");
  Put("t/k=1/a.csv", "n\n2\n");
  EXPECT_EQ(Csv("FROM 't' ORDER BY n"), "1,NA\n2,1\n");
}

TEST_F(FoldersTest, ImportUnitesPartsAndRefusesADeltaTable) {
  Put("in/sale/part-0.csv", "id,v\n1,2\n");
  Put("in/sale/part-1.csv", "v,id,w\n4,3,5\n");
  Output({"import", "db", "in"});
  EXPECT_EQ(Csv("SELECT id, v, w FROM sale ORDER BY id"), "1,2,\n3,4,5\n");
  Put("in/sale/_delta_log/0.json", "{}");
  EXPECT_THAT(Run({"import", "other", "in"}).err, HasSubstr("Delta table"));
}

TEST_F(FoldersTest, PartitionedExportLoadsBack) {
  const std::string rows =
      "SELECT * FROM (VALUES (1, '../a=b'), (2, NULL), (3, 'NULL'), (4, '../a=b')) t(n, k)";
  const std::string copy = "COPY (" + rows + ") TO 'out' (FORMAT csv, PARTITION_BY (k)";
  Csv(copy + ")");
  EXPECT_EQ(Csv("FROM 'out' ORDER BY n"), Csv(rows));
  ExpectError(Run({"sql", "db", "-c", copy + ")"}), "overwrite");
  EXPECT_EQ(Csv(copy + ", OVERWRITE); SELECT count(*) FROM 'out'"), "4\n");
  ExpectError(Run({"sql", "db", "-c", "COPY (SELECT 1) TO 'out.xlsx'"}), "xlsx");
  EXPECT_FALSE(Exists("out.xlsx"));
}

TEST_F(FoldersTest, ReplacingPartitionsCanBeRepeated) {
  Csv("CREATE TABLE t (day INTEGER, n INTEGER) PARTITION BY day; INSERT INTO t VALUES (1, 1), (2, "
      "2), (2, 3)");
  Put("night.csv", "day,n\n2,20\n3,30\n");
  for (int run = 0; run < 2; ++run)
    Output({"load", "db", "t", "night.csv", "--replace-partitions"});
  EXPECT_EQ(Csv("FROM t ORDER BY n"), "1,1\n2,20\n3,30\n");
  Csv("CREATE TABLE whole (day INTEGER, n INTEGER)");
  ExpectError(Run({"load", "db", "whole", "night.csv", "--replace-partitions"}), "PARTITION BY");
}

TEST_F(FoldersTest, ImportFindsTheTablesAndTheirStar) {
  Put("in/shop.csv", "shop_id,city\n1,Oslo\n2,Lima\n3,Accra\n");
  Put("in/sale_2023.csv", "shop_id,units\n1,1\n2,2\n1,3\n");
  Put("in/sale_2024.csv", "shop_id,units\n3,1\n2,2\n1,3\n");
  Put("in/visit/day=1/part-0.jsonl", "{\"n\": 5}\n");
  Put("in/notes.md", "Hello");
  EXPECT_THAT(Output({"import", "db", "in", "--apply"}),
              AllOf(HasSubstr("sale (shop_id) -> shop (shop_id): no orphans"),
                    Not(HasSubstr("(units) ->"))));
  EXPECT_EQ(Csv("SELECT name, rows, primary_key FROM system.tables ORDER BY 1"),
            "sale,6,\nshop,3,shop_id\nvisit,1,\n");
  ExpectError(Run({"import", "db", "in"}), "--overwrite");
  EXPECT_THAT(Run({"load", "other", "in/sale_2023.csv", "in/sale_2024.csv"}).err,
              HasSubstr("starbit import"));
}

TEST_F(FoldersTest, FailedFirstLoadLeavesNoDatabase) {
  Put("in/a.csv", "n\n1\n");
  Put("in/b.csv", "n,s\n1,\"open\n");
  ExpectError(Run({"import", "db", "in"}), "b.csv");
  ExpectError(Run({"import", "db", "gs://b/in"}), "only a local folder");
  ExpectError(Run({"load", "db", "t", "in/b.csv"}), "b.csv");
  EXPECT_FALSE(Exists("db"));
}

}  // namespace
}  // namespace starbit

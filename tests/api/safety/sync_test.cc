#include <filesystem>

#include <gmock/gmock.h>

#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/temp_directory.h"

namespace starbit::sync_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SyncTest : public testing::Test {
 protected:
  SyncTest() { Execute("db", "CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1), (2)"); }

  Database Open(const std::string& name) const {
    // Tiny granules keep the parts out of the manifest.
    return Database::Open(directory.PathOf(name), {.granule_rows = 2}).value();
  }
  void Execute(const std::string& name, const std::string& script) const {
    EXPECT_EQ(Open(name).Connect().Execute(script), OkStatus());
  }
  StatusOr<SyncSummary> Sync(const std::string& from, const std::string& to) const {
    return Open(from).SyncTo(directory.PathOf(to));
  }
  Lines RowsIn(const std::string& name) const {
    Connection connection = Open(name).Connect();
    return LinesOrError(connection, "SELECT a FROM t");
  }
  std::string PartIn(const std::string& name) const {
    Connection connection = Open(name).Connect();
    return name + "/" + SortedLines(connection, "SELECT name FROM system.parts").value().at(0);
  }

  TempDirectory directory;
};

TEST_F(SyncTest, CopiesOnlyNewFilesAndSparesReaders) {
  EXPECT_EQ(Sync("db", "copy").value().files_copied, 1);
  EXPECT_EQ(Sync("db", "copy").value().files_copied, 0);
  Execute("db", "INSERT INTO t VALUES (3)");
  EXPECT_EQ(Sync("db", "copy").value().files_copied, 1);

  Connection reader = Open("copy").Connect();
  ASSERT_EQ(reader.Execute("BEGIN"), OkStatus());
  Execute("db", "INSERT OVERWRITE t VALUES (4)");
  EXPECT_EQ(Sync("db", "copy").value().version, Open("db").GetSnapshot()->version());
  EXPECT_THAT(LinesOrError(reader, "SELECT a FROM t"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(RowsIn("copy"), ElementsAre("4"));
}

TEST_F(SyncTest, NeverOverwritesACommit) {
  const auto refusal = [&](const char* from, const char* to) {
    return Sync(from, to).status().ToString();
  };
  ASSERT_TRUE(Sync("db", "old").ok());
  Execute("db", "INSERT INTO t VALUES (3)");
  ASSERT_TRUE(Sync("db", "new").ok());
  EXPECT_THAT(refusal("old", "db"), HasSubstr("commits of its own"));
  EXPECT_THAT(refusal("db", "db"), HasSubstr("commits of its own"));
  EXPECT_THAT(refusal("old", "new"), HasSubstr("it holds version 4"));

  Execute("old", "INSERT INTO t VALUES (5); INSERT INTO t VALUES (6)");
  EXPECT_THAT(refusal("db", "old"), HasSubstr("commits of its own"));
  EXPECT_THAT(refusal("old", "new"), HasSubstr("a copy of another database"));
  EXPECT_THAT(refusal("db", "."), HasSubstr("is not a Starbit database"));
  EXPECT_THAT(RowsIn("new"), ElementsAre("1", "2", "3"));
}

TEST_F(SyncTest, RefusesADamagedSourceAndMendsALostCopy) {
  ASSERT_TRUE(Sync("db", "copy").ok());
  std::filesystem::remove(directory.PathOf(PartIn("copy")));
  EXPECT_EQ(Sync("db", "copy").value().files_copied, 1);

  Execute("db", "INSERT OVERWRITE t VALUES (4)");
  const std::string part = PartIn("db");
  directory.Write(part, std::string(std::filesystem::file_size(directory.PathOf(part)), 'x'));
  EXPECT_THAT(Sync("db", "copy").status().ToString(), HasSubstr(part + " is damaged"));
  EXPECT_THAT(RowsIn("copy"), ElementsAre("1", "2"));
}

}  // namespace
}  // namespace starbit::sync_test

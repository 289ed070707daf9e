// Writes that could lose stored data without saying so.

#include <gmock/gmock.h>

#include "tests/api/api_helpers.h"
#include "tests/temp_directory.h"

namespace starbit::reload_test {
namespace {

using absl::OkStatus;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ReloadTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(db.Execute(R"(
        CREATE TABLE day (id INTEGER PRIMARY KEY, day INTEGER, qty INTEGER) PARTITION BY day;
        CREATE TABLE other AS SELECT 1 AS n;)" +
                         copy),
              OkStatus());
  }

  std::string Rows() { return RowsText(db.Query("FROM day ORDER BY id")); }

  TempDirectory directory;
  const std::string copy = "COPY day FROM '" +
                           directory.Write("day.csv", "id,day,qty\n1,1,5\n2,1,6\n") +
                           "' (batch_id 'monday')";
  Connection db = Database::OpenTemporary().value().Connect();
};

TEST_F(ReloadTest, SkippedBatchAfterARemovalForbidsTheCommit) {
  for (const std::string removal :
       {"ALTER TABLE day DROP PARTITION 1", "DELETE FROM day WHERE id = 1", "DELETE FROM day",
        "INSERT OVERWRITE day VALUES (7, 7, 7), (8, 8, 8), (9, 9, 9)"}) {
    ASSERT_EQ(db.Execute("BEGIN;" + removal + "; INSERT INTO other VALUES (2)"), OkStatus());
    EXPECT_THAT(db.Execute(copy).ToString(), HasSubstr("batch 'monday' was loaded before"));
    EXPECT_EQ(db.Execute("INSERT INTO other VALUES (3)"), OkStatus());
    EXPECT_THAT(db.Commit().ToString(), AllOf(HasSubstr("rolled back"), HasSubstr("'monday'")));
    EXPECT_FALSE(db.in_transaction());
    EXPECT_EQ(Rows(), "1,1,5;2,1,6;") << removal;
  }
  EXPECT_EQ(RowsText(db.Query("FROM other")), "1;");
}

TEST_F(ReloadTest, BatchIsStillSkippedWhereNothingIsLost) {
  for (const std::string before : {"DELETE FROM other", "DELETE FROM day WHERE id = 9",
                                   "ALTER TABLE day DROP PARTITION 2", "UPDATE day SET qty = qty",
                                   "INSERT OR REPLACE INTO day VALUES (1, 1, 5)", "TRUNCATE day"}) {
    EXPECT_EQ(db.Execute("BEGIN;" + before + ";" + copy + "; COMMIT"), OkStatus()) << before;
    EXPECT_EQ(Rows(), "1,1,5;2,1,6;") << before;
  }
}

TEST_F(ReloadTest, ReplacingWithSomeColumnsWarns) {
  const auto warnings = [&](const char* sql) { return db.Query(sql).value().warnings(); };
  const auto resets_qty = ElementsAre(AllOf(HasSubstr("qty"), HasSubstr("ON CONFLICT DO UPDATE")));
  EXPECT_THAT(warnings("INSERT OR REPLACE INTO day (id, day) VALUES (3, 1)"), IsEmpty());
  EXPECT_THAT(warnings("INSERT OR REPLACE INTO day (qty, id, day) VALUES (4, 3, 1)"), IsEmpty());
  EXPECT_THAT(warnings("INSERT OR REPLACE INTO day (id, day) VALUES (1, 1)"), resets_qty);
  EXPECT_THAT(warnings("INSERT OR REPLACE INTO day BY NAME SELECT 2 AS id, 1 AS day"), resets_qty);
  EXPECT_EQ(Rows(), "1,1,NULL;2,1,NULL;3,1,4;");

  const std::vector<std::vector<Scalar>> ids = {{1}, {2}, {8}};
  for (const std::string rows : {"VALUES (?, 1)", "SELECT ?, n FROM other"}) {
    std::vector<std::string> found;
    const auto statement = db.Prepare("INSERT OR REPLACE INTO day (id, day) " + rows).value();
    EXPECT_EQ(db.ExecuteMany(statement, ids, found).value(), 3);
    EXPECT_THAT(found, resets_qty) << rows;
  }
}

}  // namespace
}  // namespace starbit::reload_test

// The space that a transaction takes, and what still works when there is none left.

#include <thread>

#include <gmock/gmock.h>

#include "starbit/database.h"
#include "tests/api/api_helpers.h"
#include "tests/api/safety/simulated_disk.h"

namespace starbit::disk_space_test {
namespace {

using testing::HasSubstr;

class DiskSpaceTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(db.Execute(R"(
        CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
        CREATE TABLE sale (shop_id INTEGER, month INTEGER, qty BIGINT) PARTITION BY month;
        CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
        CREATE INDEX by_qty ON sale (qty);
        INSERT INTO shop SELECT number, 'city ' || number FROM numbers(1000);
        INSERT INTO sale SELECT number % 1000, number % 2, number * number FROM numbers(20000))"),
              OkStatus());
  }
  void TearDown() override { EXPECT_THAT(database.Check().value(), testing::IsEmpty()); }

  SimulatedDisk disk{1};
  Database database =
      Database::Open("/db", {.automatic_merges = false, .granule_rows = 64, .file_system = &disk})
          .value();
  Connection db = database.Connect();
};

TEST_F(DiskSpaceTest, FilesCanBeDroppedOnAFullDisk) {
  for (const char* sql : {"ALTER TABLE sale DROP PARTITION 1", "TRUNCATE shop", "DROP INDEX by_qty",
                          "BEGIN; TRUNCATE sale; COMMIT", "DROP TABLE sale", "DROP TABLE shop"}) {
    disk.Fill();
    EXPECT_EQ(db.Execute("CREATE TABLE more AS FROM numbers(10)").code(),
              absl::StatusCode::kResourceExhausted);
    EXPECT_EQ(db.Execute(sql), OkStatus()) << sql;
  }
  EXPECT_EQ(RowsText(db.Query("SELECT count(*) FROM system.tables")), "0;");
}

TEST_F(DiskSpaceTest, TransactionKeepsOnlyTheFilesThatItCanStillRead) {
  const auto files = [&] { return disk.ListDirectory("/db").value().size(); };
  const size_t before = files();
  ASSERT_EQ(db.Execute("BEGIN; UPDATE sale SET qty = 1"), OkStatus());
  const size_t one_copy = files() - before;
  Result unread = db.Query("SELECT sum(qty) FROM sale").value();
  for (int i = 0; i < 10; ++i) ASSERT_EQ(db.Execute("UPDATE sale SET qty = qty + 1"), OkStatus());
  EXPECT_EQ(files(), before + 3 * one_copy);
  EXPECT_EQ(RowsText(std::move(unread)), "20000;");
  ASSERT_EQ(db.Execute("UPDATE sale SET qty = qty + 1"), OkStatus());
  EXPECT_EQ(files(), before + 2 * one_copy);
  ASSERT_EQ(db.Commit(), OkStatus());
  EXPECT_EQ(RowsText(db.Query("SELECT sum(qty) FROM sale")), "240000;");
}

TEST_F(DiskSpaceTest, FailedMergeShowsUntilItSucceeds) {
  constexpr const char* kFailures =
      "SELECT table_name, attempts, last_error FROM system.failed_merges";
  ASSERT_EQ(db.Execute(R"(CREATE TABLE spare (n INTEGER);
                          CREATE TABLE wide AS SELECT number, sqrt(number) FROM numbers(200000);
                          DELETE FROM wide WHERE number % 2 = 0)"),
            OkStatus());
  Connection merging = Database::Open("/db", {.file_system = &disk}).value().Connect();
  const auto await_failures = [&](bool any) {
    while (RowsText(merging.Query(kFailures)).empty() == any) std::this_thread::yield();
  };
  disk.Fill();
  ASSERT_EQ(merging.Execute("DROP TABLE spare"), OkStatus());
  await_failures(true);
  EXPECT_THAT(RowsText(merging.Query(kFailures)), testing::MatchesRegex("wide,1,.*no space left;"));
  EXPECT_THAT(RowsText(merging.Query("SELECT last_time > '2020-01-01' FROM system.failed_merges")),
              HasSubstr("true"));
  disk.Heal();
  ASSERT_EQ(merging.Execute("DROP TABLE sale"), OkStatus());
  await_failures(false);
  EXPECT_EQ(RowsText(merging.Query("SELECT max(deleted_rows) FROM system.tables")), "0;");
}

}  // namespace
}  // namespace starbit::disk_space_test

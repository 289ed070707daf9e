#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

#include "tests/api/api_helpers.h"

namespace starbit {
namespace {

using testing::HasSubstr;
using ConnectionTest = StarFixture;

Batch Sequence(int64_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return Batch::Make({{"n", numbers}}).value();
}

TEST_F(ConnectionTest, ParametersKeepTheirTypes) {
  using std::chrono::sys_days;
  const sys_days day = std::chrono::year(2024) / 2 / 29;
  EXPECT_EQ(
      RowsText(db.Query("SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?",
                        {nullptr, true, -7, UINT64_MAX, 0.5, "it's ?", Scalar::Decimal(-1995, 2),
                         day, Scalar::Timestamp(day + std::chrono::seconds(1))})),
      "NULL,true,-7,18446744073709551615,0.5,it's ?,-19.95,2024-02-29,2024-02-29 00:00:01;");
  EXPECT_THAT(RowsText(db.Query("SELECT ?, ?", {1, "\xFF"})), HasSubstr("parameter 2"));
  EXPECT_THAT(RowsText(db.Query("SELECT ?", {sys_days(std::chrono::days(1 << 30))})),
              HasSubstr("out of range for DATE"));
  EXPECT_THAT(RowsText(db.Query("SELECT ?", {Scalar::Decimal(1, 39)})), HasSubstr("not a type"));
}

TEST_F(ConnectionTest, APreparedStatementOutlivesItsTextAndConnection) {
  const PreparedStatement statement =
      database.Connect().Prepare(std::string("SELECT id FROM shop WHERE city = ?")).value();
  EXPECT_EQ(statement.parameter_count(), 1);
  EXPECT_EQ(RowsText(db.Query(statement, {"Lima"})), "2;");
  EXPECT_EQ(RowsText(db.Query(statement, {"' OR '' = '"})), "");
  EXPECT_THAT(RowsText(db.Query(statement)), HasSubstr("1 parameter"));
}

TEST_F(ConnectionTest, PeekingLeavesRowsUnread) {
  ASSERT_TRUE(db.Append("t", Sequence(10'000), {.create_if_missing = true}).ok());
  Result result = db.Query("SELECT n FROM t").value();
  int64_t next = 0;
  for (size_t step = 1; next < 10'000; step *= 3) {
    const Batch ahead = result.Peek(2 * step).value();
    ASSERT_EQ(ahead.row_count(), std::min<size_t>(2 * step, 10'000 - next));
    EXPECT_EQ(ahead.column(0).int64s().back(), next + std::ssize(ahead.column(0).int64s()) - 1);
    const Batch batch = *result.Next(step).value();
    EXPECT_LE(batch.row_count(), step);
    for (const int64_t n : batch.column(0).int64s()) ASSERT_EQ(n, next++);
  }
  EXPECT_EQ(result.Peek(5)->row_count(), 0);
  EXPECT_EQ(*result.Next(), std::nullopt);
  EXPECT_EQ(result.stats().morsels_done, result.stats().morsels_total);
}

TEST_F(ConnectionTest, CancellingStopsOneResultAndInterruptingAll) {
  Result first = db.Query("SELECT * FROM sale").value();
  Result second = db.Query("SELECT id FROM shop").value();
  Result third = db.Query("SELECT id FROM shop").value();
  first.Cancel();
  EXPECT_TRUE(absl::IsCancelled(first.Next().status()));
  EXPECT_EQ(RowsText(std::move(second)), "1;2;");
  db.Interrupt();
  EXPECT_TRUE(absl::IsCancelled(third.Next().status()));
  EXPECT_EQ(RowsText(db.Query("SELECT 1")), "1;");
}

TEST_F(ConnectionTest, ConcurrentWatcherSeesProgressAndInterrupts) {
  ASSERT_TRUE(db.Append("t", Sequence(100'000), {.create_if_missing = true}).ok());
  EXPECT_EQ(db.progress().rows_written, 100'000);
  std::jthread watcher([&] {
    while (db.progress().rows_read == 0) std::this_thread::yield();
    db.Interrupt();
  });
  EXPECT_THAT(RowsText(db.Query("SELECT COUNT(*) FROM t a, t b, t c WHERE a.n + b.n + c.n < 0")),
              HasSubstr("CANCELLED"));
}

TEST_F(ConnectionTest, ASnapshotSurvivesWritesAndMerges) {
  const DatabaseSnapshot snapshot = database.GetSnapshot().value();
  ASSERT_EQ(db.Execute("DELETE FROM sale WHERE qty > 3; OPTIMIZE TABLE sale; DROP TABLE shop"),
            absl::OkStatus());
  EXPECT_GT(database.GetSnapshot()->version(), snapshot.version());
  Connection old = snapshot.Connect();
  EXPECT_EQ(RowsText(old.Query("SELECT SUM(qty) FROM sale JOIN shop ON shop_id = id")), "15;");
  EXPECT_TRUE(absl::IsFailedPrecondition(old.Truncate("sale")));
  EXPECT_TRUE(absl::IsFailedPrecondition(old.Execute("OPTIMIZE TABLE sale")));
}

TEST_F(ConnectionTest, AFailedStatementLeavesItsTransactionOpen) {
  ASSERT_TRUE(db.Begin().ok());
  ASSERT_TRUE(db.Truncate("sale").ok());
  EXPECT_TRUE(IsConstraintViolation(db.Execute("INSERT INTO shop (id) VALUES (1)")));
  EXPECT_TRUE(db.in_transaction());
  EXPECT_EQ(RowsText(database.Connect().Query("SELECT COUNT(*) FROM sale")), "4;");
  ASSERT_TRUE(db.Commit().ok());
  EXPECT_EQ(RowsText(database.Connect().Query("SELECT COUNT(*) FROM sale")), "0;");
}

TEST_F(ConnectionTest, AMovedFromConnectionFails) {
  const Connection other = std::move(db);
  EXPECT_TRUE(absl::IsFailedPrecondition(db.Execute("SELECT 1")));
}

TEST(DatabaseTest, AResultOutlivesItsDatabase) {
  absl::StatusOr<Result> result = [] {
    Connection db = Database::OpenTemporary()->Connect();
    EXPECT_TRUE(db.Append("t", Sequence(3), {.create_if_missing = true}).ok());
    return db.Query("SELECT n FROM t");
  }();
  EXPECT_EQ(RowsText(std::move(result)), "0;1;2;");
}

// Each commit adds rows whose quantities cancel out, so a reader that saw part of one would notice.
TEST(DatabaseTest, SixteenConcurrentReadersSeeWholeAppends) {
  constexpr int kAppends = 40;
  constexpr int kRows = 400;
  const Database database = Database::OpenTemporary({.granule_rows = 64}).value();
  Connection writer = database.Connect();
  ASSERT_EQ(writer.Execute(R"(
      CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
      CREATE TABLE sale (shop_id INTEGER, qty INTEGER);
      CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
      INSERT INTO shop VALUES (0, 'Oslo'), (1, 'Lima'))"),
            absl::OkStatus());
  const PreparedStatement query =
      writer
          .Prepare(
              "SELECT COUNT(*), COALESCE(SUM(qty), 0) FROM sale JOIN shop ON shop_id = id "
              "WHERE city = ?")
          .value();

  std::atomic<int> committed = 0;
  std::atomic<int> answers = 0;
  const auto read = [&](const std::stop_token& stop) {
    Connection db = database.Connect();
    while (!stop.stop_requested()) {
      const int at_least = committed * kRows / 2;
      const std::string text = RowsText(db.Query(query, {answers % 2 == 0 ? "Oslo" : "Lima"}));
      ++answers;
      EXPECT_THAT(text, testing::EndsWith(",0;"));
      EXPECT_EQ(std::atoi(text.c_str()) % (kRows / 2), 0);
      EXPECT_GE(std::atoi(text.c_str()), at_least);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  std::vector<std::jthread> readers(16);
  for (std::jthread& reader : readers) reader = std::jthread(read);

  std::vector<int32_t> shops(kRows);
  std::vector<int32_t> quantities(kRows);
  for (int append = 1; append <= kAppends; ++append) {
    for (int row = 0; row < kRows; ++row) {
      shops[row] = row % 2;
      quantities[row] = row < kRows / 2 ? append : -append;
    }
    ASSERT_TRUE(
        writer.Append("sale", *Batch::Make({{"shop_id", shops}, {"qty", quantities}})).ok());
    ++committed;
    while (answers < 16 * append) std::this_thread::yield();
  }
  readers.clear();
  EXPECT_EQ(RowsText(writer.Query(query, {"Oslo"})), "8000,0;");
  EXPECT_THAT(database.Check().value(), testing::IsEmpty());
}

}  // namespace
}  // namespace starbit

// Readers, writers and merges at once. A second Database on one directory shares only files and
// locks with the first, as another process does.

#include <atomic>
#include <filesystem>
#include <functional>
#include <random>
#include <thread>

#include <gmock/gmock.h>

#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/temp_directory.h"
#include "tests/test_seed.h"

namespace starbit::concurrency_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ConcurrentTest : public testing::Test {
 protected:
  ConcurrentTest() {
    EXPECT_EQ(database.Connect().Execute(R"(
      CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
      CREATE TABLE sale (n INTEGER, shop_id INTEGER, qty INTEGER) ORDER BY (shop_id);
      CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
      INSERT INTO shop VALUES (0, 'a'), (1, 'a'), (2, 'b'), (3, 'b'), (4, 'c'), (5, 'c');
      INSERT INTO sale VALUES (-1, 0, 0))"),
              OkStatus());
  }

  Database Open(const std::string& name = "db", int timeout_ms = 30'000) const {
    return Database::Open(directory.PathOf(name),
                          {.lock_timeout = std::chrono::milliseconds(timeout_ms),
                           .granule_rows = 2,
                           .max_part_rows = 64})
        .value();
  }

  size_t CountFiles() const {
    const std::filesystem::directory_iterator files(directory.PathOf("db"));
    return std::distance(begin(files), end(files));
  }

  TempDirectory directory;
  Database database = Open();
};

// Each transaction keeps the sum of all quantities at zero. Returns the rows that it leaves.
int WriteBalancedSales(const Database& database, int first, int count, uint32_t seed) {
  std::mt19937 random(seed);
  Connection connection = database.Connect();
  int rows = 0;
  for (int n = first; n < first + count; ++n) {
    const bool deletes = n >= first + 3 && n % 2 == 0;
    const std::string script = StrCat(
        "BEGIN; INSERT INTO sale VALUES (", n, ", ", random() % 7, ", 5);",
        "UPDATE shop SET city = '", std::string(1, "abc"[random() % 3]),
        "' WHERE id = ", random() % 6, "; INSERT INTO sale VALUES (", n, ", ", random() % 7,
        ", -5);", deletes ? StrCat("DELETE FROM sale WHERE n = ", n - 3, ";") : "", "COMMIT");
    EXPECT_EQ(connection.Execute(script), OkStatus());
    rows += deletes ? 0 : 2;
  }
  return rows;
}

void ExpectConsistent(const Database& database) {
  Connection connection = database.Connect();
  const auto sales_by = [&](const char* strategy) {
    EXPECT_EQ(connection.Execute(StrCat("SET join_strategy = '", strategy, "'")), OkStatus());
    return SortedLines(connection,
                       "SELECT n, qty, city FROM sale JOIN shop ON shop_id = id WHERE city < 'c'");
  };
  ASSERT_EQ(connection.Execute("BEGIN"), OkStatus());
  const StatusOr<Lines> indexed = sales_by("join_index");
  EXPECT_THAT(LinesOrError(connection, "SELECT sum(qty) FROM sale"), ElementsAre("0"));
  ASSERT_EQ(indexed.status(), OkStatus());
  EXPECT_EQ(*indexed, sales_by("hash").value_or(Lines{"failed"}));
}

TEST_F(ConcurrentTest, ReadersSeeWholeCommitsWhileWritersAndMergesRun) {
  const uint32_t seed = TestSeed();
  const Database other = Open();
  ASSERT_TRUE(other.SyncTo(directory.PathOf("replica")).ok());
  const Database replica = Open("replica");

  const std::vector<std::function<void()>> chores = {
      [&] { ExpectConsistent(database); },
      [&] { ExpectConsistent(database); },
      [&] { ExpectConsistent(other); },
      [&] { ExpectConsistent(replica); },
      [&] { EXPECT_EQ(other.Connect().Execute("OPTIMIZE TABLE sale"), OkStatus()); },
      [&] { EXPECT_EQ(other.SyncTo(directory.PathOf("replica")).status(), OkStatus()); },
      [&] { EXPECT_EQ(database.Check().value(), Lines()); },
  };
  std::atomic<int> rows = 1;
  {
    std::vector<std::jthread> threads;
    threads.reserve(chores.size());
    for (const std::function<void()>& chore : chores) {
      threads.emplace_back([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
          chore();
        }
      });
    }
    const std::jthread second([&] { rows += WriteBalancedSales(other, 1000, 50, seed + 1); });
    rows += WriteBalancedSales(database, 0, 50, seed);
  }
  Connection connection = database.Connect();
  EXPECT_THAT(LinesOrError(connection, "SELECT count(*) FROM sale"),
              ElementsAre(std::to_string(rows)));
  EXPECT_EQ(database.Check().value(), Lines());
}

TEST_F(ConcurrentTest, SecondWriterWaitsItsTurnUpToTheTimeout) {
  Connection first = database.Connect();
  ASSERT_EQ(first.Execute("BEGIN; INSERT INTO shop VALUES (6, 'd')"), OkStatus());
  Connection impatient = Open("db", 20).Connect();
  EXPECT_THAT(impatient.Execute("DELETE FROM shop").ToString(),
              testing::MatchesRegex("UNAVAILABLE: .* locked by another writer.*"));
  EXPECT_THAT(LinesOrError(impatient, "SELECT count(*) FROM shop"), ElementsAre("6"));

  std::jthread patient([&] {
    EXPECT_EQ(Open().Connect().Execute("UPDATE shop SET city = 'e' WHERE id = 6"), OkStatus());
  });
  ASSERT_EQ(first.Execute("COMMIT"), OkStatus());
  patient.join();
  EXPECT_THAT(LinesOrError(first, "SELECT city FROM shop WHERE id = 6"), ElementsAre("e"));
}

TEST_F(ConcurrentTest, TransactionCannotWriteAfterWhatItReadHasChanged) {
  Connection reader = database.Connect();
  Connection writer = Open().Connect();
  ASSERT_EQ(reader.Execute("BEGIN; SELECT * FROM shop"), OkStatus());
  ASSERT_EQ(writer.Execute("DELETE FROM shop WHERE id = 5"), OkStatus());
  EXPECT_THAT(LinesOrError(reader, "SELECT count(*) FROM shop"), ElementsAre("6"));
  EXPECT_THAT(reader.Execute("DELETE FROM sale").ToString(), HasSubstr("has changed"));

  // Neither a merge nor a write to another table is in the way.
  ASSERT_EQ(reader.Execute("ROLLBACK; BEGIN; SELECT * FROM shop"), OkStatus());
  ASSERT_EQ(writer.Execute("OPTIMIZE TABLE shop; DELETE FROM sale"), OkStatus());
  EXPECT_EQ(reader.Execute("INSERT INTO sale VALUES (1, 1, 1); COMMIT"), OkStatus());
}

TEST_F(ConcurrentTest, FilesStayForAReaderAndGoAfterIt) {
  Connection reader = Open().Connect();
  ASSERT_EQ(reader.Execute("BEGIN"), OkStatus());
  ASSERT_EQ(Open().Connect().Execute("DROP TABLE sale; DROP TABLE shop"), OkStatus());
  EXPECT_THAT(LinesOrError(reader, "SELECT city FROM sale JOIN shop ON shop_id = id"),
              ElementsAre("a"));
  ASSERT_EQ(reader.Execute("COMMIT"), OkStatus());
  database = Open();
  ASSERT_EQ(Open().Connect().Execute("CREATE TABLE empty (a INTEGER)"), OkStatus());
  EXPECT_EQ(CountFiles(), 2);
}

}  // namespace
}  // namespace starbit::concurrency_test

// Writers and readers as real processes, which are short-lived or get killed.

#include <chrono>
#include <csignal>
#include <filesystem>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "tests/temp_directory.h"
#include "tests/test_seed.h"
#include "tests/tools/process.h"

namespace starbit::kill_test {
namespace {

class KillTest : public testing::Test {
 protected:
  KillTest() {
    Sql(R"(CREATE TABLE shop (id INTEGER PRIMARY KEY, last_sale INTEGER);
           CREATE TABLE sale (n INTEGER PRIMARY KEY, shop_id INTEGER);
           CREATE JOIN INDEX by_last ON sale (shop.last_sale) FROM sale JOIN shop ON shop_id = id;
           INSERT INTO shop VALUES (1, 0), (2, -1))");
  }

  Process StartShell() const {
    return {directory.path(), {STARBIT_PROGRAM, "sql", "db", "--format", "csv", "--no-header"}};
  }

  std::string Output(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), STARBIT_PROGRAM);
    const Outcome outcome = Process(directory.path(), std::move(arguments)).Finish();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::string Sql(const std::string& sql, const std::string& database = "db") const {
    return Output({"sql", database, "--format", "csv", "--no-header", "-c", sql});
  }

  size_t CountFiles() const {
    const std::filesystem::directory_iterator files(directory.PathOf("db"));
    return std::distance(begin(files), end(files));
  }

  // Adds sale `n` and notes it in its shop, and then prints `n`.
  static std::string Sell(int n) {
    const std::string text = std::to_string(n);
    return "BEGIN; INSERT INTO sale VALUES (" + text + ", 1); UPDATE shop SET last_sale = " + text +
           " WHERE id = 1; COMMIT; SELECT " + text + ";\n";
  }

  TempDirectory directory;
};

TEST_F(KillTest, AcknowledgedCommitsSurviveAndOthersAreWholeOrAbsent) {
  std::mt19937 random(TestSeed());
  int sales = 0;
  for (int round = 0; round < 25 && !HasFailure(); ++round) {
    Process writer = StartShell();
    for (int i = 1; i <= 60; ++i) {
      writer.Write(Sell(sales + i) + (random() % 16 == 0 ? "OPTIMIZE TABLE sale;\n" : ""));
    }
    std::string printed = writer.ReadLine() + "\n";
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 10'000));
    writer.Signal(SIGKILL);
    printed += writer.Finish().out;
    const int acknowledged =
        sales + static_cast<int>(std::count(printed.begin(), printed.end(), '\n'));

    sales = std::stoi(Sql("SELECT last_sale FROM shop WHERE id = 1"));
    EXPECT_THAT(sales, testing::AnyOf(acknowledged, acknowledged + 1));
    const std::string count = std::to_string(sales);
    EXPECT_EQ(Sql("SET join_strategy = 'join_index'; SELECT count(*) FROM sale; SELECT count(*) "
                  "FROM sale JOIN shop ON shop_id = id WHERE last_sale = " +
                  count),
              count + "\n" + count + "\n");
    EXPECT_EQ(Output({"check", "db"}), "ok\n");
  }
  Sql("DROP TABLE sale; DROP TABLE shop");
  EXPECT_EQ(CountFiles(), 2);
}

TEST_F(KillTest, KilledReaderAndWriterLeaveNoLock) {
  Process reader = StartShell();
  reader.Write("BEGIN; SELECT count(*) FROM shop;\n");
  ASSERT_EQ(reader.ReadLine(), "2");
  Process writer = StartShell();
  writer.Write("BEGIN; DELETE FROM shop WHERE id = 1; SELECT count(*) FROM shop;\n");
  ASSERT_EQ(writer.ReadLine(), "1");
  for (Process* process : {&reader, &writer}) {
    process->Signal(SIGKILL);
    EXPECT_EQ(process->Finish().status, -SIGKILL);
  }
  EXPECT_EQ(Sql("SELECT count(*) FROM shop; DROP TABLE sale; DROP TABLE shop"), "2\n");
  EXPECT_EQ(CountFiles(), 2);
}

TEST_F(KillTest, ShortLivedWritersKeepPartsFew) {
  for (int n = 1; n <= 60; ++n) Sql(Sell(n));
  EXPECT_LE(std::stoi(Sql("SELECT max(parts) FROM system.tables")), 10);
  EXPECT_LE(CountFiles(), 50);

  EXPECT_THAT(Output({"sync", "db", "backup/db"}), testing::HasSubstr("copied"));
  EXPECT_THAT(Output({"sync", "db", "backup/db"}), testing::HasSubstr("copied 0 files"));
  EXPECT_EQ(Sql("SELECT count(*) FROM sale", "backup/db"), "60\n");
}

}  // namespace
}  // namespace starbit::kill_test

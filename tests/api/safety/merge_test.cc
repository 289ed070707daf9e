// Merges and index rebuilds with a write placed between their work and their commit, and the part
// counts that the merge policy leaves.

#include "table/merge.h"

#include <sys/wait.h>
#include <unistd.h>

#include <optional>
#include <thread>

#include <gmock/gmock.h>

#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/temp_directory.h"

namespace starbit::merge_test {
namespace {

using testing::ElementsAre;

struct Race {
  const char* write;
  bool commits;  // Whether the chore's work is still of use.
};

// Runs the chore that OPTIMIZE would pick for `sale`, with `write` just before its commit. Returns
// whether it has committed.
bool RunChoreAround(const std::string& path, const Database& database, const char* write,
                    uint64_t memory_limit_bytes = UINT64_MAX, const DatabaseOptions& options = {}) {
  const auto versions = VersionSet::Open(std::make_shared<Directory>(path, options)).value();
  const Snapshot snapshot = versions->Pin().value();
  const Table& sale = *snapshot.manifest().FindTable("sale");
  const WorkContext work{.memory = MemoryBudget(memory_limit_bytes)};
  const Chore chore = PickChore(snapshot, sale, Effort::kThorough, work).value().value();
  Version written = 0;
  EXPECT_EQ(RunChore(snapshot, sale.id, chore, work,
                     [&] {
                       EXPECT_EQ(database.Connect().Execute(write), OkStatus());
                       written = database.GetSnapshot()->version();
                       return Transaction::Begin(*versions, {}, work.cancellation);
                     })
                .status(),
            OkStatus());
  return database.GetSnapshot()->version() > written;
}

Lines SalesByCity(const Database& database) {
  Connection connection = database.Connect();
  EXPECT_EQ(connection.Execute("SET join_strategy = 'join_index'"), OkStatus());
  return LinesOrError(connection, "SELECT * FROM sale JOIN shop ON shop_id = id WHERE city > 'a'");
}

void ExpectRaceIsHarmless(const char* state, const Race& race) {
  SCOPED_TRACE(race.write);
  const TempDirectory directory;
  const Database raced = Database::Open(directory.path(), {.automatic_merges = false}).value();
  const Database quiet = Database::OpenTemporary({.automatic_merges = false}).value();
  for (const Database& database : {raced, quiet}) {
    ASSERT_EQ(database.Connect().Execute(StrCat(R"(
      CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
      CREATE TABLE sale (n INTEGER, shop_id INTEGER, note VARCHAR) ORDER BY (n);
      CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
      INSERT INTO shop VALUES (1, 'a'), (2, 'b');
      INSERT INTO sale VALUES (1, 1, 'x'), (3, 2, 'y'), (5, 2, 'z'), (7, 3, NULL);
      UPDATE shop SET city = 'c' WHERE id = 1;)",
                                                state)),
              OkStatus());
  }
  EXPECT_EQ(RunChoreAround(directory.path(), raced, race.write), race.commits);
  ASSERT_EQ(quiet.Connect().Execute(race.write), OkStatus());
  EXPECT_EQ(SalesByCity(raced), SalesByCity(quiet));
  EXPECT_EQ(raced.Check().value(), Lines());
}

TEST(MergeRaceTest, WriteBeforeTheCommitIsKept) {
  constexpr auto kRaces = std::to_array<Race>({
      {"DELETE FROM sale WHERE n IN (4, 5)", true},
      {"UPDATE sale SET shop_id = 1 WHERE n = 7", true},
      {"INSERT OVERWRITE shop VALUES (1, 'a'), (3, 'd')", true},
      {"ALTER TABLE sale DROP COLUMN note; ALTER TABLE sale ADD note INTEGER DEFAULT 9", true},
      {"DELETE FROM sale WHERE n % 2 = 1", false},
      {"CREATE INDEX by_note ON sale (note)", false},
      {"DROP INDEX by_city", false},
      {"DROP TABLE sale", false},
  });
  for (const Race& race : kRaces) {
    ExpectRaceIsHarmless("", race);  // A rebuild.
    ExpectRaceIsHarmless(
        "INSERT INTO sale VALUES (2, 1, 'u'), (4, 2, 'v'), (6, 3, 'w'); DELETE FROM sale WHERE n = "
        "3",
        race);
  }
}

// Each of the four parts spans all cities, and the first step takes the lowest rows of each.
void ExpectRaceWithRedistributionIsHarmless(int earlier_steps, const Race& race) {
  SCOPED_TRACE(StrCat(race.write, " after ", earlier_steps, " steps"));
  const DatabaseOptions options = {
      .automatic_merges = false, .granule_rows = 4, .max_part_rows = 8};
  const TempDirectory directory;
  const Database raced = Database::Open(directory.path(), options).value();
  const Database quiet = Database::OpenTemporary(options).value();
  for (const Database& database : {raced, quiet}) {
    ASSERT_EQ(database.Connect().Execute(R"(
      SET threads = 1;
      BEGIN;
      CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
      CREATE TABLE sale (n INTEGER PRIMARY KEY, shop_id INTEGER, note VARCHAR);
      CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
      ALTER TABLE sale CLUSTER BY (by_city);
      INSERT INTO shop VALUES (0, 'e'), (1, 'd'), (2, 'c'), (3, 'b');
      INSERT INTO sale SELECT number, number % 4, 'x' FROM numbers(32);
      COMMIT)"),
              OkStatus());
  }
  const auto step_around = [&](const char* write) {
    return RunChoreAround(directory.path(), raced, write, UINT64_MAX, options);
  };
  for (int i = 0; i < earlier_steps; ++i) ASSERT_TRUE(step_around("SELECT 1"));
  EXPECT_EQ(step_around(race.write), race.commits);
  ASSERT_EQ(quiet.Connect().Execute(race.write), OkStatus());
  EXPECT_EQ(SalesByCity(raced), SalesByCity(quiet));
  EXPECT_EQ(raced.Check().value(), Lines());

  Connection connection = raced.Connect();
  ASSERT_EQ(connection.Execute("OPTIMIZE TABLE sale"), OkStatus());
  EXPECT_THAT(
      LinesOrError(connection, "SELECT deleted_rows FROM system.tables WHERE name = 'sale'"),
      ElementsAre("0"));
  EXPECT_EQ(SalesByCity(raced), SalesByCity(quiet));
  EXPECT_EQ(raced.Check().value(), Lines());
}

TEST(MergeRaceTest, WriteDuringARedistributionIsKept) {
  constexpr auto kRaces = std::to_array<Race>({
      {"DELETE FROM sale WHERE n % 3 = 0", true},
      {"DELETE FROM sale WHERE shop_id >= 2", true},  // All that the step takes.
      {"DELETE FROM sale WHERE shop_id < 2", true},   // All that the second step leaves.
      {"UPDATE sale SET shop_id = 3 - shop_id WHERE n % 5 < 2", true},
      {"INSERT OR REPLACE INTO sale VALUES (2, 0, 'y'), (3, 1, 'y'), (40, 3, 'y')", true},
      {"UPDATE shop SET city = 'z' WHERE id >= 2", true},
      {"INSERT OVERWRITE shop VALUES (0, 'b'), (2, 'f'), (3, NULL)", true},
      {"ALTER TABLE sale CLUSTER BY (n % 3, by_city)", true},
      {"ALTER TABLE sale CLUSTER BY ()", true},
      {"ALTER TABLE sale DROP COLUMN note; ALTER TABLE sale ADD note INTEGER DEFAULT 9", true},
      {"DELETE FROM sale WHERE n < 8", false},
      {"TRUNCATE TABLE sale", false},
      {"DROP INDEX by_city", false},
  });
  for (const Race& race : kRaces) {
    for (const int steps : {0, 1}) ExpectRaceWithRedistributionIsHarmless(steps, race);
  }
}

TEST(MergeRaceTest, PartTooLargeForTheLimitIsRewrittenInSlices) {
  const TempDirectory directory;
  const Database database = Database::Open(directory.path(), {.automatic_merges = false}).value();
  Connection connection = database.Connect();
  // The key comes later, so that the slices are sorted as they are written.
  ASSERT_EQ(connection.Execute(R"(
      CREATE TABLE sale AS SELECT 3999 - number AS n, number || repeat('x', 20000) AS note FROM numbers(4000);
      ALTER TABLE sale ADD PRIMARY KEY (n);
      CREATE INDEX by_n ON sale (n);
      DELETE FROM sale WHERE n % 100 = 0)"),
            OkStatus());
  EXPECT_TRUE(
      RunChoreAround(directory.path(), database, "DELETE FROM sale WHERE n % 10 = 1", 1 << 20));
  EXPECT_THAT(LinesOrError(connection, "SELECT parts, rows FROM system.tables"),
              ElementsAre("2|3560"));
  EXPECT_THAT(LinesOrError(connection,
                           "SELECT count(*) FROM sale WHERE n % 10 = 1 OR n % 100 = 0 OR n + "
                           "rtrim(note, 'x')::INT <> 3999"),
              ElementsAre("0"));
  EXPECT_EQ(database.Check().value(), Lines());
}

TEST(MergePolicyTest, BulkLoadIntoPartitionsEndsInFewParts) {
  const TempDirectory directory;
  const auto open = [&] { return Database::Open(directory.path(), {.max_part_rows = 50}).value(); };
  std::string rows = "(0)";
  for (int n = 1; n < 500; ++n) rows += StrCat(", (", n, ")");
  // Each fill of the write buffer leaves a part in each partition: 100 in all.
  ASSERT_EQ(open().Connect().Execute(
                "CREATE TABLE t (n INTEGER) PARTITION BY n % 10; INSERT INTO t VALUES " + rows),
            OkStatus());
  Connection connection = open().Connect();
  EXPECT_THAT(LinesOrError(connection, "SELECT parts, rows FROM system.tables"),
              ElementsAre("10|500"));
}

TEST(MergePolicyTest, LongTransactionMergesItsOwnParts) {
  const Database database = Database::OpenTemporary().value();
  Connection connection = database.Connect();
  ASSERT_EQ(connection.Execute(R"(
      CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
      CREATE TABLE sale (n INTEGER PRIMARY KEY, shop_id INTEGER);
      CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
      BEGIN)"),
            OkStatus());
  for (int n = 0; n < 150; ++n) {
    ASSERT_EQ(
        connection.Execute(StrCat("INSERT INTO sale VALUES (", n, ", ", n % 10, ");",
                                  "INSERT OR REPLACE INTO shop VALUES (", n % 10, ", 'c", n, "')")),
        OkStatus());
  }
  EXPECT_THAT(LinesOrError(connection, "SELECT max(parts) < 20 FROM system.tables"),
              ElementsAre("true"));
  ASSERT_EQ(connection.Execute("COMMIT"), OkStatus());
  EXPECT_EQ(SalesByCity(database).size(), 150);
  EXPECT_EQ(database.Check().value(), Lines());
}

TEST(MergePolicyTest, ForkedChildMergesOnAThreadOfItsOwn) {
  const TempDirectory directory;
  std::optional<Database> database = Database::Open(directory.path()).value();
  ASSERT_EQ(database->Connect().Execute("CREATE TABLE t (n INTEGER)"), OkStatus());
  std::this_thread::sleep_for(std::chrono::milliseconds(200));  // Until the worker holds no mutex.
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    Status status;
    for (int i = 0; i < 5; ++i) {
      status.Update(database->Connect().Execute("SET threads = 1; INSERT INTO t VALUES (1)"));
    }
    database.reset();
    _exit(status.ok() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  Connection connection = database->Connect();
  EXPECT_THAT(LinesOrError(connection, "SELECT parts, rows FROM system.tables"),
              ElementsAre("1|5"));
}

TEST(MergePolicyTest, MuchStaleIndexIsRebuiltAndItsLogDropped) {
  const TempDirectory directory;
  const auto open = [&] { return Database::Open(directory.path(), {.granule_rows = 2}).value(); };
  const auto health_after = [&](const char* script) {
    EXPECT_EQ(open().Connect().Execute(script), OkStatus());
    Connection connection = open().Connect();
    return LinesOrError(connection,
                        "SELECT orphan_rows, stale_rows, logged_keys FROM system.indexes");
  };
  EXPECT_THAT(health_after(R"(
      CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
      CREATE TABLE sale (shop_id INTEGER);
      CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
      INSERT INTO shop VALUES (1, 'a');
      INSERT INTO sale VALUES (1), (2), (2), (2), (2), (2), (2), (2), (NULL);
      UPDATE shop SET city = 'b')"),
              ElementsAre("8|1|1"));
  EXPECT_THAT(health_after("INSERT INTO shop VALUES (2, 'c')"), ElementsAre("1|0|0"));
}

}  // namespace
}  // namespace starbit::merge_test

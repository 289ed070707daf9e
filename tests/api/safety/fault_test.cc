// Fails each file system call of each kind of write in turn, and then cuts the power.

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>
#include <tuple>

#include <gmock/gmock.h>

#include "starbit/database.h"
#include "storage/version_set.h"
#include "tests/api/safety/simulated_disk.h"
#include "tests/sorted_lines.h"
#include "tests/test_seed.h"
#include "tests/thinning.h"

namespace starbit::fault_test {
namespace {

using Fault = SimulatedDisk::Fault;

constexpr const char* kPath = "/data/db";
constexpr const char* kReplicaPath = "/data/replica";

// Each is one commit, and runs on what those before it have left.
constexpr auto kWrites = std::to_array<const char*>({
    R"(BEGIN;
       CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
       CREATE TABLE sale (shop_id INTEGER, month INTEGER, qty INTEGER) PARTITION BY month;
       CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
       INSERT INTO shop VALUES (1, 'Oslo'), (2, 'Rome'), (3, NULL);
       COMMIT)",
    "INSERT INTO sale VALUES (1, 1, 10), (2, 1, 20), (4, 1, 30), (NULL, 2, 40)",
    R"(CREATE AGGREGATE INDEX totals ON sale AS
       SELECT city, sum(qty), max(qty) FROM sale JOIN shop ON shop_id = id GROUP BY ALL)",
    "UPDATE shop SET city = 'Bern' WHERE id = 2",
    "CREATE INDEX by_qty ON sale (qty)",
    R"(BEGIN;
       INSERT OR REPLACE INTO shop VALUES (4, 'Oslo'), (1, 'Rome');
       DELETE FROM sale WHERE qty = 10;
       COMMIT)",
    "ALTER TABLE sale DROP PARTITION 2",
    "OPTIMIZE TABLE sale",
    "ALTER TABLE sale CLUSTER BY (by_city, qty % 7)",
    "INSERT INTO sale VALUES (2, 1, 50), (1, 1, 60), (5, 1, 70)",
    "INSERT OVERWRITE shop VALUES (2, 'Oslo'), (4, 'Oslo')",
});

// With granules of two rows no file is inline, and with the usual ones all of these are.
uint32_t granule_rows = 2;

StatusOr<Database> OpenOn(SimulatedDisk& disk, const std::string& path = kPath) {
  return Database::Open(
      path, {.automatic_merges = false, .granule_rows = granule_rows, .file_system = &disk});
}

// On one thread, so that the calls come in a fixed order.
Status Write(const Database& database, const std::string& script) {
  return database.Connect().Execute("SET threads = 1; " + script);
}

Lines Contents(const Database& database) {
  Connection connection = database.Connect();
  Lines all;
  for (const char* sql :
       {"SET join_strategy = 'join_index'",
        "SELECT name, deleted_rows, cluster_by FROM system.tables",
        "SELECT name FROM system.indexes", "SELECT * FROM shop", "SELECT * FROM sale",
        "SELECT qty FROM sale JOIN shop ON shop_id = id WHERE city = 'Oslo'"}) {
    const Lines lines = LinesOrError(connection, sql);
    all.insert(all.end(), lines.begin(), lines.end());
  }
  const std::string totals =
      "SELECT city, sum(qty), max(qty) FROM sale LEFT JOIN shop ON shop_id = id GROUP BY 1";
  if (connection.Execute("DESCRIBE sale").ok()) {
    EXPECT_EQ(LinesOrError(connection, totals),
              LinesOrError(connection, totals + " SETTINGS disabled_rules = 'aggregate_indexes'"));
  }
  return all;
}

Lines CheckedContents(SimulatedDisk& disk, const std::string& path = kPath) {
  const StatusOr<Database> database = OpenOn(disk, path);
  if (!database.ok()) return {database.status().ToString()};
  EXPECT_EQ(database->Check().value(), Lines());
  return Contents(*database);
}

void ExpectNoUnusedFiles(SimulatedDisk& disk, const std::string& path = kPath) {
  const auto versions =
      VersionSet::Open(std::make_shared<Directory>(path, DatabaseOptions{.file_system = &disk}));
  Lines needed = {"LOCK", "MANIFEST"};
  for (const FileRef& file : versions.value()->Pin().value().manifest().LiveFiles()) {
    if (!file.is_inline()) needed.push_back(file.name.ToString());
  }
  EXPECT_THAT(disk.ListDirectory(path).value(), testing::UnorderedElementsAreArray(needed));
}

// One write, with the disk and the contents before it, and the contents after it.
struct Step {
  const char* script;
  const SimulatedDisk& disk;
  Lines before;
  Lines after;
};

// The process dies, and then either the power fails too or another writer comes first.
void ExpectAtomicAfterCrash(const Step& step, SimulatedDisk& disk, const Status& status,
                            uint32_t seed) {
  SimulatedDisk powered(disk, seed);
  disk.CutPower();
  const Lines found = CheckedContents(disk);
  if (found != step.after) {
    EXPECT_TRUE(!status.ok() && found == step.before) << status;
  }

  // What a writer has seen is durable once it returns, even if it had nothing to do.
  const Lines seen = Contents(OpenOn(powered).value());
  EXPECT_THAT(seen, testing::AnyOf(step.before, step.after));
  EXPECT_EQ(Write(OpenOn(powered).value(), "DROP TABLE IF EXISTS absent"), OkStatus());
  ExpectNoUnusedFiles(powered);
  powered.CutPower();
  EXPECT_EQ(CheckedContents(powered), seen);
}

// The process lives on, and tries again.
void ExpectRecovery(const Step& step, SimulatedDisk& disk, StatusOr<Database> database,
                    const Status& status) {
  if (!status.ok()) {
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr("/"));
  }
  const bool is_unknown = absl::IsUnknown(status);
  if (is_unknown && database.ok()) {
    EXPECT_TRUE(absl::IsFailedPrecondition(Write(*database, "CREATE TABLE t (a INTEGER)")));
  }
  if (is_unknown || !database.ok()) database = OpenOn(disk);
  const Lines found = Contents(database.value());
  if (!is_unknown) {
    EXPECT_EQ(found, status.ok() ? step.after : step.before) << status;
  }
  const char* retry = found == step.after ? "DROP TABLE IF EXISTS absent" : step.script;
  EXPECT_EQ(Write(*database, retry), OkStatus());
  database = absl::CancelledError();
  disk.CutPower();
  EXPECT_EQ(CheckedContents(disk), step.after);
}

// Returns whether the fault has struck.
bool RunWithFault(const Step& step, Fault fault, size_t calls, uint32_t seed) {
  SCOPED_TRACE(StrCat("the fault after ", calls, " calls of: ", step.script));
  SimulatedDisk disk(step.disk, seed);
  disk.Inject(fault, calls);
  StatusOr<Database> database = OpenOn(disk);
  const Status status = database.ok() ? Write(*database, step.script) : database.status();
  const bool has_struck = disk.Heal();
  if (fault == Fault::kDiskFull && !status.ok()) {
    EXPECT_TRUE(absl::IsResourceExhausted(status) || absl::IsUnknown(status)) << status;
  }
  if (fault == Fault::kCrash) {
    database = absl::CancelledError();
    ExpectAtomicAfterCrash(step, disk, status, seed);
  } else {
    ExpectRecovery(step, disk, std::move(database), status);
  }
  return has_struck;
}

class FaultTest : public testing::TestWithParam<std::tuple<Fault, uint32_t>> {
 protected:
  FaultTest() { granule_rows = std::get<1>(GetParam()); }
  ~FaultTest() override { granule_rows = 2; }

  static Fault fault() { return std::get<0>(GetParam()); }

  // Returns the disk after the write.
  std::unique_ptr<SimulatedDisk> FailEachCallOf(const char* script, const SimulatedDisk& disk) {
    auto next = std::make_unique<SimulatedDisk>(disk, random());
    Step step{script, disk, CheckedContents(*next)};
    EXPECT_EQ(Write(OpenOn(*next).value(), script), OkStatus());
    step.after = CheckedContents(*next);
    EXPECT_NE(step.before, step.after);
    size_t calls = 0;
    while (!HasFailure() && RunWithFault(step, fault(), calls, random()))
      calls += 1 + random() % (2 * kThinning - 1);
    EXPECT_TRUE(HasFailure() || calls >= 2);
    return next;
  }

  std::mt19937 random{TestSeed()};
};

TEST_P(FaultTest, EveryWriteIsAtomicAndDurable) {
  auto disk = std::make_unique<SimulatedDisk>(random());
  for (const char* script : kWrites) disk = FailEachCallOf(script, *disk);
}

TEST_P(FaultTest, TheFirstWriteUpgradesFormat1) {
  SimulatedDisk disk(random());
  ASSERT_EQ(CreateDirectories(disk, kPath), OkStatus());
  for (const auto& entry :
       std::filesystem::directory_iterator(STARBIT_SOURCE_DIR "/tests/fixtures/format1/small")) {
    const auto copy = disk.Create(kPath / entry.path().filename()).value();
    const auto original = FileSystem::Real().OpenForReading(entry.path()).value();
    ASSERT_EQ(copy->Append(ReadWholeFile(*original).value()), OkStatus());
    ASSERT_EQ(copy->Sync(), OkStatus());
  }
  ASSERT_EQ(disk.SyncDirectory(kPath), OkStatus());
  for (const size_t write : {2, 4, 5, 6, 8, 10}) FailEachCallOf(kWrites[write], disk);
}

// Three full parts, each of which spans all cities.
constexpr const char* kOverlappingParts = R"(
    CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
    CREATE TABLE sale (shop_id INTEGER, qty INTEGER);
    CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
    ALTER TABLE sale CLUSTER BY (by_city);
    INSERT INTO shop VALUES (0, 'Rome'), (1, 'Oslo'), (2, 'Bern');
    INSERT INTO sale SELECT number % 4, number FROM numbers(12))";

StatusOr<Database> OpenWithSmallParts(SimulatedDisk& disk, bool merges = false) {
  return Database::Open(kPath, {.automatic_merges = merges,
                                .granule_rows = granule_rows,
                                .max_part_rows = 4,
                                .file_system = &disk});
}

Lines Sales(const Database& database) {
  Connection connection = database.Connect();
  return LinesOrError(connection, "SELECT qty, city FROM sale LEFT JOIN shop ON shop_id = id");
}

bool IsHalfRedistributed(const Database& database) {
  Connection connection = database.Connect();
  return LinesOrError(connection, "SELECT sum(deleted_rows) FROM system.tables") != Lines{"0"};
}

void ExpectToFinishRedistribution(SimulatedDisk& disk, bool in_background) {
  const Database database = OpenWithSmallParts(disk, in_background).value();
  EXPECT_EQ(Write(database, "CREATE TABLE t (a INTEGER)"), OkStatus());
  if (!in_background) {
    EXPECT_EQ(Write(database, "OPTIMIZE TABLE sale"), OkStatus());
  }
  for (int i = 0; in_background && i < 10'000 && IsHalfRedistributed(database); ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  EXPECT_FALSE(IsHalfRedistributed(database));
}

TEST_P(FaultTest, ARedistributionLosesNoRowAndIsFinishedLater) {
  SimulatedDisk start(random());
  ASSERT_EQ(Write(OpenWithSmallParts(start).value(), kOverlappingParts), OkStatus());
  const Lines sales = Sales(OpenOn(start).value());
  ASSERT_EQ(sales.size(), 12);

  size_t stopped_halfway = 0;
  // With files the steps make many calls, much alike, so each seed tries a share of them.
  const size_t most_stride = granule_rows == 2 ? 7 : 1;
  for (size_t calls = 0, has_struck = 1; has_struck != 0 && !HasFailure();
       calls += 1 + random() % most_stride) {
    SCOPED_TRACE(StrCat("the fault after ", calls, " calls"));
    SimulatedDisk disk(start, random());
    StatusOr<Database> database = OpenWithSmallParts(disk);
    disk.Inject(fault(), calls);
    const Status status = Write(database.value(), "OPTIMIZE TABLE sale");
    has_struck = disk.Heal();
    database = absl::CancelledError();
    if (random() % 2 == 0) disk.CutPower();

    database = OpenOn(disk);
    EXPECT_EQ(Sales(database.value()), sales);
    EXPECT_EQ(database->Check().value(), Lines());
    const bool is_halfway = IsHalfRedistributed(*database);
    EXPECT_FALSE(status.ok() && is_halfway);
    database = absl::CancelledError();

    stopped_halfway += is_halfway ? 1 : 0;
    ExpectToFinishRedistribution(disk, is_halfway && stopped_halfway % 8 == 1);
    ExpectNoUnusedFiles(disk);
    disk.CutPower();
    database = OpenOn(disk);
    EXPECT_EQ(Sales(database.value()), sales);
    EXPECT_EQ(database->Check().value(), Lines());
  }
  EXPECT_GE(stopped_halfway, 2);
}

TEST_P(FaultTest, SyncLeavesTheOldCopyOrTheNew) {
  SimulatedDisk start(random());
  for (size_t i = 0; i < 4; ++i) ASSERT_EQ(Write(OpenOn(start).value(), kWrites[i]), OkStatus());
  ASSERT_TRUE(OpenOn(start)->SyncTo(kReplicaPath).ok());
  const Lines before = CheckedContents(start);
  ASSERT_EQ(Write(OpenOn(start).value(), kWrites.back()), OkStatus());
  const Lines after = CheckedContents(start);

  for (size_t calls = 0, has_struck = 1; has_struck != 0 && !HasFailure(); ++calls) {
    SCOPED_TRACE(StrCat("the fault after ", calls, " calls"));
    SimulatedDisk disk(start, random());
    StatusOr<Database> source = OpenOn(disk);
    disk.Inject(fault(), calls);
    const Status status = source->SyncTo(kReplicaPath).status();
    has_struck = disk.Heal();
    source = absl::CancelledError();
    disk.CutPower();
    const Lines found = CheckedContents(disk, kReplicaPath);
    if (found != after) {
      EXPECT_TRUE(!status.ok() && found == before) << status;
    }

    EXPECT_EQ(OpenOn(disk)->SyncTo(kReplicaPath).status(), OkStatus());
    EXPECT_EQ(CheckedContents(disk, kReplicaPath), after);
    ExpectNoUnusedFiles(disk, kReplicaPath);
  }
}

std::string FaultName(const testing::TestParamInfo<FaultTest::ParamType>& info) {
  const auto [fault, rows] = info.param;
  return StrCat(std::array{"IoError", "DiskFull", "Crash"}[static_cast<size_t>(fault)],
                rows == 2 ? "WithFiles" : "Inline");
}

INSTANTIATE_TEST_SUITE_P(, FaultTest,
                         testing::Combine(testing::Values(Fault::kIoError, Fault::kDiskFull,
                                                          Fault::kCrash),
                                          testing::Values(2, 8192)),
                         FaultName);

TEST(LongTransactionTest, SyncsTheFilesThatItsMergesLeave) {
  SimulatedDisk disk(TestSeed());
  ASSERT_EQ(Write(OpenOn(disk).value(), kWrites[0]), OkStatus());
  std::string script = "BEGIN;";
  for (int i = 0; i < 100; ++i) script += StrCat("INSERT INTO sale VALUES (1, 1, ", i, ");");
  Lines contents;
  {
    const Database database =
        Database::Open(kPath, {.granule_rows = 2, .file_system = &disk}).value();
    ASSERT_EQ(Write(database, script + "COMMIT"), OkStatus());
    contents = Contents(database);
  }
  ExpectNoUnusedFiles(disk);
  disk.CutPower();
  EXPECT_EQ(CheckedContents(disk), contents);
}

TEST(ReadOnlyDirectoryTest, IsReadAndRefusesWrites) {
  SimulatedDisk disk(1);
  for (size_t i = 0; i < 4; ++i) ASSERT_EQ(Write(OpenOn(disk).value(), kWrites[i]), OkStatus());
  const Lines contents = CheckedContents(disk);
  for (const bool has_lock_file : {true, false}) {
    if (!has_lock_file) {
      ASSERT_EQ(disk.Remove(StrCat(kPath, "/LOCK")), OkStatus());
    }
    disk.Inject(Fault::kReadOnly, 0);
    EXPECT_EQ(CheckedContents(disk), contents);
    EXPECT_THAT(Write(OpenOn(disk).value(), "DELETE FROM sale").ToString(),
                testing::HasSubstr("the database is read-only"));
    disk.Heal();
  }
}

}  // namespace
}  // namespace starbit::fault_test

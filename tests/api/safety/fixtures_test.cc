// The checked-in database of each format: every later version must open it, and must notice any
// damage to it.

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "index/index_reader.h"
#include "starbit/database.h"
#include "storage/version_set.h"
#include "tests/sorted_lines.h"
#include "tests/temp_directory.h"
#include "tests/test_seed.h"

namespace starbit::fixtures_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kFixture = STARBIT_SOURCE_DIR "/tests/fixtures/format1/";

// Between them they read every file but that of the batch ids.
constexpr auto kQueries = std::to_array<const char*>({
    "SELECT * FROM typed",
    "SELECT id FROM typed WHERE inexact > 1 AND huge > 0",
    "SELECT * FROM encoded WHERE n % 997 = 0 OR n = 13",
    "SELECT count(*), sum(packed), sum(lz4), sum(zstd) FROM encoded WHERE word = 'w1'",
    "SELECT count(*), max(phrase), sum(steps) FROM encoded WHERE runs IN (0, 99000)",
    "SELECT * FROM shop",
    "SELECT sum(n), (SELECT sum(d) FROM digit) FROM counter",
    "SELECT day, count(*), sum(seq) FROM sale WHERE qty > 1 GROUP BY day",
    "SELECT * FROM city_sales WHERE place IN ('c1', 'moved', 'late')",
    R"(SELECT r_zone, count(*) FROM sale JOIN shop ON shop_id = id
       JOIN region ON region = r_name AND part = r_part WHERE r_zone <> 'warm' GROUP BY r_zone)",
    // Format 1 lacks these tables.
    "SELECT family, sum(amount) FROM line LEFT JOIN product ON product_id = p_id GROUP BY family",
    R"(SELECT brand, sum(amount) FROM line JOIN product ON product_id = p_id
       WHERE brand IN (3, 20, 50) GROUP BY brand)",
});

std::string ReadBytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<Lines> Answers(const Database& database, const char* strategy = "join_index") {
  Connection connection = database.Connect();
  connection.Execute(StrCat("SET join_strategy = '", strategy, "'")).IgnoreError();
  std::vector<Lines> answers;
  answers.reserve(kQueries.size());
  for (const char* sql : kQueries) answers.push_back(LinesOrError(connection, sql));
  return answers;
}

StatusOr<LoadSummary> LoadTheBatch(const Database& database) {
  return database.Connect().Load("digit", {StrCat(kFixture, "batch.csv")}, {.batch_id = "first"});
}

class FixtureTest : public testing::TestWithParam<int> {
 protected:
  FixtureTest() { std::filesystem::copy(Original(), directory.path()); }

  static std::string Original() { return StrCat(kFixture, "../format", GetParam(), "/db"); }

  StatusOr<Database> Open() const { return Database::Open(directory.path()); }

  // An answer is right or is an error that names the file, and the check names it in any case.
  void ExpectReported(const std::string& name, const std::vector<Lines>& right) const {
    const StatusOr<Database> database = Open();
    if (!database.ok()) {
      EXPECT_THAT(database.status().ToString(), HasSubstr(name));
      return;
    }
    const std::vector<Lines> answers = Answers(*database);
    for (size_t i = 0; i < answers.size(); ++i) {
      if (answers[i] != right[i]) {
        EXPECT_THAT(answers[i], ElementsAre(HasSubstr(name)));
      }
    }
    EXPECT_THAT(database->Check().value(), ElementsAre(HasSubstr(name)));
  }

  TempDirectory directory;
};

TEST_P(FixtureTest, HoldsWhatItsScriptMakes) {
  const Database fresh = Database::OpenTemporary().value();
  ASSERT_EQ(fresh.Connect().Execute(ReadBytes(StrCat(kFixture, "create.sql"))), OkStatus());
  if (GetParam() >= 2) {
    ASSERT_EQ(fresh.Connect().Execute(ReadBytes(Original() + "/../clustered.sql")), OkStatus());
  }
  ASSERT_EQ(LoadTheBatch(fresh).status(), OkStatus());

  const Database stored = Open().value();
  EXPECT_EQ(stored.Check().value(), Lines());
  EXPECT_EQ(Answers(stored), Answers(fresh, "hash"));
  EXPECT_THAT(Answers(stored)[8], ElementsAre("c1|18630", "late|575", "moved|1143"));
  Connection ours = stored.Connect();
  Connection theirs = fresh.Connect();
  for (const char* sql : {"SELECT * FROM encoded", "SELECT * FROM sale", "SELECT * FROM region",
                          "SELECT table_name, name, type, nullable FROM system.columns",
                          "SELECT name, primary_key, sort_key, partition_by FROM system.tables",
                          "SELECT name, cluster_by FROM system.tables"}) {
    EXPECT_EQ(SortedLines(ours, sql).value(), SortedLines(theirs, sql).value()) << sql;
  }
  Lines stale = {"sale_by_city", "sale_by_zone"};
  if (GetParam() >= 2) stale.insert(stale.begin(), {"line_by_brand", "line_by_family"});
  EXPECT_EQ(LinesOrError(ours, "SELECT name FROM system.indexes WHERE stale_rows > 0"), stale);
}

TEST(ClusteredFixtureTest, HasBothFormsWithCodes) {
  const std::string path = StrCat(kFixture, "../format2/db");
  const auto versions =
      VersionSet::Open(std::make_shared<Directory>(path, DatabaseOptions{.read_only = true}));
  const Snapshot snapshot = versions.value()->Pin().value();
  const Table& line = *snapshot.manifest().FindTable("line");
  for (const Index& index : line.indexes) {
    const auto reader = IndexReader::Open(snapshot, line.parts[0], index.schema.id).value();
    EXPECT_NE(reader->codes(), nullptr);
    EXPECT_EQ(reader->has_outlines(), index.schema.name == "line_by_brand");
  }
}

TEST_P(FixtureTest, TakesWritesAndKeepsItsRules) {
  const Database database = Open().value();
  const std::vector<Lines> answers = Answers(database);
  EXPECT_TRUE(LoadTheBatch(database).value().repeated_batch);
  Connection connection = database.Connect();
  EXPECT_THAT(connection.Execute("INSERT INTO typed (id, label) VALUES (4, '')").ToString(),
              HasSubstr("duplicate unique key"));
  EXPECT_THAT(connection.Execute("UPDATE typed SET code = 'much too long'").ToString(),
              HasSubstr("too long"));
  ASSERT_EQ(connection.Execute(R"(
    UPDATE sale SET qty = qty WHERE seq < 10;
    OPTIMIZE TABLE sale; OPTIMIZE TABLE shop; OPTIMIZE TABLE typed)"),
            OkStatus());
  EXPECT_EQ(Answers(database), answers);
  EXPECT_EQ(database.Check().value(), Lines());
}

TEST_P(FixtureTest, ReadingChangesNothingAndAWriteRewritesNoPart) {
  const auto changed_files = [&] {
    Lines names;
    for (const auto& entry : std::filesystem::directory_iterator(Original())) {
      const std::string name = entry.path().filename();
      if (directory.Read(name) != ReadBytes(entry.path())) names.push_back(name);
    }
    return names;
  };
  const Database database = Database::Open(directory.path(), {.automatic_merges = false}).value();
  Answers(database);
  EXPECT_THAT(changed_files(), ElementsAre());
  ASSERT_EQ(database.Connect().Execute("CREATE TABLE more AS SELECT 1"), OkStatus());
  EXPECT_THAT(changed_files(), ElementsAre("MANIFEST"));
  EXPECT_EQ(directory.Read("MANIFEST")[8], 2);
}

TEST_P(FixtureTest, NewerFormatIsRefused) {
  std::string manifest = ReadBytes(directory.PathOf("MANIFEST"));
  manifest[8] = 99;
  directory.Write("MANIFEST", manifest);
  EXPECT_THAT(Open().status().ToString(), HasSubstr("has format version 99"));
}

TEST_P(FixtureTest, DamageToEachKindOfFileIsReportedByName) {
  std::mt19937 random(TestSeed());
  const std::vector<Lines> right = Answers(Open().value());
  std::set<std::string> sorted;
  for (const auto& entry : std::filesystem::directory_iterator(directory.path())) {
    if (entry.file_size() > 0) sorted.insert(entry.path().filename());
  }
  std::vector<std::string> names(sorted.begin(), sorted.end());
  std::shuffle(names.begin(), names.end(), random);

  std::set<std::string> kinds;
  for (const std::string& name : names) {
    const std::string bytes = ReadBytes(directory.PathOf(name));
    std::string flipped = bytes;
    size_t place = random() % bytes.size();
    if (name == "MANIFEST") place = std::max<size_t>(place, 44);  // Each seal has a spare.
    flipped[place] = static_cast<char>(flipped[place] ^ (1 + random() % 255));
    SCOPED_TRACE(StrCat(name, " at byte ", place));
    directory.Write(name, flipped);
    ExpectReported(name, right);
    if (kinds.insert(name.substr(name.find('.') + 1)).second) {
      directory.Write(name, bytes.substr(0, place));
      ExpectReported(name, right);
      std::filesystem::remove(directory.PathOf(name));
      ExpectReported(name, right);
    }
    directory.Write(name, bytes);
  }
  EXPECT_THAT(kinds, testing::IsSupersetOf({"MANIFEST", "index", "part"}));
  EXPECT_TRUE(GetParam() > 1 || kinds.size() == 6);
}

INSTANTIATE_TEST_SUITE_P(Format, FixtureTest, testing::Values(1, 2));

}  // namespace
}  // namespace starbit::fixtures_test

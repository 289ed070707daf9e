// Dashboard questions on nycflights13, a real star schema. Its files are not in the repository.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include <gtest/gtest.h>

#include "tests/sqllogic/runner.h"

namespace starbit::sqllogic {
namespace {

constexpr size_t kJoinIndexQuestion = 3;

std::filesystem::path FlightsDirectory() {
  const char* directory = std::getenv("STARBIT_FLIGHTS_DIR");
  return directory != nullptr ? directory : STARBIT_SOURCE_DIR "/../shared/flights";
}

absl::Status ExecuteFile(Connection& connection, const std::filesystem::path& path) {
  std::ifstream stream(path);
  if (!stream) return absl::NotFoundError("cannot read " + path.string());
  return connection.Execute(std::string(std::istreambuf_iterator<char>(stream), {}));
}

TEST(FlightsTest, AnswersTheDashboard) {
  const std::filesystem::path directory = FlightsDirectory();
  if (!std::filesystem::exists(directory)) {
    GTEST_SKIP() << "set STARBIT_FLIGHTS_DIR to a directory with the nycflights13 files";
  }
  const absl::StatusOr<TestFile> dashboard = ReadTestFile(directory / "dashboard.test");
  ASSERT_TRUE(dashboard.ok()) << dashboard.status();

  Runner runner(AllModes().front());
  ASSERT_EQ(runner.Open(), absl::OkStatus());
  ASSERT_EQ(ExecuteFile(runner.connection(), directory / "schema.sql"), absl::OkStatus());
  for (const std::string table : {"airlines", "airports", "planes", "weather", "flights"}) {
    const std::string path = directory / (table + ".csv.gz");
    ASSERT_EQ(runner.connection().Load(table, {path}, {.null_text = "NA"}).status(),
              absl::OkStatus());
  }
  for (const Record& question : dashboard->records) runner.Run(question);

  ASSERT_EQ(ExecuteFile(runner.connection(), directory / "indexes.sql"), absl::OkStatus());
  for (size_t question = 1; question <= dashboard->records.size(); ++question) {
    runner.Run(dashboard->records[question - 1]);
    if (question == kJoinIndexQuestion) {
      EXPECT_GT(runner.last_stats().join_index_uses, 0U);
    }
  }
  runner.ExpectSoundDatabase();
}

}  // namespace
}  // namespace starbit::sqllogic

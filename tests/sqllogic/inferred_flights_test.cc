// The nycflights13 files, loaded with no schema. They are not in the repository.

#include <cstdlib>
#include <filesystem>
#include <string>

#include <gtest/gtest.h>

#include "tests/sqllogic/runner.h"

namespace starbit::sqllogic {
namespace {

class InferredFlightsTest : public testing::Test {
 protected:
  void SetUp() override {
    if (const char* given = secure_getenv("STARBIT_FLIGHTS_DIR")) directory = given;
    if (!std::filesystem::exists(directory)) {
      GTEST_SKIP() << "set STARBIT_FLIGHTS_DIR to a directory with the nycflights13 files";
    }
    ASSERT_EQ(runner.Open(), absl::OkStatus());
  }

  void LoadAll(const LoadOptions& options) {
    for (const std::string table : {"airlines", "airports", "planes", "weather", "flights"}) {
      const std::string path = directory / (table + ".csv.gz");
      ASSERT_EQ(runner.connection().Load(table, {path}, options).status(), absl::OkStatus());
    }
  }

  std::filesystem::path directory = STARBIT_SOURCE_DIR "/../shared/flights";
  Runner runner{AllModes().front()};
};

TEST_F(InferredFlightsTest, NumbersAreNumbersWithoutOptions) {
  LoadAll({});
  absl::StatusOr<Result> late =
      runner.connection().Query("SELECT COUNT(*) FROM flights WHERE dep_delay > 60");
  ASSERT_EQ(late.status(), absl::OkStatus());
  EXPECT_EQ(late->Next().value().value().column(0).ToString(0), "26581");
}

TEST_F(InferredFlightsTest, AnswersTheDashboard) {
  LoadAll({.null_text = "NA"});
  const absl::StatusOr<TestFile> dashboard = ReadTestFile(directory / "dashboard.test");
  ASSERT_EQ(dashboard.status(), absl::OkStatus());
  for (const Record& question : dashboard->records) runner.Run(question);
}

}  // namespace
}  // namespace starbit::sqllogic

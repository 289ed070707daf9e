// Runs each file under tests/sql in each mode, as the test MODE.FOLDER/NAME.

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/sqllogic/mode.h"
#include "tests/sqllogic/runner.h"
#include "tests/sqllogic/test_file.h"

namespace starbit::sqllogic {
namespace {

// Fails a mode that ran all its files without once using its access path: it tested nothing new.
class AccessPathCoverage : public testing::Environment {
 public:
  void Expect(const Mode& mode) { ++tallies_[&mode].files_expected; }

  void Add(const Mode& mode, uint64_t uses) {
    ++tallies_[&mode].files_run;
    tallies_[&mode].uses += uses;
  }

  void TearDown() override {
    for (const auto& [mode, tally] : tallies_) {
      if (mode->access_path == nullptr || tally.files_run != tally.files_expected) continue;
      EXPECT_GT(tally.uses, 0U) << "the mode " << mode->name << " never used its access path";
    }
  }

 private:
  struct Tally {
    size_t files_expected = 0;
    size_t files_run = 0;
    uint64_t uses = 0;
  };

  std::map<const Mode*, Tally> tallies_;
};

class FileTest : public testing::Test {
 public:
  FileTest(const absl::StatusOr<TestFile>& file, const Mode& mode, AccessPathCoverage& coverage)
      : file_(file), mode_(mode), coverage_(coverage) {}

  void TestBody() override {
    ASSERT_TRUE(file_.ok()) << file_.status();
    Runner runner(mode_);
    ASSERT_EQ(runner.Open(), absl::OkStatus());
    for (const Record& record : file_->records) {
      if (!runner.Run(record)) return;
    }
    runner.ExpectSoundDatabase();
    coverage_.Add(mode_, runner.access_path_uses());
  }

 private:
  const absl::StatusOr<TestFile>& file_;
  const Mode& mode_;
  AccessPathCoverage& coverage_;
};

absl::StatusOr<TestFile> ReadAndCheckModes(const std::string& path) {
  absl::StatusOr<TestFile> file = ReadTestFile(path);
  if (!file.ok()) return file;
  for (const std::string& name : file->skipped_modes) {
    const auto has_name = [&](const Mode& mode) { return mode.name == name; };
    if (std::none_of(AllModes().begin(), AllModes().end(), has_name)) {
      return absl::InvalidArgumentError(path + " skips the unknown mode " + name);
    }
  }
  return file;
}

bool Skips(const TestFile& file, const Mode& mode) {
  return std::count(file.skipped_modes.begin(), file.skipped_modes.end(), mode.name) > 0;
}

int RunAllTests(const std::filesystem::path& root) {
  std::map<std::filesystem::path, absl::StatusOr<TestFile>> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (entry.path().extension() == ".test") files[entry.path()] = ReadAndCheckModes(entry.path());
  }

  auto* coverage = new AccessPathCoverage;  // GoogleTest owns it, and the tests.
  testing::AddGlobalTestEnvironment(coverage);
  for (const Mode& mode : AllModes()) {
    for (const auto& entry : files) {
      if (entry.second.ok() && Skips(*entry.second, mode)) continue;
      coverage->Expect(mode);
      const std::string name = entry.first.lexically_relative(root).replace_extension();
      testing::RegisterTest(
          mode.name.c_str(), name.c_str(), nullptr, nullptr, entry.first.c_str(), 1,
          [&entry, &mode, coverage] { return new FileTest(entry.second, mode, *coverage); });
    }
  }
  return RUN_ALL_TESTS();
}

}  // namespace
}  // namespace starbit::sqllogic

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return starbit::sqllogic::RunAllTests(STARBIT_SOURCE_DIR "/tests/sql");
}

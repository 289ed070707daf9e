// What the MANIFEST file survives, and what it reports.

#include <filesystem>
#include <string>

#include <gmock/gmock.h>

#include "storage/local/local_commit_log.h"
#include "tests/temp_directory.h"

namespace starbit::commit_log_test {
namespace {

using testing::HasSubstr;

class CommitLogTest : public testing::Test {
 protected:
  StatusOr<std::unique_ptr<CommitLog>> Open() const {
    return OpenLocalCommitLog(directory.path(), {.file_system = &FileSystem::Unsynced()});
  }

  static void CommitView(CommitLog& log, size_t bytes = 10) {
    const CommitLog::Pinned base = log.Pin().value();
    Manifest next = *base.manifest;
    ++next.version;
    next.views = {{"v", {}, StrCat(std::string(bytes, ' '), next.version)}};
    ASSERT_EQ(log.Commit(*base.manifest, next), OkStatus());
  }

  std::string Bytes() const { return directory.Read("MANIFEST"); }

  StatusOr<Version> VersionIn(const std::string& bytes) const {
    directory.Write("MANIFEST", bytes);
    STARBIT_ASSIGN_OR_RETURN(const auto reopened, Open());
    return reopened->Pin()->manifest->version;
  }

  TempDirectory directory;
  std::unique_ptr<CommitLog> log = Open().value();
};

TEST_F(CommitLogTest, TornTailIsToldFromDamage) {
  constexpr size_t kSealsBegin = 12;
  constexpr size_t kSealsEnd = 44;
  CommitView(*log);
  const std::string before = Bytes();
  CommitView(*log);
  const std::string sealed = Bytes();
  const std::string unsealed = before + sealed.substr(before.size());
  EXPECT_EQ(VersionIn(unsealed).value(), 3);

  for (size_t i = 0; i < sealed.size(); ++i) {
    const auto flip = [&](std::string bytes) {
      bytes[i] ^= 4;
      return bytes;
    };
    EXPECT_TRUE(absl::IsDataLoss(VersionIn(sealed.substr(0, i)).status())) << i;
    if (i >= kSealsBegin && i < kSealsEnd) {
      EXPECT_EQ(VersionIn(flip(sealed)).value(), 3) << i;
    } else {
      EXPECT_THAT(VersionIn(flip(sealed)).status().ToString(), HasSubstr("MANIFEST")) << i;
    }
    if (i < before.size()) continue;
    EXPECT_EQ(VersionIn(unsealed.substr(0, i)).value(), 2) << i;
    EXPECT_EQ(VersionIn(flip(unsealed)).value(), 2) << i;
  }
}

TEST_F(CommitLogTest, NothingIsAppendedToATornTail) {
  CommitView(*log);
  ASSERT_EQ(VersionIn(Bytes() + "half a record").value(), 2);
  CommitView(*log);
  EXPECT_THAT(Bytes(), testing::Not(HasSubstr("half a record")));
  EXPECT_EQ(VersionIn(Bytes()).value(), 3);
}

TEST_F(CommitLogTest, CheckpointsBoundTheFileAndKeepPinnedVersions) {
  CommitView(*log);
  const auto other = Open().value();
  const CommitLog::Pinned pinned = other->Pin().value();
  for (int i = 0; i < 100; ++i) {
    CommitView(i % 3 == 0 ? *other : *log, 20'000);
    EXPECT_LT(Bytes().size(), 300'000);
  }
  EXPECT_EQ(log->Pin(2)->manifest->views[0].sql, pinned.manifest->views[0].sql);
  EXPECT_EQ(other->Pin()->manifest->version, 102);
  EXPECT_LE(other->Pin()->manifest->retired.size(), 2);
}

TEST_F(CommitLogTest, ACopyMadeOfLinksIsLeftAlone) {
  const std::string before = Bytes();
  std::filesystem::create_hard_link(directory.PathOf("MANIFEST"), directory.PathOf("backup"));
  CommitView(*log);
  EXPECT_EQ(directory.Read("backup"), before);
}

}  // namespace
}  // namespace starbit::commit_log_test

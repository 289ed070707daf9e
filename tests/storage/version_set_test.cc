// Versions, their locks and the clean-up of files.

#include "storage/version_set.h"

#include <filesystem>

#include <gmock/gmock.h>

#include "tests/temp_directory.h"

namespace starbit::version_set_test {
namespace {

using testing::HasSubstr;

TEST(FileNameTest, ParsesOnlyItsOwnPattern) {
  const FileName name = FileName::New(FileKind::kDeletions, 42);
  EXPECT_EQ(FileName::Parse(name.ToString()), name);
  for (const char* other : {"", "-", "42", "42-abc.part", "042-00000000000000ab.part",
                            "42-00000000000000AB.part", "42-00000000000000ab.part~"}) {
    EXPECT_EQ(FileName::Parse(other), std::nullopt) << other;
  }
}

class VersionSetTest : public testing::Test {
 protected:
  StatusOr<std::unique_ptr<VersionSet>> Open() const {
    return VersionSet::Open(std::make_shared<Directory>(
        directory.path(), DatabaseOptions{.lock_timeout = {}, .granule_rows = 2}));
  }

  // Commits a version whose only file is new, and returns its name.
  FileName CommitNewFile() {
    const Snapshot base = versions->Pin().value();
    Manifest next = base.manifest();
    ++next.version;
    NewFiles files(base);
    const auto writer = files.Create(FileKind::kBatchIds);
    EXPECT_EQ(writer->Add(0, {.blocks = "too long to be inline"}), OkStatus());
    const FileRef file = writer->Finish().value();
    next.tables = {{.id = 1, .batch_ids = file}};
    EXPECT_EQ(versions->Commit(base.manifest(), next, files), OkStatus());
    return file.name;
  }

  bool Exists(const FileName& name) const {
    return std::filesystem::exists(directory.PathOf(name.ToString()));
  }

  TempDirectory directory;
  std::unique_ptr<VersionSet> versions = Open().value();
};

TEST_F(VersionSetTest, PinKeepsJustTheFilesOfItsVersion) {
  const FileName first = CommitNewFile();
  const auto other = Open().value();
  std::optional<Snapshot> pinned = other->Pin().value();
  const FileName second = CommitNewFile();
  const FileName third = CommitNewFile();
  const FileName fourth = CommitNewFile();
  EXPECT_EQ(other->Pin()->manifest().version, 5);

  EXPECT_TRUE(versions->CollectRetiredFiles());
  EXPECT_TRUE(Exists(first) && Exists(fourth));
  EXPECT_FALSE(Exists(third));
  pinned.reset();
  EXPECT_FALSE(versions->CollectRetiredFiles());
  EXPECT_FALSE(Exists(first) || Exists(second));
}

TEST_F(VersionSetTest, RetiredFilesWaitUntilTheirCommitIsKnownToBeDurable) {
  const FileName first = CommitNewFile();
  const std::string before = directory.Read("MANIFEST");
  CommitNewFile();
  directory.Write("MANIFEST", before + directory.Read("MANIFEST").substr(before.size()));
  Open().value()->CollectRetiredFiles();
  Open().value()->CollectUnlistedFiles();
  EXPECT_TRUE(Exists(first));
}

TEST_F(VersionSetTest, SweepSparesWorkInProgressAndForeignFiles) {
  std::optional<Snapshot> merging = versions->Pin().value();
  const FileName output = FileName::New(FileKind::kPart, merging->manifest().version);
  directory.Write(output.ToString(), "");
  const std::string foreign = directory.Write("notes.part", "");
  CommitNewFile();
  versions->CollectUnlistedFiles();
  EXPECT_TRUE(Exists(output));
  merging.reset();
  versions->CollectUnlistedFiles();
  EXPECT_FALSE(Exists(output));
  EXPECT_TRUE(std::filesystem::exists(foreign));
}

TEST_F(VersionSetTest, OpensAVersionByNumberWhileItIsPinned) {
  const FileName first = CommitNewFile();
  std::optional<Snapshot> coordinator = versions->Pin().value();
  const auto worker = Open().value();
  EXPECT_EQ(worker->Pin(2).status(), OkStatus());
  CommitNewFile();
  std::optional<Snapshot> task = worker->Pin(2).value();
  EXPECT_EQ(task->manifest().table(1).batch_ids.name, first);

  coordinator.reset();
  versions->CollectRetiredFiles();
  EXPECT_TRUE(Exists(first));
  task.reset();
  for (const Version version : {1, 2, 4}) {
    EXPECT_TRUE(absl::IsNotFound(worker->Pin(version).status())) << version;
  }
}

TEST_F(VersionSetTest, LostManifestIsNotMistakenForAnEmptyDirectory) {
  CommitNewFile();
  std::filesystem::remove(directory.PathOf("MANIFEST"));
  EXPECT_THAT(Open().status().ToString(), HasSubstr("MANIFEST is missing"));
}

TEST_F(VersionSetTest, OneWriterAndOneMergePerTable) {
  CommitLog& log = versions->log();
  Cancellation cancellation;
  const auto write = [&](int ms) {
    return log.LockForWriting(std::chrono::milliseconds(ms), cancellation);
  };
  auto writer = write(0).value();
  EXPECT_TRUE(IsLockTimeout(write(2).status()));

  const auto merge = log.TryLockForMaintenance(1).value();
  EXPECT_NE(merge, nullptr);
  EXPECT_EQ(log.TryLockForMaintenance(1).value(), nullptr);
  EXPECT_NE(log.TryLockForMaintenance(2).value(), nullptr);
  // The merge could never commit, so waiting for it would never end.
  EXPECT_TRUE(IsLockTimeout(versions->LockForMaintenance(1, cancellation).status()));

  cancellation.Cancel();
  EXPECT_TRUE(absl::IsCancelled(write(60'000).status()));
  writer.reset();
  EXPECT_EQ(write(0).status(), OkStatus());
}

}  // namespace
}  // namespace starbit::version_set_test

// The manifest, its locks and the clean-up of files.

#include "storage/version_set.h"

#include <filesystem>

#include <gmock/gmock.h>

#include "storage/locks.h"
#include "storage/manifest_format.h"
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

TEST(ManifestFormatTest, ReadsBackAndNoticesAnyDamage) {
  const FileRef shared{FileName::New(FileKind::kIndex, 3), 100, 10, 7, 8};
  const Part part{.file = {FileName::New(FileKind::kPart, 3), 50},
                  .rows = 9,
                  .granule_rows = 2,
                  .partition = Value::Varchar("x"),
                  .indexes = {{2, shared, 3}, {3, shared, 4}}};
  const std::string bytes = EncodeManifest(
      {.version = 5, .tables = {{.id = 1, .parts = {part}}}, .views = {{"v", {"a"}, "SELECT 1"}}});
  const Manifest read = DecodeManifest(bytes, "path").value();
  EXPECT_EQ(EncodeManifest(read), bytes);
  EXPECT_EQ(read.table(1).parts[0].index(3).file.checksum, 8);
  EXPECT_EQ(read.FindView("V")->sql, "SELECT 1");
  EXPECT_EQ(read.LiveFiles().size(), 2);

  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string flipped = bytes;
    flipped[i] ^= 1;
    EXPECT_THAT(DecodeManifest(flipped, "path").status().ToString(), HasSubstr("path")) << i;
    EXPECT_TRUE(absl::IsDataLoss(DecodeManifest(bytes.substr(0, i), "path").status())) << i;
  }
}

class VersionSetTest : public testing::Test {
 protected:
  StatusOr<std::unique_ptr<VersionSet>> Open() const {
    return VersionSet::Open(std::make_shared<Directory>(directory.path(), DatabaseOptions()));
  }

  // Commits a version whose only file is new, and returns its name.
  FileName CommitNewFile() {
    const Snapshot base = versions->Pin().value();
    Manifest next = base.manifest();
    NewFiles files(versions->directory(), next.version++);
    const FileRef file = files.Create(FileKind::kBatchIds).value()->Finish().value();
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

  EXPECT_TRUE(versions->RemoveRetiredFiles());
  EXPECT_TRUE(Exists(first) && Exists(fourth));
  EXPECT_FALSE(Exists(third));
  pinned.reset();
  EXPECT_FALSE(versions->RemoveRetiredFiles());
  EXPECT_FALSE(Exists(first) || Exists(second));
}

TEST_F(VersionSetTest, RetiredFilesWaitForASyncByThisProcess) {
  const FileName first = CommitNewFile();
  CommitNewFile();
  Open().value()->RemoveRetiredFiles();
  Open().value()->RemoveUnlistedFiles();
  EXPECT_TRUE(Exists(first));
}

TEST_F(VersionSetTest, SweepSparesWorkInProgressAndForeignFiles) {
  std::optional<Snapshot> merging = versions->Pin().value();
  const FileName output = FileName::New(FileKind::kPart, merging->manifest().version);
  directory.Write(output.ToString(), "");
  const std::string foreign = directory.Write("notes.part", "");
  CommitNewFile();
  versions->RemoveUnlistedFiles();
  EXPECT_TRUE(Exists(output));
  merging.reset();
  versions->RemoveUnlistedFiles();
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
  versions->RemoveRetiredFiles();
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
  const Directory& opened = versions->directory();
  Cancellation cancellation;
  const auto write = [&](int ms) {
    return LockForWriting(opened, std::chrono::milliseconds(ms), cancellation);
  };
  auto writer = write(0).value();
  EXPECT_TRUE(IsLockTimeout(write(2).status()));

  const auto merge = TryLockForMaintenance(opened, 1).value();
  EXPECT_NE(merge, nullptr);
  EXPECT_EQ(TryLockForMaintenance(opened, 1).value(), nullptr);
  EXPECT_NE(TryLockForMaintenance(opened, 2).value(), nullptr);
  // The merge could never commit, so waiting for it would never end.
  const Directory impatient(opened.path, {.lock_timeout = {}});
  EXPECT_TRUE(IsLockTimeout(LockForMaintenance(impatient, 1, cancellation).status()));

  cancellation.Cancel();
  EXPECT_TRUE(absl::IsCancelled(write(60'000).status()));
  writer.reset();
  EXPECT_EQ(write(0).status(), OkStatus());
}

}  // namespace
}  // namespace starbit::version_set_test

#include "base/file_system.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <gmock/gmock.h>

#include "tests/temp_directory.h"

namespace starbit::file_system_test {
namespace {

using Mode = LockFile::Mode;
using testing::HasSubstr;

class FileSystemTest : public testing::TestWithParam<bool> {
 protected:
  std::unique_ptr<LockFile> OpenLocks() {
    return files.OpenLockFile(directory.PathOf("lock"), FileSystem::LockAccess::kCreate).value();
  }

  TempDirectory directory;
  FileSystem& files = FileSystem::Real(GetParam());
};

TEST_P(FileSystemTest, ReadsBatchesAndReportsAShortFile) {
  const std::string path = directory.PathOf("a");
  const auto writer = files.Create(path).value();
  ASSERT_EQ(writer->Append("0123456789"), OkStatus());
  ASSERT_EQ(writer->Sync(), OkStatus());
  EXPECT_TRUE(absl::IsAlreadyExists(files.Create(path).status()));

  const auto reader = files.OpenForReading(path).value();
  // More requests than the ring has entries.
  std::string digits(1000, ' ');
  std::vector<ReadRequest> requests;
  for (size_t i = 0; i < digits.size(); ++i) requests.push_back({i % 10, {&digits[i], 1}});
  ASSERT_EQ(reader->ReadAt(requests), OkStatus());
  for (size_t i = 0; i < digits.size(); ++i) ASSERT_EQ(digits[i], '0' + i % 10);

  requests.push_back({8, {digits.data(), 3}});
  const Status past_the_end = reader->ReadAt(requests);
  EXPECT_TRUE(absl::IsDataLoss(past_the_end));
  EXPECT_THAT(past_the_end.ToString(), HasSubstr(path));
}

TEST_P(FileSystemTest, OpenFileOutlivesItsName) {
  const std::string path = directory.Write("a", "old");
  const auto file = files.OpenForReading(path).value();
  EXPECT_TRUE(file->IsStillAtPath());
  ASSERT_EQ(files.Link(path, directory.PathOf("link")), OkStatus());
  ASSERT_EQ(files.Rename(directory.Write("b", "new"), path), OkStatus());
  EXPECT_FALSE(file->IsStillAtPath());
  EXPECT_EQ(ReadWholeFile(*file).value(), "old");
  EXPECT_THAT(files.ListDirectory(directory.path()).value(),
              testing::UnorderedElementsAre("a", "link"));
  ASSERT_EQ(files.Remove(path), OkStatus());
  EXPECT_TRUE(absl::IsNotFound(files.OpenForReading(path).status()));
}

TEST_P(FileSystemTest, TemporaryFileHasNoName) {
  const TemporaryFile file = files.CreateTemporary(directory.path()).value();
  ASSERT_EQ(file.writer->Append("spilled"), OkStatus());
  EXPECT_EQ(ReadWholeFile(*file.reader).value(), "spilled");
  EXPECT_THAT(files.ListDirectory(directory.path()).value(), testing::IsEmpty());
  EXPECT_TRUE(absl::IsNotFound(files.CreateTemporary(directory.PathOf("absent")).status()));
}

TEST_P(FileSystemTest, CreatesMissingParents) {
  EXPECT_EQ(CreateDirectories(files, directory.PathOf("a/b/c/")), OkStatus());
  EXPECT_EQ(CreateDirectories(files, directory.PathOf("a/b")), OkStatus());
  EXPECT_THAT(files.ListDirectory(directory.PathOf("a/b")).value(), testing::ElementsAre("c"));
  EXPECT_FALSE(CreateDirectories(files, directory.Write("file", "") + "/d").ok());
}

TEST_P(FileSystemTest, LocksBelongToTheirObject) {
  auto first = OpenLocks();
  const auto second = OpenLocks();
  ASSERT_TRUE(first->TryLock({10, 0}, Mode::kShared).value());
  EXPECT_FALSE(first->IsLockedByOthers({10, 1}).value());
  EXPECT_FALSE(second->TryLock({1'000'000, 1}, Mode::kExclusive).value());
  ASSERT_EQ(first->Unlock({11, 0}), OkStatus());
  EXPECT_TRUE(second->TryLock({11, 1}, Mode::kExclusive).value());
  OpenLocks().reset();  // This would drop a process's classic POSIX locks.
  EXPECT_TRUE(second->IsLockedByOthers({0, 11}).value());
  first.reset();
  EXPECT_FALSE(second->IsLockedByOthers({0, 0}).value());
}

TEST_P(FileSystemTest, ReservesSpaceInAnEmptyFile) {
  const std::string path = directory.Write("empty", "");
  struct stat info {};
  for (const uint64_t bytes : {1 << 20, 0}) {
    ASSERT_EQ(files.Reserve(path, bytes), OkStatus());
    ASSERT_EQ(stat(path.c_str(), &info), 0);
    EXPECT_EQ(info.st_size, 0);
    EXPECT_EQ(info.st_blocks * 512 >= 1 << 20, bytes > 0);
  }
}

TEST_P(FileSystemTest, ForkedChildDoesNotKeepALockAlive) {
  auto held = OpenLocks();
  ASSERT_TRUE(held->TryLock({0, 1}, Mode::kExclusive).value());
  const pid_t child = fork();
  if (child == 0) {
    static_cast<void>(raise(SIGSTOP));
    _exit(0);
  }
  ASSERT_EQ(waitpid(child, nullptr, WUNTRACED), child);
  EXPECT_TRUE(OpenLocks()->IsLockedByOthers({0, 1}).value());
  held.reset();
  EXPECT_FALSE(OpenLocks()->IsLockedByOthers({0, 1}).value());
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

INSTANTIATE_TEST_SUITE_P(UsesIoUring, FileSystemTest, testing::Bool());

}  // namespace
}  // namespace starbit::file_system_test

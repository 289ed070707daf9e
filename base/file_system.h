#pragma once

// All file access goes through these interfaces, so that tests can fail, drop and garble it.
// Errors name the path; a missing file is NotFound and a full disk is ResourceExhausted.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace starbit {

struct ReadRequest {
  uint64_t offset;
  std::span<char> target;
};

class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  virtual StatusOr<uint64_t> Size() = 0;

  // Fills every target, or returns DataLoss if the file ends first. Thread-safe.
  virtual Status ReadAt(std::span<const ReadRequest> requests) = 0;

  // Reads on from the last call, also from a pipe. Returns the bytes read, 0 at the end.
  virtual StatusOr<size_t> Read(std::span<char> target) = 0;
  // Whether the path that it was opened by still leads to it. False if unsure.
  virtual bool IsStillAtPath() { return false; }
};

class WritableFile {
 public:
  virtual ~WritableFile() = default;

  virtual Status Append(std::string_view bytes) = 0;

  // A hint to start writing, so that the disk works meanwhile and Sync finds little left to do.
  virtual void StartSync() {}

  // Makes the contents durable, but not the name. Never call it again after a failure.
  virtual Status Sync() = 0;
};

// A file that is changed in place.
class PatchableFile {
 public:
  virtual ~PatchableFile() = default;

  // After an error, only a proper prefix of `bytes` may have been written.
  virtual Status WriteAt(uint64_t offset, std::string_view bytes) = 0;
  // As WritableFile::Sync.
  virtual Status Sync() = 0;
};

// Two handles to a file that has no name and goes with them. Only this user can read it.
struct TemporaryFile {
  std::unique_ptr<WritableFile> writer;
  std::unique_ptr<ReadableFile> reader;  // For ReadAt only.
};

struct ByteRange {
  uint64_t first;
  uint64_t count;  // 0 reaches to infinity.
};

// Advisory locks on bytes of a file. They belong to this object, not to the process, and go with
// it, also when the process is killed. A forked child does not inherit them.
class LockFile {
 public:
  enum class Mode { kShared, kExclusive };

  virtual ~LockFile() = default;

  // Returns false, at once, if another holder is in the way.
  virtual StatusOr<bool> TryLock(ByteRange range, Mode mode) = 0;
  virtual Status Unlock(ByteRange range) = 0;
  virtual StatusOr<bool> IsLockedByOthers(ByteRange range) = 0;
};

// Thread-safe.
class FileSystem {
 public:
  enum class LockAccess { kSharedOnly, kExclusiveToo, kCreate };

  // The machine's file system. With `use_io_uring`, the requests of one ReadAt go to the kernel
  // together, where it allows that.
  static FileSystem& Real(bool use_io_uring = true);
  // The same with syncs that do nothing, for data that need not outlive the process.
  static FileSystem& Unsynced(bool use_io_uring = true);

  virtual ~FileSystem() = default;

  virtual StatusOr<std::unique_ptr<ReadableFile>> OpenForReading(const std::string& path) = 0;
  // Fails if the file exists.
  virtual StatusOr<std::unique_ptr<WritableFile>> Create(const std::string& path) = 0;
  // Fails if the file has another name too, under which it would change as well.
  virtual StatusOr<std::unique_ptr<PatchableFile>> OpenForPatching(const std::string& path) = 0;
  virtual StatusOr<TemporaryFile> CreateTemporary(const std::string& directory) = 0;
  virtual StatusOr<std::unique_ptr<LockFile>> OpenLockFile(const std::string& path,
                                                           LockAccess access) = 0;
  // Replaces `to` atomically.
  virtual Status Rename(const std::string& from, const std::string& to) = 0;
  virtual Status Link(const std::string& existing, const std::string& link) = 0;
  virtual Status Remove(const std::string& path) = 0;
  // Makes an empty file take up at least `bytes` of the disk, or with 0 gives them back. It stays
  // empty. Not every file system can.
  virtual Status Reserve(const std::string& path, uint64_t bytes) = 0;

  // AlreadyExists if it does.
  virtual Status CreateDirectory(const std::string& path) = 0;
  virtual StatusOr<std::vector<std::string>> ListDirectory(const std::string& path) = 0;
  // Makes the directory's names durable.
  virtual Status SyncDirectory(const std::string& path) = 0;
};

// Makes `path` and any missing parents, durably.
Status CreateDirectories(FileSystem& file_system, std::string path);

StatusOr<std::string> ReadWholeFile(ReadableFile& file);

}  // namespace starbit

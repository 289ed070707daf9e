#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace starbit {

// A file system in memory that can fail any call and lose power. It promises no more than POSIX:
// what was not synced may be kept, dropped or garbled, and names reach the disk in any order.
class SimulatedDisk final : public FileSystem {
 public:
  enum class Fault : uint8_t {
    kIoError,   // One call of any kind fails.
    kDiskFull,  // From one call on, all that need space fail.
    kCrash,     // From one call that writes on, all calls fail, as if the process had died.
    kReadOnly,  // From one call on, all that write fail.
  };

  // Starts with only the root directory.
  explicit SimulatedDisk(uint32_t seed) : random_(seed) {}
  // With the files of `other`, whether synced or not, and no locks.
  SimulatedDisk(const SimulatedDisk& other, uint32_t seed);

  // Lets `calls` calls pass that the fault could strike. The failed call may do part of its work.
  void Inject(Fault fault, size_t calls);
  // Ends the fault, and returns whether it has struck.
  bool Heal();
  // Until Heal, files can grow only by what others give back.
  void Fill();
  // Requires: no file is open.
  void CutPower();

  StatusOr<std::unique_ptr<ReadableFile>> OpenForReading(const std::string& path) override;
  StatusOr<std::unique_ptr<WritableFile>> Create(const std::string& path) override;
  StatusOr<std::unique_ptr<PatchableFile>> OpenForPatching(const std::string& path) override;
  StatusOr<TemporaryFile> CreateTemporary(const std::string& directory) override;
  StatusOr<std::unique_ptr<LockFile>> OpenLockFile(const std::string& path,
                                                   LockAccess access) override;
  Status Rename(const std::string& from, const std::string& to) override;
  Status Link(const std::string& existing, const std::string& link) override;
  Status Remove(const std::string& path) override;
  Status Reserve(const std::string& path, uint64_t bytes) override;
  Status CreateDirectory(const std::string& path) override;
  StatusOr<std::vector<std::string>> ListDirectory(const std::string& path) override;
  Status SyncDirectory(const std::string& path) override;

 private:
  class File;
  class Locks;
  enum class Call : uint8_t { kRead, kWrite, kGrow };

  struct Inode {
    std::string bytes;
    size_t synced_bytes = 0;
    std::vector<std::pair<size_t, std::string>>
        overwritten;  // Since then: where, and what was there.
    size_t reserved_bytes = 0;
    // Linux then forgets the unwritten pages, so a second sync succeeds and writes nothing.
    bool has_failed_sync = false;
  };

  using Names = std::map<std::string, size_t>;  // To positions in `inodes_`.

  // Takes one name away and gives another, atomically. Either may be empty.
  struct NameChange {
    void ApplyTo(Names& names) const;

    std::string removed;
    std::string added;
    size_t inode = 0;
  };

  struct HeldLock {
    const Locks* holder;
    size_t inode;
    uint64_t begin;
    uint64_t end;
    LockFile::Mode mode;
  };

  Status Enter(Call call, const std::string& path);
  size_t UsedBytes() const;
  Status CheckRoom(size_t bytes, const std::string& path) const;
  StatusOr<size_t> Find(const std::string& path) const;
  StatusOr<size_t> AddInode(const std::string& path);
  void Change(NameChange change);

  std::mutex mutex_;
  std::mt19937 random_;
  std::vector<Inode> inodes_ = {Inode()};
  Names names_ = {{"/", 0}};
  Names durable_names_ = names_;
  std::vector<NameChange> unsynced_changes_;
  std::vector<HeldLock> locks_;

  std::optional<size_t> capacity_bytes_;
  std::optional<Fault> fault_;
  size_t calls_left_ = 0;
  bool has_struck_ = false;
};

}  // namespace starbit

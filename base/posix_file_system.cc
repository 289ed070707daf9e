#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/file_system.h"
#include "base/fork.h"
#include "base/io_ring.h"

namespace starbit {
namespace {

Status ErrnoStatus(const char* action, const std::string& path) {
  const int error = errno;
  absl::StatusCode code = absl::StatusCode::kUnavailable;
  if (error == ENOENT) code = absl::StatusCode::kNotFound;
  if (error == EEXIST) code = absl::StatusCode::kAlreadyExists;
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) {
    code = absl::StatusCode::kResourceExhausted;
  }
  if (error == EACCES || error == EPERM || error == EROFS) {
    code = absl::StatusCode::kPermissionDenied;
  }
  return {code, StrCat("cannot ", action, " ", path, ": ", std::generic_category().message(error))};
}

Status CheckCall(int64_t result, const char* action, const std::string& path) {
  return result < 0 ? ErrnoStatus(action, path) : OkStatus();
}

StatusOr<int> OpenDescriptor(const std::string& path, int flags) {
  const int fd = static_cast<int>(TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC, 0666)));
  if (fd < 0) return ErrnoStatus((flags & O_CREAT) != 0 ? "create" : "open", path);
  return fd;
}

struct IoMode {
  bool uses_io_uring;
  bool syncs;
};

class PosixFile final : public ReadableFile, public WritableFile, public PatchableFile {
 public:
  PosixFile(int fd, std::string path, IoMode mode) : fd_(fd), path_(std::move(path)), mode_(mode) {}
  ~PosixFile() override { close(fd_); }

  int fd() const { return fd_; }

  StatusOr<uint64_t> Size() override {
    struct stat info {};
    STARBIT_RETURN_IF_ERROR(CheckCall(fstat(fd_, &info), "examine", path_));
    return info.st_size;
  }

  Status ReadAt(std::span<const ReadRequest> requests) override {
    if (mode_.uses_io_uring && requests.size() > 1 && ReadThroughRing(fd_, requests))
      return OkStatus();
    for (auto [offset, target] : requests) {
      while (!target.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            pread(fd_, target.data(), target.size(), static_cast<off_t>(offset)));
        if (count < 0) return ErrnoStatus("read", path_);
        if (count == 0) return Damaged(path_, "it ends before byte ", offset);
        offset += count;
        target = target.subspan(count);
      }
    }
    return OkStatus();
  }

  StatusOr<size_t> Read(std::span<char> target) override {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd_, target.data(), target.size()));
    if (count < 0) return ErrnoStatus("read", path_);
    return count;
  }

  // No other file can get the inode's number while this one is open.
  bool IsStillAtPath() override {
    struct stat own {};
    struct stat named {};
    return fstat(fd_, &own) == 0 && stat(path_.c_str(), &named) == 0 &&
           own.st_ino == named.st_ino && own.st_dev == named.st_dev;
  }

  Status Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(fd_, bytes.data(), bytes.size()));
      if (count < 0) return ErrnoStatus("write", path_);
      bytes.remove_prefix(count);
    }
    return OkStatus();
  }

  Status WriteAt(uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(pwrite(fd_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
      if (count < 0) return ErrnoStatus("write", path_);
      offset += count;
      bytes.remove_prefix(count);
    }
    return OkStatus();
  }

  Status CheckHasOneName() const {
    struct stat info {};
    STARBIT_RETURN_IF_ERROR(CheckCall(fstat(fd_, &info), "examine", path_));
    return info.st_nlink == 1 ? OkStatus() : FailedPrecondition(path_, " has another name too");
  }

  void StartSync() override {
    if (mode_.syncs) sync_file_range(fd_, 0, 0, SYNC_FILE_RANGE_WRITE);
  }

  Status Sync() override { return mode_.syncs ? CheckCall(fsync(fd_), "sync", path_) : OkStatus(); }

 private:
  const int fd_;
  const std::string path_;
  const IoMode mode_;
};

class PosixLockFile final : public LockFile {
 public:
  static StatusOr<std::unique_ptr<LockFile>> Open(const std::string& path, int flags) {
    const DelayFork delay;
    STARBIT_ASSIGN_OR_RETURN(const int fd, OpenDescriptor(path, flags));
    auto file = std::make_unique<PosixLockFile>(fd, path);
    OpenFiles().push_back(file.get());
    return file;
  }

  // Or a forked child would keep its parent's locks alive.
  static void CloseAllInChild() {
    for (PosixLockFile* file : OpenFiles()) close(std::exchange(file->fd_, -1));
    OpenFiles().clear();
  }

  PosixLockFile(int fd, std::string path) : fd_(fd), path_(std::move(path)) {}

  ~PosixLockFile() override {
    if (fd_ < 0) return;
    // A child that has not run yet still has the descriptor, so closing alone would not unlock.
    struct flock everything = Request({0, 0}, F_UNLCK);
    fcntl(fd_, F_OFD_SETLK, &everything);
    const DelayFork delay;
    std::erase(OpenFiles(), this);
    close(fd_);
  }

  StatusOr<bool> TryLock(ByteRange range, Mode mode) override {
    struct flock request = Request(range, mode == Mode::kShared ? F_RDLCK : F_WRLCK);
    if (fcntl(fd_, F_OFD_SETLK, &request) == 0) return true;
    if (errno == EAGAIN || errno == EACCES) return false;
    return ErrnoStatus("lock", path_);
  }

  Status Unlock(ByteRange range) override {
    struct flock request = Request(range, F_UNLCK);
    return CheckCall(fcntl(fd_, F_OFD_SETLK, &request), "unlock", path_);
  }

  StatusOr<bool> IsLockedByOthers(ByteRange range) override {
    struct flock request = Request(range, F_WRLCK);
    STARBIT_RETURN_IF_ERROR(CheckCall(fcntl(fd_, F_OFD_GETLK, &request), "test a lock on", path_));
    return request.l_type != F_UNLCK;
  }

 private:
  // Requires: DelayFork.
  static std::vector<PosixLockFile*>& OpenFiles() {
    return MadeOnce<[] { return std::vector<PosixLockFile*>(); }>();
  }

  static struct flock Request(ByteRange range, int type) {
    struct flock request {};
    request.l_type = static_cast<int16_t>(type);
    request.l_whence = SEEK_SET;
    request.l_start = static_cast<off_t>(range.first);
    request.l_len = static_cast<off_t>(range.count);
    return request;
  }

  int fd_;
  const std::string path_;
};

[[maybe_unused]] const int kClosesLockFilesInChild =
    pthread_atfork(nullptr, nullptr, PosixLockFile::CloseAllInChild);

class PosixFileSystem final : public FileSystem {
 public:
  explicit PosixFileSystem(IoMode mode) : mode_(mode) {}

  StatusOr<std::unique_ptr<ReadableFile>> OpenForReading(const std::string& path) override {
    return Open(path, O_RDONLY);
  }

  StatusOr<std::unique_ptr<WritableFile>> Create(const std::string& path) override {
    return Open(path, O_WRONLY | O_CREAT | O_EXCL);
  }

  StatusOr<std::unique_ptr<PatchableFile>> OpenForPatching(const std::string& path) override {
    STARBIT_ASSIGN_OR_RETURN(auto file, Open(path, O_WRONLY));
    STARBIT_RETURN_IF_ERROR(file->CheckHasOneName());
    return file;
  }

  StatusOr<TemporaryFile> CreateTemporary(const std::string& directory) override {
    const std::string name = StrCat("a temporary file in ", directory);
    int fd = open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {  // Not every file system has nameless files.
      std::string path = StrCat(directory, "/starbit-XXXXXX");
      fd = mkostemp(path.data(), O_CLOEXEC);
      STARBIT_RETURN_IF_ERROR(CheckCall(fd, "create", name));
      unlink(path.c_str());
    }
    auto writer = std::make_unique<PosixFile>(fd, name, mode_);
    const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    STARBIT_RETURN_IF_ERROR(CheckCall(copy, "open", name));
    return TemporaryFile{std::move(writer), std::make_unique<PosixFile>(copy, name, mode_)};
  }

  StatusOr<std::unique_ptr<LockFile>> OpenLockFile(const std::string& path,
                                                   LockAccess access) override {
    if (access == LockAccess::kSharedOnly) return PosixLockFile::Open(path, O_RDONLY);
    return PosixLockFile::Open(path, access == LockAccess::kCreate ? O_RDWR | O_CREAT : O_RDWR);
  }

  Status Rename(const std::string& from, const std::string& to) override {
    return CheckCall(rename(from.c_str(), to.c_str()), "replace", to);
  }

  Status Link(const std::string& existing, const std::string& name) override {
    return CheckCall(link(existing.c_str(), name.c_str()), "link", name);
  }

  Status Remove(const std::string& path) override {
    return CheckCall(unlink(path.c_str()), "remove", path);
  }

  Status Reserve(const std::string& path, uint64_t bytes) override {
    constexpr uint64_t kStatBlockBytes = 512;
    struct stat info {};
    STARBIT_RETURN_IF_ERROR(CheckCall(stat(path.c_str(), &info), "examine", path));
    if (bytes > 0 && info.st_blocks * kStatBlockBytes >= bytes) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const int fd, OpenDescriptor(path, O_WRONLY));
    const PosixFile closer(fd, path, mode_);
    const int result = bytes == 0
                           ? ftruncate(fd, 0)
                           : fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));
    return CheckCall(result, "reserve space in", path);
  }

  Status CreateDirectory(const std::string& path) override {
    return CheckCall(mkdir(path.c_str(), 0777), "create the directory", path);
  }

  StatusOr<std::vector<std::string>> ListDirectory(const std::string& path) override {
    const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
    if (directory == nullptr) return ErrnoStatus("open the directory", path);
    std::vector<std::string> names;
    errno = 0;
    while (const dirent* entry = readdir(directory.get())) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      errno = 0;
    }
    if (errno != 0) return ErrnoStatus("list", path);
    return names;
  }

  Status SyncDirectory(const std::string& path) override {
    STARBIT_ASSIGN_OR_RETURN(auto directory, Open(path, O_RDONLY | O_DIRECTORY));
    // Some file systems have no such call, and nothing for it to do.
    if (!mode_.syncs || fsync(directory->fd()) == 0 || errno == EINVAL) return OkStatus();
    return ErrnoStatus("sync", path);
  }

 private:
  StatusOr<std::unique_ptr<PosixFile>> Open(const std::string& path, int flags) const {
    STARBIT_ASSIGN_OR_RETURN(const int fd, OpenDescriptor(path, flags));
    return std::make_unique<PosixFile>(fd, path, mode_);
  }

  const IoMode mode_;
};

template <bool kSyncs>
FileSystem& SharedFileSystem(bool use_io_uring) {
  return use_io_uring ? MadeOnce<[] {
    return PosixFileSystem({true, kSyncs});
  }>()
                      : MadeOnce<[] {
                          return PosixFileSystem({false, kSyncs});
                        }>();
}

}  // namespace

FileSystem& FileSystem::Real(bool use_io_uring) { return SharedFileSystem<true>(use_io_uring); }

FileSystem& FileSystem::Unsynced(bool use_io_uring) {
  return SharedFileSystem<false>(use_io_uring);
}

}  // namespace starbit

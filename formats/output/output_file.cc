#include "formats/output/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <thread>

#include "base/file_system.h"
#include "base/work_context.h"
#include "starbit/object_storage.h"
#include "storage/file_name.h"

namespace starbit {

StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    return InvalidArgument("a path cannot be empty or hold NUL");
  }
  std::unique_ptr<OutputFile> file(new OutputFile(path));
  STARBIT_RETURN_IF_ERROR(file->Open());
  return file;
}

OutputFile::~OutputFile() {
  if (origin_.is_inherited()) return;
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
  if (fd_ < 0) return;
  // The last close of a removed file frees its blocks, which a stopped statement must not wait for.
  constexpr off_t kQuicklyFreedBytes = off_t{16} << 20;
  const auto close_later = [fd = fd_] {
    std::thread([fd] { close(fd); }).detach();
    return OkStatus();
  };
  const bool is_slow = !temporary_path_.empty() && lseek(fd_, 0, SEEK_END) > kQuicklyFreedBytes;
  if (!is_slow || !CatchExceptions(close_later).ok()) close(fd_);
}

Status OutputFile::Failure() const {
  const int error = errno;
  const std::string message =
      StrCat("cannot write ", name_, ": ", std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT) return absl::ResourceExhaustedError(message);
  return error == ENOENT ? absl::NotFoundError(message) : absl::UnavailableError(message);
}

Status OutputFile::Open() {
  struct stat old {};
  const bool exists = stat(name_.c_str(), &old) == 0;
  if (name_ == "-" || name_ == "/dev/stdout") {
    fd_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(old.st_mode)) {
    fd_ = open(name_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || access(name_.c_str(), W_OK) == 0) {
    std::error_code error;
    const std::filesystem::path place =
        std::filesystem::weakly_canonical(std::filesystem::absolute(name_, error), error);
    errno = error.value();
    if (error) return Failure();
    final_path_ = place;
    const std::string path =
        place.parent_path() / StrCat(".starbit-", absl::Hex(NewRandomId()), ".tmp");
    const mode_t mode = exists ? old.st_mode & 0777 : 0666;
    fd_ = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd_ >= 0) temporary_path_ = path;
    if (fd_ >= 0 && exists) fchmod(fd_, mode);
  }
  return fd_ >= 0 ? OkStatus() : Failure();
}

Status OutputFile::WriteByPath(absl::FunctionRef<Status(const std::string& path)> write) {
  if (!temporary_path_.empty()) return write(temporary_path_);
  const std::unique_ptr<FILE, int (*)(FILE*)> scratch(std::tmpfile(), std::fclose);
  if (scratch == nullptr) return Failure();
  STARBIT_RETURN_IF_ERROR(write(StrCat("/proc/self/fd/", fileno(scratch.get()))));
  std::string bytes(size_t{256} << 10, '\0');
  while (const size_t size = std::fread(bytes.data(), 1, bytes.size(), scratch.get()))
    STARBIT_RETURN_IF_ERROR(Append({bytes.data(), size}));
  return std::ferror(scratch.get()) == 0 ? OkStatus() : Failure();
}

Status OutputFile::Append(std::string_view bytes) {
  STARBIT_RETURN_IF_ERROR(origin_.Check(name_));
  while (!bytes.empty()) {
    const ssize_t count = write(fd_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) return Failure();
    if (pollfd full{.fd = fd_, .events = POLLOUT}; count < 0) poll(&full, 1, -1);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  // Waits for the earlier bytes and sends these off. That leaves little for the final sync, which
  // nothing can interrupt, and which would not hear again of an error that is reported here.
  constexpr unsigned kFlags = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE;
  if (!temporary_path_.empty() && sync_file_range(fd_, 0, 0, kFlags) != 0 && errno != ENOSYS) {
    return Failure();
  }
  return OkStatus();
}

Status OutputFile::Commit() {
  STARBIT_RETURN_IF_ERROR(origin_.Check(name_));
  if (temporary_path_.empty()) return OkStatus();
  if (fsync(fd_) != 0 || rename(temporary_path_.c_str(), final_path_.c_str()) != 0)
    return Failure();
  temporary_path_.clear();
  return FileSystem::Real().SyncDirectory(std::filesystem::path(final_path_).parent_path());
}

Status CheckOutside(const std::string& database, const std::string& path) {
  if (IsUrl(path)) {
    return InvalidArgument("cannot write a file to ", path.substr(0, path.find(':')), "://",
                           Remedy("write it to a local path"));
  }
  std::error_code ignored;
  const std::filesystem::path place =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  if (path == "-" || !std::filesystem::equivalent(place.parent_path(), database, ignored)) {
    return OkStatus();
  }
  return InvalidArgument("cannot write ", path, ": it is in the database's directory");
}

}  // namespace starbit

#include "formats/input/input_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "starbit/object_storage.h"

namespace starbit {
namespace {

constexpr size_t kMagicBytes = 8;

constinit std::atomic<uint64_t> pipes_opened = 0;

}  // namespace

Status InputError(std::string_view action, std::string_view name) {
  const int error = errno;
  const std::string message =
      StrCat("cannot ", action, " ", name, ": ", std::generic_category().message(error));
  if (error == ENOSPC) return absl::ResourceExhaustedError(message);
  return error == ENOENT ? absl::NotFoundError(message) : absl::UnavailableError(message);
}

std::optional<uint64_t> TotalFileBytes(const std::vector<std::string>& paths) {
  uint64_t total = 0;
  for (const std::string& path : paths) {
    std::error_code error;
    total += std::filesystem::file_size(path, error);
    if (error || path == kStandardInput) return std::nullopt;
  }
  return total;
}

class InputFile::Descriptor {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(fd_); }

  // Does not wait for a named pipe's writer. Standard input is duplicated, since /dev/stdin cannot
  // be opened if it is a socket.
  static StatusOr<std::shared_ptr<const Descriptor>> Open(const std::string& path) {
    const int fd = path == kStandardInput ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return InputError("open", path);
    return std::make_shared<const Descriptor>(fd);
  }

  int fd() const { return fd_; }

 private:
  const int fd_;
};

class InputFile::Source final : public ByteSource {
 public:
  Source(std::shared_ptr<const Descriptor> descriptor, std::string name, std::string unread,
         const Cancellation& cancellation, uint64_t& bytes_read)
      : descriptor_(std::move(descriptor)),
        name_(std::move(name)),
        unread_(std::move(unread)),
        cancellation_(cancellation),
        bytes_read_(bytes_read) {}

  StatusOr<size_t> Read(std::span<char> target) override {
    constexpr int kWaitMilliseconds = 50;
    size_t size = unread_.copy(target.data(), target.size());
    unread_.erase(0, size);
    while (size < target.size() && !ended_) {
      pollfd request{.fd = descriptor_->fd(), .events = POLLIN};
      const bool is_ready = poll(&request, 1, kWaitMilliseconds) > 0;
      // Ctrl-C also ends the program that fills a pipe, which must not pass for the end of the
      // data.
      STARBIT_RETURN_IF_ERROR(cancellation_.Check());
      if (!is_ready) continue;
      const ssize_t count = read(request.fd, &target[size], target.size() - size);
      if (count < 0 && errno != EINTR && errno != EAGAIN) return InputError("read", name_);
      ended_ = count == 0;
      size += std::max<ssize_t>(count, 0);
    }
    bytes_read_ += size;
    return size;
  }

 private:
  const std::shared_ptr<const Descriptor> descriptor_;
  const std::string name_;
  std::string unread_;
  const Cancellation& cancellation_;
  uint64_t& bytes_read_;
  bool ended_ = false;
};

StatusOr<InputFile> InputFile::Open(const std::string& path, ObjectInputs& objects,
                                    const Cancellation& cancellation) {
  InputFile input;
  input.name_ = path == kStandardInput ? "standard input" : path;
  if (IsUrl(path)) {
    const CancellationScope scope(cancellation);
    STARBIT_RETURN_IF_ERROR(input.Download(objects));
    return input;
  }
  STARBIT_ASSIGN_OR_RETURN(input.descriptor_, Descriptor::Open(path));
  uint64_t bytes_read = 0;
  Source source(input.descriptor_, input.name_, "", cancellation, bytes_read);
  STARBIT_RETURN_IF_ERROR(ReadOnto(source, kMagicBytes, input.magic_).status());
  if (TotalFileBytes({path}).has_value()) {
    input.stored_path_ = path;
    input.descriptor_.reset();
  } else {
    ++pipes_opened;
  }
  return input;
}

uint64_t InputFile::PipesOpened() { return pipes_opened; }

Status InputFile::Download(ObjectInputs& objects) {
  objects.Open(name_);
  return StoreCopy([&](std::string& piece) -> Status {
    STARBIT_ASSIGN_OR_RETURN(piece, objects.Next());
    if (magic_.empty()) magic_ = piece.substr(0, kMagicBytes);
    return OkStatus();
  });
}

Status InputFile::Store(const Cancellation& cancellation) {
  constexpr size_t kCopyBytes = size_t{256} << 10;
  if (is_stored()) return OkStatus();
  uint64_t bytes_read = 0;
  Source source(descriptor_, name_, magic_, cancellation, bytes_read);
  return StoreCopy(
      [&](std::string& piece) { return ReadOnto(source, kCopyBytes, piece).status(); });
}

Status InputFile::StoreCopy(absl::FunctionRef<Status(std::string&)> read) {
  std::error_code error;
  const std::filesystem::path directory = std::filesystem::temp_directory_path(error);
  std::string path = (error ? "/tmp" : directory) / "starbit-input-XXXXXX";
  const int fd = mkostemp(path.data(), O_CLOEXEC);
  if (fd < 0) return InputError("create", path);
  auto copy = std::make_shared<const Descriptor>(fd);
  unlink(path.c_str());

  for (std::string bytes;; bytes.clear()) {
    STARBIT_RETURN_IF_ERROR(read(bytes));
    if (bytes.empty()) break;
    for (std::string_view rest = bytes; !rest.empty();) {
      const ssize_t count = write(fd, rest.data(), rest.size());
      if (count < 0 && errno != EINTR) return InputError(StrCat("copy ", name_, " to"), path);
      rest.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }
  descriptor_ = std::move(copy);
  stored_path_ = StrCat("/proc/self/fd/", fd);
  return OkStatus();
}

StatusOr<ByteSourcePtr> InputFile::Read(const Cancellation& cancellation,
                                        uint64_t& bytes_read) const {
  if (!is_stored()) {
    return std::make_unique<Source>(descriptor_, name_, magic_, cancellation, bytes_read);
  }
  STARBIT_ASSIGN_OR_RETURN(auto descriptor, Descriptor::Open(stored_path()));
  return std::make_unique<Source>(std::move(descriptor), name_, "", cancellation, bytes_read);
}

}  // namespace starbit

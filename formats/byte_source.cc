#include "formats/byte_source.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <functional>
#include <string_view>
#include <system_error>
#include <utility>

#include "formats/gzip_source.h"

namespace starbit {
namespace {

constexpr std::string_view kStandardInput = "-";

struct Signature {
  std::string_view magic;
  std::string_view description;
};

constexpr auto kUnreadable = std::to_array<Signature>({
    {"\x28\xB5\x2F\xFD", "compressed with Zstandard; decompress it, or use gzip"},
    {"\x04\x22\x4D\x18", "compressed with LZ4; decompress it, or use gzip"},
    {"\xFD\x37\x7A\x58", "compressed with xz; decompress it, or use gzip"},
    {"PK\x03\x04", "a zip archive or a workbook; extract it, or save it as CSV"},
    {"PAR1\x15", "a Parquet file; convert it to CSV"},
});

// The bytes of a file or pipe, with a look at the first few.
class RawSource final : public ByteSource {
 public:
  // Returns some bytes, or 0 at the end.
  using ReadSome = std::function<StatusOr<size_t>(std::span<char>)>;

  explicit RawSource(ReadSome read_some) : read_some_(std::move(read_some)) {}

  // Requires: nothing was read yet.
  StatusOr<std::string_view> PeekMagic() {
    STARBIT_ASSIGN_OR_RETURN(const size_t size, Read(magic_));
    unread_ = {magic_.data(), size};
    return unread_;
  }

  StatusOr<size_t> Read(std::span<char> target) override {
    size_t size = unread_.copy(target.data(), target.size());
    unread_.remove_prefix(size);
    while (size < target.size() && !ended_) {
      STARBIT_ASSIGN_OR_RETURN(const size_t count, read_some_(target.subspan(size)));
      ended_ = count == 0;
      size += count;
    }
    return size;
  }

 private:
  const ReadSome read_some_;
  std::array<char, 8> magic_{};
  std::string_view unread_;
  bool ended_ = false;
};

// Uses the descriptor, since /dev/stdin cannot be opened if it is a socket.
StatusOr<size_t> ReadStandardInput(std::span<char> target, const Cancellation& cancellation) {
  constexpr int kWaitMilliseconds = 50;
  while (true) {
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    pollfd request{.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&request, 1, kWaitMilliseconds) <= 0) continue;
    const ssize_t count = read(STDIN_FILENO, target.data(), target.size());
    if (count >= 0) return count;
    if (errno != EINTR && errno != EAGAIN) {
      return absl::UnavailableError(
          StrCat("cannot read standard input: ", std::generic_category().message(errno)));
    }
  }
}

StatusOr<RawSource::ReadSome> OpenRaw(FileSystem& file_system, const std::string& path,
                                      const Cancellation& cancellation) {
  if (path == kStandardInput) {
    return [&](std::span<char> target) { return ReadStandardInput(target, cancellation); };
  }
  STARBIT_ASSIGN_OR_RETURN(const std::shared_ptr<ReadableFile> file,
                           file_system.OpenForReading(path));
  return [file](std::span<char> target) { return file->Read(target); };
}

}  // namespace

std::string InputName(const std::string& path) {
  return path == kStandardInput ? "standard input" : path;
}

StatusOr<std::unique_ptr<ByteSource>> OpenTextInput(FileSystem& file_system,
                                                    const std::string& path,
                                                    const Cancellation& cancellation) {
  STARBIT_ASSIGN_OR_RETURN(RawSource::ReadSome read_some, OpenRaw(file_system, path, cancellation));
  auto source = std::make_unique<RawSource>(std::move(read_some));
  STARBIT_ASSIGN_OR_RETURN(const std::string_view magic, source->PeekMagic());
  if (magic.starts_with(kGzipMagic)) return Gunzip(std::move(source), InputName(path));
  for (const Signature& signature : kUnreadable) {
    if (magic.starts_with(signature.magic)) {
      return InvalidArgument(InputName(path), " is ", signature.description);
    }
  }
  return source;
}

}  // namespace starbit

#include "storage/object/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <tuple>
#include <vector>

#include "base/strings.h"

namespace starbit {
namespace {

constexpr std::string_view kExtension = ".pages";
// The folder is measured each time that a process has written this share of the limit.
constexpr uint64_t kStepsPerLimit = 16;

off_t PlaceOf(uint64_t page) {
  return static_cast<off_t>(page * (sizeof(uint64_t) + DiskCache::kPageBytes));
}

uint64_t ChecksumOfPage(uint64_t object, uint64_t page, std::string_view bytes) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), object + page);
}

}  // namespace

DiskCache::DiskCache(uint64_t limit_bytes)
    : limit_bytes_(limit_bytes), written_bytes_(limit_bytes / kStepsPerLimit) {
  const char* cache_home = secure_getenv("XDG_CACHE_HOME");
  const char* home = secure_getenv("HOME");
  if (limit_bytes == 0) return;
  if (cache_home != nullptr && *cache_home == '/') {
    folder_ = StrCat(cache_home, "/starbit");
  } else if (home != nullptr && *home == '/') {
    folder_ = StrCat(home, "/.cache/starbit");
  }
}

void DiskCache::NoteWritten(uint64_t bytes) {
  const uint64_t step = limit_bytes_ / kStepsPerLimit;
  if ((written_bytes_ += bytes) < step) return;
  written_bytes_ = 0;
  std::vector<std::tuple<time_t, uint64_t, std::string>> files;
  uint64_t total = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; entry != end;
       entry.increment(error)) {
    struct stat file {};
    if (entry->path().extension() != kExtension || stat(entry->path().c_str(), &file) != 0)
      continue;
    total += std::get<1>(files.emplace_back(file.st_mtime, file.st_blocks * 512, entry->path()));
  }
  std::ranges::sort(files);
  for (const auto& [used, size, path] : files) {
    if (total <= limit_bytes_ - step) break;
    unlink(path.c_str());
    total -= size;
  }
}

DiskCache::File::File(DiskCache& cache, uint64_t object) : cache_(cache), object_(object) {
  if (!cache.is_on()) return;
  const std::string path = StrCat(cache.folder_, "/", object, kExtension);
  constexpr int kFlags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
  fd_ = open(path.c_str(), kFlags, 0600);
  if (fd_ < 0) {
    std::error_code ignored;
    std::filesystem::create_directories(std::filesystem::path(cache.folder_).parent_path(),
                                        ignored);
    mkdir(cache.folder_.c_str(), 0700);
    fd_ = open(path.c_str(), kFlags, 0600);
  }
  futimens(fd_, nullptr);
}

DiskCache::File::~File() {
  if (fd_ >= 0) close(fd_);
}

bool DiskCache::File::Read(uint64_t page, std::span<char> target) const {
  uint64_t checksum = 0;
  const std::array<iovec, 2> pieces = {
      {{&checksum, sizeof(checksum)}, {target.data(), target.size()}}};
  return preadv(fd_, pieces.data(), pieces.size(), PlaceOf(page)) ==
             static_cast<ssize_t>(sizeof(checksum) + target.size()) &&
         checksum == ChecksumOfPage(object_, page, {target.data(), target.size()});
}

bool DiskCache::File::SeemsToHold(uint64_t page) const {
  uint64_t checksum = 0;
  return pread(fd_, &checksum, sizeof(checksum), PlaceOf(page)) > 0 && checksum != 0;
}

void DiskCache::File::Write(uint64_t first_page, std::string_view pages) {
  if (fd_ < 0) return;
  std::string stored;
  stored.reserve(pages.size() + (pages.size() / kPageBytes + 1) * sizeof(uint64_t));
  for (uint64_t i = 0; i * kPageBytes < pages.size(); ++i) {
    const std::string_view page = pages.substr(i * kPageBytes, kPageBytes);
    const uint64_t checksum = ChecksumOfPage(object_, first_page + i, page);
    stored.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum)).append(page);
  }
  if (pwrite(fd_, stored.data(), stored.size(), PlaceOf(first_page)) > 0)
    cache_.NoteWritten(stored.size());
}

void DiskCache::File::Clear() { std::ignore = ftruncate(fd_, 0); }

}  // namespace starbit

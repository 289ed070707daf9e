#include "storage/object/cached_files.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "storage/block.h"
#include "storage/object/disk_cache.h"
#include "storage/object/object_files.h"

namespace starbit {
namespace {

constexpr uint64_t kPageBytes = DiskCache::kPageBytes;
constexpr uint64_t kPagesAhead = 8;
constexpr uint64_t kPagesAheadInRun = 64;
// Pages this close come in one request.
constexpr uint64_t kMostSkippedPages = 4;

uint64_t PagesIn(uint64_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes; }

FileRange RangeOfPages(const FileRef& file, uint64_t first, uint64_t end) {
  return {&file, first * kPageBytes, std::min(end * kPageBytes, file.bytes) - first * kPageBytes};
}

// Copies what `bytes`, which lie at `offset` of the file, hold of the request.
void CopyOverlap(uint64_t offset, std::string_view bytes, const ReadRequest& request) {
  const uint64_t begin = std::max(offset, request.offset);
  const uint64_t end = std::min(offset + bytes.size(), request.offset + request.target.size());
  if (begin < end) bytes.copy(&request.target[begin - request.offset], end - begin, begin - offset);
}

class CachedFiles final : public FileStore {
 public:
  explicit CachedFiles(std::shared_ptr<Bucket> bucket)
      : cache_(bucket->url().disk_cache_bytes), files_(std::move(bucket)) {}

  std::string PathOf(const FileName& name) const override { return files_.PathOf(name); }
  StatusOr<std::unique_ptr<WritableFile>> Create(const FileName& name) override {
    return files_.Create(name);
  }
  Status Put(const FileName& name, absl::FunctionRef<Status(WritableFile&)> write) override {
    return files_.Put(name, write);
  }
  Status SyncNames() override { return files_.SyncNames(); }
  Status Remove(const FileName& name) override { return files_.Remove(name); }
  StatusOr<std::vector<FileName>> List() override { return files_.List(); }
  bool is_remote() const override { return true; }
  FileStore& PastCache() override { return files_; }

  bool DropCachedCopy(const FileRef& file) override {
    DiskCache::File(cache_, KeyOf(file)).Clear();
    return cache_.is_on();
  }

  StatusOr<std::unique_ptr<ReadableFile>> Open(const FileRef& file) override {
    if (!cache_.is_on() || files_.IsUnsynced(file.name)) return files_.Open(file);
    return std::make_unique<Reader>(*this, file);
  }

  void ReadAhead(std::span<const FileRange> ranges) override {
    if (!cache_.is_on()) return;
    std::vector<FileRange> missing;
    for (const auto& [file, offset, bytes] : ranges) {
      if (files_.IsUnsynced(file->name) || bytes == 0 || offset + bytes > file->bytes) continue;
      if (DiskCache::File(cache_, KeyOf(*file)).SeemsToHold(offset / kPageBytes)) continue;
      missing.push_back(RangeOfPages(*file, offset / kPageBytes, PagesIn(offset + bytes)));
    }
    FetchAndKeep(missing).IgnoreError();
  }

 private:
  class Reader final : public SizedFile {
   public:
    Reader(CachedFiles& files, const FileRef& file)
        : SizedFile(file.bytes), files_(files), file_(file) {}

    Status ReadAt(std::span<const ReadRequest> requests) override {
      return files_.Read(file_, requests);
    }

   private:
    CachedFiles& files_;
    const FileRef file_;
  };

  uint64_t KeyOf(const FileRef& file) const {
    return Checksum(StrCat(PathOf(file.name), " ", file.bytes, " ", file.checksum));
  }

  StatusOr<std::vector<std::string>> FetchAndKeep(std::span<const FileRange> ranges) {
    STARBIT_ASSIGN_OR_RETURN(std::vector<std::string> contents, files_.Fetch(ranges));
    for (size_t i = 0; i < ranges.size(); ++i) {
      DiskCache::File(cache_, KeyOf(*ranges[i].file))
          .Write(ranges[i].offset / kPageBytes, contents[i]);
    }
    return contents;
  }

  // Ranges that cover the `missing` pages, which ascend.
  static std::vector<FileRange> Widen(const FileRef& file, const DiskCache::File& cached,
                                      std::span<const uint64_t> missing) {
    std::vector<FileRange> ranges;
    for (size_t i = 0; i < missing.size();) {
      const uint64_t first = missing[i];
      const bool is_in_run =
          first >= 2 && cached.SeemsToHold(first - 1) && cached.SeemsToHold(first - 2);
      const uint64_t far =
          std::min(first + (is_in_run ? kPagesAheadInRun : kPagesAhead), PagesIn(file.bytes));
      uint64_t end = first + 1;
      while (end < far && !cached.SeemsToHold(end)) ++end;
      for (; i < missing.size() && missing[i] <= end + kMostSkippedPages; ++i)
        end = std::max(end, missing[i] + 1);
      ranges.push_back(RangeOfPages(file, first, end));
    }
    return ranges;
  }

  Status Read(const FileRef& file, std::span<const ReadRequest> requests) {
    const DiskCache::File cached(cache_, KeyOf(file));
    std::vector<uint64_t> missing;
    std::string bytes;
    for (const ReadRequest& request : requests) {
      const uint64_t end = request.offset + request.target.size();
      if (end > file.bytes) return Damaged(PathOf(file.name), "it ends before byte ", end);
      for (uint64_t page = request.offset / kPageBytes; page < PagesIn(end); ++page) {
        bytes.resize(RangeOfPages(file, page, page + 1).bytes);
        if (cached.Read(page, bytes)) {
          CopyOverlap(page * kPageBytes, bytes, request);
        } else {
          missing.push_back(page);
        }
      }
    }
    if (missing.empty()) return OkStatus();
    std::ranges::sort(missing);
    const std::vector<FileRange> ranges = Widen(file, cached, missing);
    STARBIT_ASSIGN_OR_RETURN(const std::vector<std::string> contents, FetchAndKeep(ranges));
    for (size_t i = 0; i < ranges.size(); ++i) {
      for (const ReadRequest& request : requests)
        CopyOverlap(ranges[i].offset, contents[i], request);
    }
    return OkStatus();
  }

  DiskCache cache_;
  ObjectFiles files_;
};

}  // namespace

std::unique_ptr<FileStore> MakeCachedFiles(std::shared_ptr<Bucket> bucket) {
  return std::make_unique<CachedFiles>(std::move(bucket));
}

}  // namespace starbit

#include "storage/file_store.h"

#include <algorithm>
#include <array>
#include <utility>

namespace starbit {
namespace {

class InlineFile final : public SizedFile {
 public:
  InlineFile(const FileStore& store, FileRef file)
      : SizedFile(file.bytes), store_(store), file_(std::move(file)) {}

  Status ReadAt(std::span<const ReadRequest> requests) override {
    for (const auto& [offset, target] : requests) {
      if (offset > file_.bytes || target.size() > file_.bytes - offset) {
        return Damaged(store_.PathOf(file_.name), "it ends before byte ", offset);
      }
      file_.contents->copy(target.data(), target.size(), offset);
    }
    return OkStatus();
  }

 private:
  const FileStore& store_;
  const FileRef file_;
};

// The caches keep readers, and must not keep a dropped table's space.
class ScratchReader final : public SizedFile {
 public:
  explicit ScratchReader(const FileRef& file) : SizedFile(file.bytes), file_(file.scratch) {}

  Status ReadAt(std::span<const ReadRequest> requests) override {
    const std::shared_ptr<const TemporaryFile> file = file_.lock();
    if (file == nullptr) return FailedPrecondition("the temporary table is gone");
    return file->reader->ReadAt(requests);
  }

 private:
  const std::weak_ptr<const TemporaryFile> file_;
};

}  // namespace

StatusOr<size_t> SizedFile::Read(std::span<char> target) {
  target = target.first(std::min<uint64_t>(target.size(), bytes_ - position_));
  STARBIT_RETURN_IF_ERROR(ReadAt(std::array{ReadRequest{position_, target}}));
  position_ += target.size();
  return target.size();
}

StatusOr<std::unique_ptr<ReadableFile>> OpenListedFile(FileStore& store, const FileRef& file) {
  if (file.is_inline()) return std::make_unique<InlineFile>(store, file);
  if (file.scratch != nullptr) return std::make_unique<ScratchReader>(file);
  auto opened = store.Open(file);
  if (absl::IsNotFound(opened.status())) return DataLoss(store.PathOf(file.name), " is missing");
  return opened;
}

}  // namespace starbit

#include "storage/file_store.h"

#include <utility>

namespace starbit {
namespace {

class InlineFile final : public ReadableFile {
 public:
  InlineFile(const FileStore& store, FileRef file) : store_(store), file_(std::move(file)) {}

  StatusOr<uint64_t> Size() override { return file_.bytes; }

  Status ReadAt(std::span<const ReadRequest> requests) override {
    for (const auto& [offset, target] : requests) {
      if (offset > file_.bytes || target.size() > file_.bytes - offset) {
        return Damaged(store_.PathOf(file_.name), "it ends before byte ", offset);
      }
      file_.contents->copy(target.data(), target.size(), offset);
    }
    return OkStatus();
  }

  StatusOr<size_t> Read(std::span<char> target) override {
    const size_t count = file_.contents->copy(target.data(), target.size(), position_);
    position_ += count;
    return count;
  }

 private:
  const FileStore& store_;
  const FileRef file_;
  size_t position_ = 0;
};

}  // namespace

StatusOr<std::unique_ptr<ReadableFile>> OpenListedFile(FileStore& store, const FileRef& file) {
  if (file.is_inline()) return std::make_unique<InlineFile>(store, file);
  auto opened = store.Open(file.name);
  if (absl::IsNotFound(opened.status())) return DataLoss(store.PathOf(file.name), " is missing");
  return opened;
}

}  // namespace starbit

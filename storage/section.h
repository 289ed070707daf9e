#pragma once

// Every file but the manifest is a row of sections and a footer that lists them by key. A section
// holds one column, one index's bitmaps or one list of keys, as blocks. Its root block describes
// the others.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/buffer.h"
#include "base/work_context.h"
#include "storage/block.h"
#include "storage/file_checksum.h"
#include "storage/file_store.h"
#include "storage/manifest.h"

namespace starbit {

class SectionFileWriter;

// A section being built.
struct SectionData {
  BlockRef AddBlock(std::string_view raw, Codec codec);

  // To be called between blocks. Fails once the work is cancelled. If the blocks have grown too
  // large for its memory limit, it moves them to the file, where other sections then wait for this
  // one.
  Status Drain(const WorkContext& work);

  SectionFileWriter* file = nullptr;  // Null if the section stays in memory until it is added.
  std::string blocks;                 // Those that are not in the file.
  ByteWriter root;
  uint64_t drained_bytes = 0;
  std::unique_lock<std::mutex> turn;  // Held from the first drain.
};

// Writes one file. Add is thread-safe.
class SectionFileWriter {
 public:
  // Where the bytes go.
  struct Target {
    uint64_t most_inline_bytes = 0;
    std::atomic<uint64_t>* inline_bytes =
        nullptr;  // Grows by the size of a file that stays inline.
    std::function<StatusOr<std::shared_ptr<WritableFile>>()> create;  // For any other.
    std::shared_ptr<const TemporaryFile> scratch =
        {};  // Where `create` puts it, if not in the store.
  };

  SectionFileWriter(FileName name, Target target)
      : ref_{.name = name}, target_(std::move(target)) {}

  Status Add(uint32_t key, SectionData section, const Cancellation& cancellation = {});

  // Writes the footer. It does not sync.
  StatusOr<FileRef> Finish();

 private:
  friend struct SectionData;

  Status WriteBlocks(SectionData& section, const Cancellation& cancellation);
  Status Write(std::string_view bytes);

  std::mutex mutex_;
  FileRef ref_;
  const Target target_;
  std::string inline_;  // All bytes so far, until there is a file.
  std::shared_ptr<WritableFile> file_;
  ByteWriter footer_;
  FileChecksum checksum_;
};

// The raw bytes of a block, followed by kPaddingBytes readable ones.
struct BlockData {
  Buffer memory;
  std::string_view bytes;
};

// A section on disk. Thread-safe. It holds no descriptor: its snapshot keeps the file in place.
class Section {
 public:
  struct Request {
    const Section* section;
    BlockRef block;
  };

  Section() = default;
  Section(FileStore* store, FileRef file, uint64_t offset, BlockRef root)
      : store_(store), file_(std::move(file)), offset_(offset), root_(root) {}

  // Reads blocks of one file as one batch, verifies them and decompresses them.
  static StatusOr<std::vector<BlockData>> Read(std::span<const Request> requests);
  // Likewise for any files, in bounded memory: each block lasts only for its visit.
  static Status ReadEach(std::span<const Request> requests,
                         absl::FunctionRef<Status(size_t request, std::string_view bytes)> visit);

  StatusOr<BlockData> Read(const BlockRef& block) const;
  StatusOr<BlockData> ReadRoot() const { return Read(root_); }

  // Requires: `file` is its file.
  FileRange RangeOfRoot(const FileRef& file) const {
    return {&file, offset_ + root_.offset, root_.stored_bytes};
  }

  // Its size on disk. The root block comes last.
  uint64_t bytes() const { return root_.offset + root_.stored_bytes; }

  // DataLoss that names the file.
  Status Damaged(std::string_view cause) const;

 private:
  FileStore* store_ = nullptr;
  FileRef file_;
  uint64_t offset_ = 0;
  BlockRef root_;
};

// The sections of one file.
class SectionFile {
 public:
  static StatusOr<SectionFile> Open(FileStore& store, const FileRef& ref);

  // Null if the file has none with this key.
  const Section* Find(uint32_t key) const;
  // DataLoss if it has none.
  StatusOr<Section> Get(uint32_t key) const;

  std::span<const std::pair<uint32_t, Section>> sections() const { return sections_; }
  size_t bytes() const {
    return sections_.size() * sizeof(sections_[0]) + path_.size() + inline_bytes_;
  }

 private:
  std::string path_;
  size_t inline_bytes_ = 0;
  std::vector<std::pair<uint32_t, Section>> sections_;
};

}  // namespace starbit

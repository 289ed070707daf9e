#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/buffer.h"
#include "formats/input/byte_source.h"
#include "formats/text/dialect.h"
#include "formats/text/json_array.h"

namespace starbit {

// Bounds memory, and how far a quote that is never closed can run. It includes the line end.
inline constexpr size_t kMaxRecordBytes = size_t{16} << 20;

// Cuts text into blocks of whole records, which can be parsed independently. For one thread at a
// time.
class BlockReader {
 public:
  BlockReader(std::unique_ptr<ByteSource> source, size_t block_bytes)
      : source_(std::move(source)), block_bytes_(block_bytes) {}

  // Drops a byte order mark, and returns a sample from the start of the text without consuming it.
  // It has `least_lines` lines if it can, and is valid until the next call. Requires: nothing was
  // read yet.
  StatusOr<std::string_view> Start(size_t least_lines);
  bool is_all_sampled() const { return source_ended_; }

  // Returns the next block, which ends with a newline, or nothing at the end. It lies in `buffer`,
  // which grows as needed. InvalidArgument: the block's first record is too long.
  StatusOr<std::string_view> Next(Dialect dialect, Buffer& buffer);

  // Drops the first `bytes` of the sample.
  void Skip(size_t bytes) { unread_.erase(0, bytes); }

  // The text from here on is a JSON array, and the blocks are to be its JSON Lines.
  Status ReadAsJsonArray() { return ConvertArray(array_.emplace(), unread_); }

  bool done() const { return source_ended_ && unread_.empty(); }

 private:
  Status ConvertArray(JsonArrayLines& array, std::span<char> text) const;

  const std::unique_ptr<ByteSource> source_;
  const size_t block_bytes_;
  std::string unread_;
  bool source_ended_ = false;
  std::optional<JsonArrayLines> array_;
};

}  // namespace starbit

#include "formats/text/block_reader.h"

#include <algorithm>

namespace starbit {

StatusOr<std::string_view> BlockReader::Start(size_t least_lines) {
  constexpr size_t kSampleBytes = size_t{64} << 10;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const auto has_enough_lines = [&] {
    const size_t line_feeds = std::count(unread_.begin(), unread_.end(), '\n');
    const size_t returns = std::count(unread_.begin(), unread_.end(), '\r');
    return std::max(line_feeds, returns) >= least_lines;
  };
  do {
    const size_t count = std::max(kSampleBytes, unread_.size());
    STARBIT_ASSIGN_OR_RETURN(source_ended_, ReadOnto(*source_, count, unread_));
  } while (!source_ended_ && unread_.size() < kMaxRecordBytes && !has_enough_lines());
  if (unread_.starts_with(kByteOrderMark)) unread_.erase(0, kByteOrderMark.size());
  return unread_;
}

Status BlockReader::ConvertArray(JsonArrayLines& array, std::span<char> text) const {
  STARBIT_RETURN_IF_ERROR(array.Convert(text));
  return source_ended_ ? array.CheckClosed() : OkStatus();
}

StatusOr<std::string_view> BlockReader::Next(Dialect dialect, Buffer& buffer) {
  if (done()) return std::string_view();
  while (true) {
    const size_t wanted = std::clamp(2 * unread_.size(), block_bytes_, kMaxRecordBytes);
    if (buffer.capacity() <= wanted) buffer = Buffer(wanted + 1);
    char* const data = buffer.as<char>();
    size_t size = unread_.copy(data, wanted);
    if (!source_ended_) {
      STARBIT_ASSIGN_OR_RETURN(const size_t count, source_->Read({data + size, wanted - size}));
      size += count;
      source_ended_ = size < wanted;
      if (array_) STARBIT_RETURN_IF_ERROR(ConvertArray(*array_, {data + size - count, count}));
    }
    if (source_ended_) {
      unread_.clear();
      if (size > 0 && data[size - 1] != dialect.newline) data[size++] = dialect.newline;
      return std::string_view(data, size);
    }

    const size_t whole = SizeOfWholeRecords({data, size}, dialect);
    unread_.assign(data + whole, size - whole);
    if (whole > 0) return std::string_view(data, whole);
    if (wanted == kMaxRecordBytes) {
      return InvalidArgument("the record is longer than the limit of ",
                             FormatBytes(kMaxRecordBytes), "; is a closing quote missing?");
    }
  }
}

}  // namespace starbit

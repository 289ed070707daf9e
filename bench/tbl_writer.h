#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

namespace starbit::bench {

// Writes rows with a `|` after each field. After a failure or Ctrl-C it ignores further rows.
class TblWriter {
 public:
  explicit TblWriter(std::string path);

  // Each field is an integer or text. Requires: the row is short, and holds no `|` or newline.
  template <typename... Fields>
  void Row(const Fields&... fields) {
    char* end = buffer_.data() + size_;
    ((end = Append(fields, end), *end++ = '|'), ...);
    *end++ = '\n';
    size_ = end - buffer_.data();
    if (size_ + kMaxRowBytes > buffer_.size()) Flush();
  }

  bool ok() const { return status_.ok(); }
  absl::Status Close();

 private:
  static constexpr size_t kMaxRowBytes = 4096;

  static char* Append(int64_t number, char* end);
  static char* Append(std::string_view text, char* end) {
    return end + text.copy(end, text.size());
  }
  void Flush();

  const std::string path_;
  std::vector<char> buffer_ = std::vector<char>(size_t{1} << 20);
  size_t size_ = 0;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  absl::Status status_;
};

}  // namespace starbit::bench

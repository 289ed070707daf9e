#include "bench/tbl_writer.h"

#include <charconv>
#include <utility>

#include "tools/support/interrupt.h"
#include "tools/support/program.h"

namespace starbit::bench {

TblWriter::TblWriter(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wb"), std::fclose) {
  if (file_ == nullptr) status_ = tools::SystemError("create " + path_);
}

absl::Status TblWriter::Close() {
  Flush();
  if (ok() && std::fclose(file_.release()) != 0) status_ = tools::SystemError("write " + path_);
  return status_;
}

char* TblWriter::Append(int64_t number, char* end) {
  constexpr size_t kMaxBytes = 20;
  return std::to_chars(end, end + kMaxBytes, number).ptr;
}

void TblWriter::Flush() {
  const size_t size = std::exchange(size_, 0);
  status_.Update(tools::CheckInterrupt());
  if (ok() && std::fwrite(buffer_.data(), 1, size, file_.get()) != size) {
    status_ = tools::SystemError("write " + path_);
  }
}

}  // namespace starbit::bench

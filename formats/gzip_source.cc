#include "formats/gzip_source.h"

#include <zlib.h>

#include <new>
#include <utility>
#include <vector>

namespace starbit {
namespace {

constexpr size_t kInputBytes = size_t{128} << 10;
constexpr int kGzipWindowBits = 16 + MAX_WBITS;

class GzipSource final : public ByteSource {
 public:
  GzipSource(std::unique_ptr<ByteSource> compressed, std::string name)
      : compressed_(std::move(compressed)), name_(std::move(name)) {
    if (inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&stream_); }

  StatusOr<size_t> Read(std::span<char> target) override {
    stream_.next_out = reinterpret_cast<Bytef*>(target.data());
    stream_.avail_out = static_cast<uInt>(target.size());
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        STARBIT_ASSIGN_OR_RETURN(stream_.avail_in, compressed_->Read(input_));
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
      }
      if (!inside_member_ && stream_.avail_in == 0) break;
      STARBIT_RETURN_IF_ERROR(Inflate());
    }
    return target.size() - stream_.avail_out;
  }

 private:
  Status Inflate() {
    if (!inside_member_ && *stream_.next_in == 0) {  // Archivers pad files with zeros.
      ++stream_.next_in;
      --stream_.avail_in;
      return OkStatus();
    }
    inside_member_ = true;
    switch (inflate(&stream_, Z_NO_FLUSH)) {
      case Z_OK:
        return OkStatus();
      case Z_STREAM_END:
        inside_member_ = false;
        inflateReset(&stream_);
        return OkStatus();
      case Z_BUF_ERROR:
        return DataLoss(name_, " is cut short: its gzip stream has no end");
      case Z_MEM_ERROR:
        throw std::bad_alloc();
      default:
        return DataLoss(name_, " is a corrupt gzip file: ",
                        stream_.msg != nullptr ? stream_.msg : "invalid data");
    }
  }

  const std::unique_ptr<ByteSource> compressed_;
  const std::string name_;
  std::vector<char> input_ = std::vector<char>(kInputBytes);
  z_stream stream_{};
  bool inside_member_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> Gunzip(std::unique_ptr<ByteSource> compressed, std::string name) {
  return std::make_unique<GzipSource>(std::move(compressed), std::move(name));
}

}  // namespace starbit

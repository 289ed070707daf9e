#include "formats/input/decompress.h"

#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>
#include <vector>

#include <absl/strings/match.h>

namespace starbit {
namespace {

// Feeds a library's streaming decoder, frame after frame.
class DecompressingSource : public ByteSource {
 public:
  DecompressingSource(ByteSourcePtr compressed, std::string name, std::string_view codec)
      : compressed_(std::move(compressed)), name_(std::move(name)), codec_(codec) {}

  StatusOr<size_t> Read(std::span<char> target) final {
    std::span<char> output = target;
    while (!output.empty()) {
      if (input_.empty()) {
        STARBIT_ASSIGN_OR_RETURN(const size_t size, compressed_->Read(buffer_));
        input_ = std::span(buffer_).first(size);
      }
      if (!inside_frame_) {
        if (input_.empty()) break;
        if (input_.front() == 0) {  // Archivers pad files with zeros.
          input_ = input_.subspan(1);
          continue;
        }
      }
      const Step step = Decode(input_, output);
      if (step.fault != nullptr) {
        return DataLoss(name_, " is a corrupt ", codec_, " file: ", step.fault);
      }
      if (step.bytes_read == 0 && step.bytes_written == 0 && !step.ends_frame) {
        return DataLoss(name_, " is cut short: its ", codec_, " stream has no end");
      }
      input_ = input_.subspan(step.bytes_read);
      output = output.subspan(step.bytes_written);
      inside_frame_ = !step.ends_frame;
    }
    return target.size() - output.size();
  }

 protected:
  struct Step {
    size_t bytes_read = 0;
    size_t bytes_written = 0;
    bool ends_frame = false;
    const char* fault = nullptr;
  };

  virtual Step Decode(std::span<char> input, std::span<char> output) = 0;

 private:
  static constexpr size_t kInputBytes = size_t{128} << 10;

  const ByteSourcePtr compressed_;
  const std::string name_;
  const std::string_view codec_;
  std::vector<char> buffer_ = std::vector<char>(kInputBytes);
  std::span<char> input_;
  bool inside_frame_ = false;
};

class GzipSource final : public DecompressingSource {
 public:
  GzipSource(ByteSourcePtr compressed, const std::string& name)
      : DecompressingSource(std::move(compressed), name, "gzip") {
    constexpr int kGzipWindowBits = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&stream_); }

 private:
  Step Decode(std::span<char> input, std::span<char> output) override {
    stream_.next_in = reinterpret_cast<Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = static_cast<uInt>(output.size());
    const int outcome = inflate(&stream_, Z_NO_FLUSH);
    if (outcome == Z_MEM_ERROR) throw std::bad_alloc();
    if (outcome != Z_OK && outcome != Z_STREAM_END && outcome != Z_BUF_ERROR) {
      return {.fault = stream_.msg != nullptr ? stream_.msg : "invalid data"};
    }
    const Step step{input.size() - stream_.avail_in, output.size() - stream_.avail_out,
                    outcome == Z_STREAM_END};
    if (step.ends_frame) inflateReset(&stream_);
    return step;
  }

  z_stream stream_{};
};

class ZstdSource final : public DecompressingSource {
 public:
  ZstdSource(ByteSourcePtr compressed, const std::string& name)
      : DecompressingSource(std::move(compressed), name, "zstd") {
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, 31);  // The most that --long writes.

    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~ZstdSource() override { ZSTD_freeDCtx(context_); }

 private:
  Step Decode(std::span<char> input, std::span<char> output) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t wanted = ZSTD_decompressStream(context_, &out, &in);
    if (ZSTD_isError(wanted) != 0) return {.fault = ZSTD_getErrorName(wanted)};
    return {in.pos, out.pos, wanted == 0};
  }

  ZSTD_DCtx* const context_ = ZSTD_createDCtx();
};

class Lz4Source final : public DecompressingSource {
 public:
  Lz4Source(ByteSourcePtr compressed, const std::string& name)
      : DecompressingSource(std::move(compressed), name, "lz4") {
    if (LZ4F_createDecompressionContext(&context_, LZ4F_VERSION) != 0) throw std::bad_alloc();
  }
  ~Lz4Source() override { LZ4F_freeDecompressionContext(context_); }

 private:
  Step Decode(std::span<char> input, std::span<char> output) override {
    Step step{input.size(), output.size()};
    const size_t wanted = LZ4F_decompress(context_, output.data(), &step.bytes_written,
                                          input.data(), &step.bytes_read, nullptr);
    if (LZ4F_isError(wanted) != 0) return {.fault = LZ4F_getErrorName(wanted)};
    step.ends_frame = wanted == 0;
    return step;
  }

  LZ4F_dctx* context_ = nullptr;
};

struct Signature {
  std::string_view magic;  // '?' is any byte.
  std::string_view description;
};

constexpr auto kUnreadable = std::to_array<Signature>({
    {"\xFD\x37\x7A\x58", "compressed with xz; decompress it, or use gzip, zstd or lz4"},
    {"BZh?1AY&", "compressed with bzip2; decompress it, or use gzip, zstd or lz4"},
    {"\x02\x21\x4C\x18", "in the legacy format of lz4; decompress it, or compress it without -l"},
    {"7z\xBC\xAF", "a 7-Zip archive; extract it"},
    {"ARROW1", "an Arrow or Feather file; save it as Parquet, or append it through Python"},
    {"FEA1", "a Feather file of Arrow's first version; save it as Parquet"},
    {"\xFF\xFF\xFF\xFF", "an Arrow stream; save it as Parquet, or append it through Python"},
    {"Obj\x01", "an Avro file; save it as Parquet"},
    {"\x89HDF", "an HDF5 file; save it as Parquet"},
    {"SQLite f", "a SQLite database; export its tables as CSV"},
    {"<stata_d", "a Stata file; save it as CSV"},
    {"\x80\x04\x95", "a pickle; save it as Parquet"},
    {"\x80\x05\x95", "a pickle; save it as Parquet"},
    {"<html", "HTML; save the table as CSV"},
    {"<!DOCTYP", "HTML; save the table as CSV"},
    {"%PDF-", "a PDF document"},
    {"<?xml ", "XML; convert it to CSV or JSON"},
    {"PK\x03\x04", "a zip archive or a workbook; extract it, or save it as CSV"},
    {"\xD0\xCF\x11\xE0", "a workbook; save it as CSV"},
});

}  // namespace

StatusOr<ByteSourcePtr> Decompressed(ByteSourcePtr source, std::string_view magic,
                                     const std::string& name) {
  if (magic.starts_with("\x1F\x8B")) return std::make_unique<GzipSource>(std::move(source), name);
  // The second is a frame to skip, with which pzstd starts its files.
  if (magic.starts_with("\x28\xB5\x2F\xFD") || magic.starts_with("\x50\x2A\x4D\x18")) {
    return std::make_unique<ZstdSource>(std::move(source), name);
  }
  if (magic.starts_with("\x04\x22\x4D\x18")) {
    return std::make_unique<Lz4Source>(std::move(source), name);
  }
  if (magic.starts_with("ORC") && absl::EndsWithIgnoreCase(name, ".orc"))
    return InvalidArgument(name, " is an ORC file; save it as Parquet");
  for (const Signature& signature : kUnreadable) {
    const auto fits = [](char wanted, char byte) { return wanted == '?' || wanted == byte; };
    if (std::ranges::equal(signature.magic, magic.substr(0, signature.magic.size()), fits)) {
      return InvalidArgument(name, " is ", signature.description);
    }
  }
  return source;
}

}  // namespace starbit

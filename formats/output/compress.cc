#include "formats/output/compress.h"

#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>
#include <new>

// With room for the worst case, a compressor can fail only for want of memory.

namespace starbit {
namespace {

std::string GzipMember(std::string& text) {
  constexpr int kWindowBits = 16 + MAX_WBITS;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWindowBits, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
  std::string member(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(member.data());
  stream.avail_out = static_cast<uInt>(member.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END || stream.total_in != text.size()) {
    throw std::bad_alloc();
  }
  member.resize(stream.total_out);
  return member;
}

std::string ZstdFrame(const std::string& text) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                   ZSTD_freeCCtx);
  if (context == nullptr) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(text.size()), '\0');
  const size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  frame.resize(size);
  return frame;
}

std::string Lz4Frame(const std::string& text) {
  LZ4F_preferences_t preferences{};
  preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
  std::string frame(LZ4F_compressFrameBound(text.size(), &preferences), '\0');
  const size_t size =
      LZ4F_compressFrame(frame.data(), frame.size(), text.data(), text.size(), &preferences);
  if (LZ4F_isError(size) != 0) throw std::bad_alloc();
  frame.resize(size);
  return frame;
}

}  // namespace

std::string CompressFrame(std::string text, Compression compression) {
  if (compression == Compression::kGzip) return GzipMember(text);
  if (compression == Compression::kZstd) return ZstdFrame(text);
  if (compression == Compression::kLz4) return Lz4Frame(text);
  return text;
}

}  // namespace starbit

#include "storage/block.h"

#include <lz4.h>
#include <xxhash.h>
#include <zstd.h>

namespace starbit {
namespace {

// Returns the compressed size, or 0 if it would pass `capacity`.
size_t Compress(std::string_view raw, Codec codec, char* out, size_t capacity) {
  if (codec.kind == Codec::Kind::kLz4) {
    return LZ4_compress_default(raw.data(), out, static_cast<int>(raw.size()),
                                static_cast<int>(capacity));
  }
  const size_t size = ZSTD_compress(out, capacity, raw.data(), raw.size(), codec.level);
  return ZSTD_isError(size) != 0 ? 0 : size;
}

}  // namespace

uint64_t Checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

BlockRef BlockRef::Read(ByteReader& in) {
  BlockRef block;
  block.stored_bytes = in.Bounded(kMaxBlockBytes);
  if (block.stored_bytes == 0) return block;
  block.offset = in.Varint();
  block.codec = in.Bounded(Codec::Kind::kZstd);
  block.raw_bytes =
      block.codec == Codec::Kind::kNone ? block.stored_bytes : in.Bounded(kMaxBlockBytes);
  block.checksum = in.Fixed<uint64_t>();
  return block;
}

void BlockRef::Write(ByteWriter& out) const {
  out.Varint(stored_bytes);
  if (stored_bytes == 0) return;
  out.Varint(offset);
  out.Varint(static_cast<uint8_t>(codec));
  if (codec != Codec::Kind::kNone) out.Varint(raw_bytes);
  out.Fixed(checksum);
}

BlockRef AppendBlock(std::string_view raw, Codec codec, std::string& section) {
  BlockRef block{.offset = section.size(), .raw_bytes = static_cast<uint32_t>(raw.size())};
  if (codec.kind != Codec::Kind::kNone && raw.size() > 1) {
    section.resize(block.offset + raw.size() - 1);
    const size_t size = Compress(raw, codec, &section[block.offset], raw.size() - 1);
    section.resize(block.offset + size);
    if (size > 0) block.codec = codec.kind;
  }
  if (block.codec == Codec::Kind::kNone) section.append(raw);
  block.stored_bytes = static_cast<uint32_t>(section.size() - block.offset);
  block.checksum = Checksum(std::string_view(section).substr(block.offset));
  return block;
}

bool Decompress(const BlockRef& block, std::string_view stored, char* raw) {
  if (block.codec == Codec::Kind::kZstd) {
    return ZSTD_decompress(raw, block.raw_bytes, stored.data(), stored.size()) == block.raw_bytes;
  }
  const auto raw_bytes = static_cast<int>(block.raw_bytes);
  return LZ4_decompress_safe(stored.data(), raw, static_cast<int>(stored.size()), raw_bytes) ==
         raw_bytes;
}

}  // namespace starbit

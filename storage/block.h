#pragma once

// A block is the unit of reading: some bytes of a file, perhaps compressed, under one checksum.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/status.h"
#include "storage/schema.h"

namespace starbit {

inline constexpr uint32_t kMaxBlockBytes = 1U << 30;

uint64_t Checksum(std::string_view bytes);

struct BlockRef {
  static BlockRef Read(ByteReader& in);
  void Write(ByteWriter& out) const;

  uint64_t offset = 0;        // From the start of its section.
  uint64_t checksum = 0;      // Of the stored bytes.
  uint32_t stored_bytes = 0;  // 0: there is no block.
  uint32_t raw_bytes = 0;
  Codec::Kind codec = Codec::Kind::kNone;
};

// Appends `raw` to `section`, compressed if that makes it smaller.
// Requires: at most kMaxBlockBytes, and a codec other than kDefault.
BlockRef AppendBlock(std::string_view raw, Codec codec, std::string& section);

// Fills the block's raw bytes. Returns false if `stored` is malformed.
bool Decompress(const BlockRef& block, std::string_view stored, char* raw);

}  // namespace starbit

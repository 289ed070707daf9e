// The footer is a struct in Thrift's compact protocol, whose second field is the schema.

#include "formats/parquet/schema_bytes.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <string_view>

#include "base/bytes.h"

namespace starbit {
namespace {

// Knows only the types that a schema has.
class ThriftSkipper {
 public:
  explicit ThriftSkipper(std::string_view bytes) : bytes_(bytes) {}

  size_t position() const { return position_; }

  // Returns false at the end of the struct, or on a fault.
  bool SkipField(int depth) {
    const uint8_t header = Byte();
    if (header != 0 && header >> 4 == 0) Varint();  // Its id.
    if (header != 0) SkipValue(header & 15, depth);
    return header != 0 && position_ <= bytes_.size();
  }

 private:
  enum WireType { kTrue = 1, kFalse, kByte, kShort, kInt, kLong, kBinary = 8, kList, kStruct = 12 };

  uint8_t Byte() { return position_++ < bytes_.size() ? bytes_[position_ - 1] : 0; }

  uint32_t Varint() {
    uint32_t value = 0;
    for (int shift = 0;; shift += 7) {
      const uint32_t byte = Byte();
      if (shift < 32) value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
  }

  void SkipValue(int type, int depth) {
    constexpr int kMaxDepth = 16;
    if (type == kByte) {
      Byte();
    } else if (type >= kShort && type <= kLong) {
      Varint();
    } else if (type == kBinary) {
      const uint32_t size = Varint();
      position_ += size;
    } else if (type == kList && depth == 0) {
      const uint8_t header = Byte();
      uint32_t count = header >> 4 == 15 ? Varint() : header >> 4;
      for (; count > 0 && position_ <= bytes_.size(); --count) SkipValue(kStruct, depth);
    } else if (type == kStruct && depth < kMaxDepth) {
      while (SkipField(depth + 1)) {
      }
    } else if (type != kTrue && type != kFalse) {
      position_ = bytes_.size() + 1;
    }
  }

  const std::string_view bytes_;
  size_t position_ = 0;
};

}  // namespace

std::string ReadSchemaBytes(const std::string& path) {
  constexpr int64_t kMostBytes = 64 << 10;
  std::array<char, 8> tail{};  // The footer's size, and four letters.
  std::ifstream file(path, std::ios::binary);
  file.seekg(-std::ssize(tail), std::ios::end).read(tail.data(), tail.size());
  const int64_t size = LoadUnaligned<uint32_t>(tail.data());
  std::string bytes(std::min(size, kMostBytes), '\0');
  file.seekg(-std::ssize(tail) - size, std::ios::end).read(bytes.data(), std::ssize(bytes));
  ThriftSkipper footer(bytes);
  // The headers of the fields 1 and 2, which are an integer and a list.
  const bool is_usual = file.good() && bytes.starts_with('\x15') && footer.SkipField(0) &&
                        bytes[footer.position()] == '\x19' && footer.SkipField(0);
  return bytes.substr(0, is_usual ? footer.position() : 0);
}

}  // namespace starbit

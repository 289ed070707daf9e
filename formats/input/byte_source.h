#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/status.h"

namespace starbit {

// Bytes that are read once, in order, by one thread at a time. Errors name the input.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills `target` and returns its size, or less only at the end of the input.
  virtual StatusOr<size_t> Read(std::span<char> target) = 0;
};

using ByteSourcePtr = std::unique_ptr<ByteSource>;

// Adds up to `count` bytes of `source` to `text`. Returns whether the source has ended.
inline StatusOr<bool> ReadOnto(ByteSource& source, size_t count, std::string& text) {
  const size_t before = text.size();
  text.resize(before + count);
  STARBIT_ASSIGN_OR_RETURN(const size_t size, source.Read(std::span(text).subspan(before)));
  text.resize(before + size);
  return size < count;
}

}  // namespace starbit

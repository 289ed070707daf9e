#include "base/string_arena.h"

#include <algorithm>

namespace starbit {

void StringArena::Grow(size_t at_least) {
  constexpr size_t kFirstBytes = 256;
  constexpr size_t kLargestBytes = size_t{1} << 20;
  const Buffer& buffer =
      buffers_.emplace_back(std::max(at_least, std::clamp(bytes_, kFirstBytes, kLargestBytes)));
  next_ = buffer.as<char>();
  left_ = buffer.capacity();
  bytes_ += left_;
}

}  // namespace starbit

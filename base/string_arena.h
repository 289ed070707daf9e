#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace starbit {

// Holds the bytes of many strings. They never move, and all go when the arena does.
class StringArena {
 public:
  char* Allocate(size_t bytes) {
    if (bytes > left_ || next_ == nullptr) Grow(bytes);
    left_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }

  std::string_view Copy(std::string_view text) {
    if (text.empty()) return {};
    return {static_cast<char*>(std::memcpy(Allocate(text.size()), text.data(), text.size())),
            text.size()};
  }

  size_t bytes() const { return bytes_; }

 private:
  void Grow(size_t at_least);

  std::vector<Buffer> buffers_;
  char* next_ = nullptr;
  size_t left_ = 0;
  size_t bytes_ = 0;
};

}  // namespace starbit

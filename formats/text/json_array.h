#pragma once

#include <cstddef>
#include <span>

#include "base/status.h"

namespace starbit {

// Turns the text of one JSON array into JSON Lines, in place and piece by piece. Line `n` is then
// its element `n`.
class JsonArrayLines {
 public:
  Status Convert(std::span<char> text);
  // Call it at the end of the text.
  Status CheckClosed() const;

 private:
  size_t depth_ = 0;
  bool is_closed_ = false;
  bool in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace starbit

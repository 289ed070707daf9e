#pragma once

#include <cstddef>
#include <string_view>

#include "base/status.h"
#include "starbit/script.h"

namespace starbit {

// The text of a statement, for errors that point into it.
struct Source {
  // `status` with the line and column of byte `offset`, then that line with a caret under it.
  Status Locate(size_t offset, const Status& status) const;

  template <typename T>
  StatusOr<T> Locate(size_t offset, StatusOr<T> result) const {
    if (result.ok()) return result;
    return Locate(offset, result.status());
  }

  template <typename... Pieces>
  Status Error(size_t offset, const Pieces&... pieces) const {
    return Locate(offset, InvalidArgument(pieces...));
  }

  std::string_view text;
  TextPosition start;
};

}  // namespace starbit

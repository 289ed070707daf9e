#pragma once

#include <functional>
#include <optional>
#include <string>

#include "formats/input/byte_source.h"

namespace starbit {

// The text of `source` in UTF-8. Without an `encoding`, it is UTF-16 if its first bytes show that.
// Otherwise the first bytes beyond ASCII decide between UTF-8, which is passed on unchecked, and
// Windows-1252. That one is a guess, so `on_guess` is called.
StatusOr<ByteSourcePtr> AsUtf8(ByteSourcePtr source, const std::optional<std::string>& encoding,
                               const std::string& name, std::function<void()> on_guess);

}  // namespace starbit

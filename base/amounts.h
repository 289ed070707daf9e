#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace starbit {

// A number and a unit, such as "2 GiB" or "1.5s". Nullopt if it is none, or would round down to 0.
std::optional<uint64_t> ParseBytes(std::string_view text);
std::optional<uint64_t> ParseMicroseconds(std::string_view text);

}  // namespace starbit

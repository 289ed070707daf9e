#pragma once

// Reads a timestamp in a format of strptime. The fields are first collected by their specifier. The
// day then comes from the most direct ones that are there, and all others must agree with it.

#include <cstdint>
#include <optional>
#include <string_view>

namespace starbit {

// Nothing if the text does not match, names no time, or contradicts itself. The result may lie
// outside the years of a TIMESTAMP.
std::optional<int64_t> ParseTimestampAs(std::string_view format, std::string_view text);

}  // namespace starbit

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/status.h"

namespace starbit {

// "did you mean x?" for the candidate that `name` most likely misspells, or else nothing.
Remedy SuggestNearest(std::string_view name, std::span<const std::string_view> candidates,
                      size_t letters_per_typo = 2);

}  // namespace starbit

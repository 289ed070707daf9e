#pragma once

#include <cstdint>
#include <span>

namespace starbit {

// Sorts `words`. Requires: they agree in all bits from `high_bit` up, and those that agree in all
// bits from `low_bit` up are in order already. `scratch` has room for as many.
void RadixSort(std::span<uint64_t> words, uint64_t* scratch, int low_bit, int high_bit);

}  // namespace starbit

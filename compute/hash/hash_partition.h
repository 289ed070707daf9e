#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/vector.h"

namespace starbit {

// Splits `rows` into 2^bits chunks, some perhaps empty, so that rows with equal `keys` share one
// and keep their order. Requires: 0 < bits <= 8.
std::vector<Chunk> PartitionByHash(const Chunk& rows, std::span<const Vector> keys, int bits);

// Likewise into any `count` of chunks, for other machines. Their own partitions stay even.
std::vector<Chunk> DealByHash(const Chunk& rows, std::span<const Vector> keys, size_t count);

}  // namespace starbit

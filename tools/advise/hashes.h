#pragma once

#include <cstdint>
#include <vector>

#include "starbit/batch.h"

// The advisor only asks whether values are equal, so it holds 64-bit hashes in their place.
namespace starbit::tools::advise {

using Hash = uint64_t;
using Hashes = std::vector<Hash>;

// Also stands for several values of which one is NULL.
inline constexpr Hash kNullHash = 0;

// Equal integers have equal hashes, whatever their types.
Hash HashValue(const Column& column, size_t row);

Hash CombineHashes(Hash first, Hash second);

// The hash of the row's first `columns` values.
Hash HashRow(const Batch& batch, size_t row, size_t columns);

Hashes Sorted(Hashes hashes);

// NULL counts as a value.
size_t CountDistinct(Hashes hashes);

}  // namespace starbit::tools::advise

#include "tools/advise/hashes.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

namespace starbit::tools::advise {
namespace {

Hash HashBytes(std::string_view bytes) {
  return std::max<Hash>(std::hash<std::string_view>()(bytes), kNullHash + 1);
}

template <typename Number>
Hash HashNumber(Number number) {
  return HashBytes({reinterpret_cast<const char*>(&number), sizeof(number)});
}

}  // namespace

Hash HashValue(const Column& column, size_t row) {
  if (column.IsNull(row)) return kNullHash;
  switch (column.type().representation()) {
    case Representation::kInt64:
      return HashNumber(Int128{column.int64s()[row]});
    case Representation::kInt128:
      return HashNumber(column.int128s()[row]);
    case Representation::kDouble:
      return HashNumber(column.doubles()[row] + 0.0);  // Makes -0 into 0.
    case Representation::kString:
      break;
  }
  return HashBytes(column.strings()[row]);
}

Hash CombineHashes(Hash first, Hash second) {
  if (first == kNullHash || second == kNullHash) return kNullHash;
  return HashNumber(static_cast<unsigned __int128>(first) << 64 | second);
}

Hash HashRow(const Batch& batch, size_t row, size_t columns) {
  Hash hash = HashValue(batch.column(0), row);
  for (size_t i = 1; i < columns; ++i) hash = CombineHashes(hash, HashValue(batch.column(i), row));
  return hash;
}

Hashes Sorted(Hashes hashes) {
  std::sort(hashes.begin(), hashes.end());
  return hashes;
}

size_t CountDistinct(Hashes hashes) {
  hashes = Sorted(std::move(hashes));
  return std::unique(hashes.begin(), hashes.end()) - hashes.begin();
}

}  // namespace starbit::tools::advise

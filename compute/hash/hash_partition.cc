#include "compute/hash/hash_partition.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compute/hash/hash.h"

namespace starbit {

namespace {

// No two users share a seed, or a partition's keys would crowd into one corner of the next table.
std::vector<Chunk> SplitByHash(const Chunk& rows, std::span<const Vector> keys, size_t parts,
                               uint64_t seed) {
  std::vector<uint16_t> partition_of(rows.rows);
  std::vector<uint32_t> ends(parts);
  std::array<uint64_t, 1024> hashes;
  for (size_t first = 0; first < rows.rows; first += hashes.size()) {
    const size_t count = std::min(hashes.size(), rows.rows - first);
    HashRows(keys, first, count, seed, hashes.data());
    for (size_t i = 0; i < count; ++i) {
      ++ends[partition_of[first + i] = static_cast<uint16_t>((hashes[i] >> 32) * parts >> 32)];
    }
  }
  uint32_t start = 0;
  for (uint32_t& end : ends) start += std::exchange(end, start);
  std::vector<uint32_t> members(rows.rows);
  for (uint32_t row = 0; row < rows.rows; ++row) members[ends[partition_of[row]]++] = row;

  std::vector<Chunk> partitions(parts);
  const auto rows_of = [&](size_t partition) {
    return RowSpan(members)
        .first(ends[partition])
        .subspan(partition == 0 ? 0 : ends[partition - 1]);
  };
  for (size_t i = 0; i < partitions.size(); ++i) partitions[i].rows = rows_of(i).size();
  // A column at a time, which stays in the cache meanwhile.
  for (const Vector& column : rows.columns) {
    for (size_t i = 0; i < partitions.size(); ++i) {
      partitions[i].columns.push_back(column.Take(rows_of(i)));
    }
  }
  return partitions;
}

}  // namespace

std::vector<Chunk> PartitionByHash(const Chunk& rows, std::span<const Vector> keys, int bits) {
  return SplitByHash(rows, keys, size_t{1} << bits, 0x243f6a8885a308d3);
}

std::vector<Chunk> DealByHash(const Chunk& rows, std::span<const Vector> keys, size_t count) {
  return SplitByHash(rows, keys, count, 0x452821e638d01377);
}

}  // namespace starbit

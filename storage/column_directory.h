#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "compute/hash/distinct_sketch.h"
#include "compute/hash/int_set.h"
#include "storage/block.h"
#include "storage/ordinal_map.h"

namespace starbit {

inline constexpr uint32_t kMaxGranuleRows = 8192;
inline constexpr uint32_t kMaxPartRows = 1U << 24;

// How a granule's block is laid out on disk. The numbers are stored in database files.
enum class GranuleEncoding : uint8_t {
  kConstant,  // One ordinal throughout, or NULL throughout. There is no block.
  kPacked,    // Ordinals less their minimum, bit-packed.
  kRuns,      // Runs of one ordinal.
  kBytes,     // Strings, or 128-bit integers, end to end.
  kSteps,     // As kRuns, but so few that they stay runs in the cache. There are no NULLs.
  kFrames,    // Packed 64 at a time, each with their own minimum and width. See frames.h.
};

struct Granule {
  IntRange bounds{0, 0};  // Of its ordinals.
  uint16_t nulls = 0;
  uint8_t width = 0;  // Of `bounds`, packed.
  GranuleEncoding encoding = GranuleEncoding::kConstant;
};

// All that is known of one column of a part without reading its blocks.
struct ColumnDirectory {
  // Fails the reader unless the directory is consistent.
  static ColumnDirectory Read(ByteReader& in);
  void Write(ByteWriter& out) const;

  // Sets the members from `bounds` on, from the granules.
  void Summarize();

  uint32_t FirstRow(uint32_t granule) const { return granule << granule_shift; }
  uint32_t RowsIn(uint32_t granule) const {
    return std::min(1U << granule_shift, rows - FirstRow(granule));
  }

  // Whether the ordinals are the values, as a vector holds them.
  bool HasPlainIntegers() const {
    return ordinals && ordinals->kind() == OrdinalMap::Kind::kInteger &&
           type.representation() == Representation::kInt64;
  }
  // Of the ordinals in some granules. kNoIntegers if they hold only NULLs.
  IntRange BoundsIn(uint32_t begin, uint32_t end) const;

  // Bounds on the values, or NULL if there are none.
  Value Min() const;
  Value Max() const;

  // What an average row takes in a flat vector, with its text.
  size_t RowBytes() const;

  // Such as "dictionary, packed".
  std::string DescribeEncodings() const;
  size_t MemoryBytes() const;

  Type type;
  uint32_t rows = 0;
  int granule_shift = 0;
  // The values ascend, with NULL last, as in a sort key's first column. The granules' bounds then
  // ascend too, and are the part's sparse primary index.
  bool sorted = false;
  std::optional<OrdinalMap> ordinals;  // Unset if the values are stored as bytes.
  std::vector<Granule> granules;
  std::vector<BlockRef> blocks;  // One per granule.
  // Without ordinals, each granule's bounds. Long strings are cut, so they need not be values.
  Vector lows;
  Vector highs;
  DistinctSketch sketch;

  IntRange bounds{0, 0};
  uint32_t nulls = 0;
  bool mostly_steps = false;  // Or constants.
  // Of the blocks that hold bytes and not ordinals, as they are read.
  uint64_t all_block_bytes = 0;
  uint32_t largest_block_bytes = 0;
};

}  // namespace starbit

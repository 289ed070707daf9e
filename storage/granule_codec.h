#pragma once

// A granule's block has two forms. On disk it is as small as its encoding makes it. In the cache it
// is expanded, so that one kernel reads any row of any granule directly:
//
//   ordinals:  packed, then a bit per row for NULL if there are any
//   steps:     a Step for each run
//   bytes:     a uint32 per row and one more for where its bytes begin, the NULL bits, the bytes

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "compute/kernels/packed.h"
#include "storage/column_directory.h"

namespace starbit {

// These describe the rows in `granule`, and return the disk form. `nulls` may be null.
std::string EncodeOrdinals(std::span<const int64_t> ordinals, const uint8_t* nulls,
                           Granule& granule);
std::string EncodeBytes(std::span<const std::string_view> values, const uint8_t* nulls,
                        Granule& granule);

// At least the size of the expanded form of a block of `disk_bytes`.
size_t ExpandedBytes(const Granule& granule, uint32_t rows, size_t disk_bytes);

// Returns false if `disk` is malformed. Both it and `expanded` are padded.
bool Expand(const ColumnDirectory& column, uint32_t granule, std::string_view disk, char* expanded);

// Reads the expanded form.
struct GranuleView {
  bool is_stepped() const { return granule.encoding == GranuleEncoding::kSteps; }
  // With steps, only its base applies.
  Packed ordinals() const { return {block, granule.width, granule.bounds.low}; }

  // Calls `visit(begin, end, ordinal)` for each run of rows. Requires: is_stepped().
  template <typename Visitor>
  void ForEachStep(Visitor&& visit) const {
    const auto* step = reinterpret_cast<const Step*>(block);
    for (uint32_t begin = 0; begin < rows; begin = step++->end) {
      visit(begin, step->end, granule.bounds.low + step->offset);
    }
  }

  std::string_view Bytes(uint32_t row) const {
    const auto begin = LoadUnaligned<uint32_t>(block + size_t{4} * row);
    return {block + begin, LoadUnaligned<uint32_t>(block + size_t{4} * (row + 1)) - begin};
  }

  // Requires: some rows are NULL, but not all.
  const char* null_bits() const {
    const bool has_bytes = granule.encoding == GranuleEncoding::kBytes;
    return block + (has_bytes ? size_t{4} * (rows + 1) : PackedBytes(rows, granule.width));
  }

  const Granule& granule;
  uint32_t rows;
  const char* block;
};

}  // namespace starbit

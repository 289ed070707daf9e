#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/column_reader.h"

namespace starbit {

// The rows of a part to be, in stretches, each with the average size of its widest column.
class PartShape {
 public:
  void Add(const Chunk& rows);
  // For a slice of a stored part.
  void Add(std::span<const ColumnReaderPtr> columns, RowSlice slice);

  // What the widest column takes, and a little more.
  uint64_t ColumnBytes() const;

  // `most`, or less if a granule of text would be too large.
  uint32_t GranuleRows(uint32_t most) const;

 private:
  struct Stretch {
    uint64_t rows;
    uint64_t row_bytes;
  };

  std::vector<Stretch> stretches_;
};

}  // namespace starbit

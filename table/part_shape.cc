#include "table/part_shape.h"

#include <algorithm>

#include "compute/vectors/dictionary.h"
#include "storage/column_writer.h"

namespace starbit {
namespace {

// Long texts that lie together among short ones get smaller granules only once they would make one
// this large, since the whole part pays for that.
constexpr uint64_t kLargestGranuleBytes = uint64_t{16} << 20;
constexpr uint32_t kFewestRowsForOutliers = 256;

// Texts that have a dictionary are likely to keep it, unless they are long and many.
uint64_t CodedRowBytes(const Vector& dictionary) {
  constexpr size_t kFewEntries = 64;
  const size_t bytes = SampleRowBytes(dictionary);
  return bytes > kLongTextBytes && dictionary.size() > kFewEntries ? bytes
                                                                   : ValueBytes(dictionary.type());
}

}  // namespace

void PartShape::Add(const Chunk& rows) {
  uint64_t widest = sizeof(int64_t);
  for (const Vector& column : rows.columns) {
    if (column.type().representation() != Representation::kString) continue;
    uint64_t bytes = 0;
    if (column.is_dictionary()) {
      bytes = CodedRowBytes(*column.dictionary());
    } else {
      for (const std::string_view text : std::span(column.data<std::string_view>(), rows.rows))
        bytes += text.size();
      bytes = sizeof(std::string_view) + bytes / rows.rows;
    }
    widest = std::max(widest, bytes);
  }
  stretches_.push_back({rows.rows, widest});
}

void PartShape::Add(std::span<const ColumnReaderPtr> columns, RowSlice slice) {
  uint64_t coded = sizeof(int64_t);
  for (const ColumnReaderPtr& column : columns) {
    const std::optional<OrdinalMap>& ordinals = column->directory().ordinals;
    if (ordinals && ordinals->dictionary())
      coded = std::max(coded, CodedRowBytes(*ordinals->dictionary()));
  }
  const ColumnDirectory& first = columns[0]->directory();
  for (uint32_t granule = slice.begin >> first.granule_shift; first.FirstRow(granule) < slice.end;
       ++granule) {
    const uint32_t rows = std::min(slice.end, first.FirstRow(granule + 1)) -
                          std::max(slice.begin, first.FirstRow(granule));
    Stretch& stretch = stretches_.emplace_back(Stretch{rows, coded});
    for (const ColumnReaderPtr& column : columns) {
      if (column->directory().ordinals) continue;
      const uint64_t bytes = column->directory().blocks[granule].raw_bytes / first.RowsIn(granule);
      stretch.row_bytes = std::max(stretch.row_bytes, sizeof(std::string_view) + bytes);
    }
  }
}

uint64_t PartShape::ColumnBytes() const {
  uint64_t bytes = 0;
  for (const Stretch& stretch : stretches_) bytes += stretch.rows * stretch.row_bytes;
  return bytes;
}

uint32_t PartShape::GranuleRows(uint32_t most) const {
  uint64_t all_rows = 0;
  for (const Stretch& stretch : stretches_) all_rows += stretch.rows;
  const auto largest_granule = [&](uint64_t granule_rows) {
    uint64_t largest = 0;
    uint64_t bytes = 0;
    uint64_t rows = 0;
    for (const Stretch& stretch : stretches_) {
      bytes += std::min(stretch.rows, granule_rows) * stretch.row_bytes;
      largest = std::max(largest, bytes);
      rows += stretch.rows;
      if (rows >= granule_rows) rows = bytes = 0;
    }
    return largest;
  };
  uint32_t rows = GranuleRowsFor(ColumnBytes() / all_rows, most);
  while (rows > kFewestRowsForOutliers && largest_granule(rows) > kLargestGranuleBytes) rows /= 2;
  return rows;
}

}  // namespace starbit

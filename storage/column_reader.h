#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/vector.h"
#include "storage/block_cache.h"
#include "storage/column_directory.h"
#include "storage/granule_codec.h"
#include "storage/row_runs.h"
#include "storage/section.h"

namespace starbit {

// How a column of plain integers comes out.
struct ReadForm {
  std::optional<IntRange> bounds;  // Those to give the vector, which its rows must meet.
  bool narrow = false;             // Requires: there are bounds, and they fit 32 bits.
};

// The rows of a part from `begin` to `end` - 1.
struct RowSlice {
  uint32_t size() const { return end - begin; }

  uint32_t begin = 0;
  uint32_t end = 0;
};

// One column of a part. Thread-safe. A column with a dictionary gives dictionary vectors.
class ColumnReader {
 public:
  // Takes the column's directory from `root`, the root block of `section`.
  static StatusOr<ColumnReader> Open(const Section& section, ByteReader& root, BlockCache& cache);

  // Stands in for a column that was added after the part was written.
  static ColumnReader Constant(const Value& value, uint32_t rows, uint32_t granule_rows,
                               BlockCache& cache);

  // Brings into the cache what the columns, all of one part, need for `runs`, with one batch of
  // reads. An optimization only. Null columns are skipped.
  static Status Prefetch(std::span<const std::shared_ptr<const ColumnReader>> columns,
                         std::span<const RowRuns::Run> runs);

  const ColumnDirectory& directory() const { return directory_; }
  BlockCache& cache() const { return *cache_; }

  // These decode only the rows asked for.
  StatusOr<Vector> Read(const RowRuns& rows, ReadForm form = {}) const;
  StatusOr<Vector> Read(RowSpan ascending_rows) const;
  StatusOr<Vector> ReadRange(uint32_t first, uint32_t count) const;

  // These read from disk, and leave the cache as it is.
  StatusOr<Vector> ReadSlice(RowSlice slice, const Cancellation& cancellation) const;
  StatusOr<Vector> ReadAll() const { return ReadSlice({0, directory_.rows}, {}); }

  // Writes the expanded block of each run's granule to `blocks`.
  Status Fetch(const BlockCache::Guard& guard, std::span<const RowRuns::Run> runs,
               const char** blocks) const;
  GranuleView View(uint32_t granule, const char* block) const {
    return {directory_.granules[granule], directory_.RowsIn(granule), block};
  }

  size_t bytes() const;

 private:
  ColumnReader(Section section, ColumnDirectory directory, BlockCache& cache);

  bool HoldsTooMuchFor(size_t granules) const;
  StatusOr<const char*> Admit(const BlockCache::Guard& guard, uint32_t granule,
                              std::string_view disk) const;

  Section section_;
  ColumnDirectory directory_;
  BlockCache* cache_;
  std::shared_ptr<BlockCache::Slots> slots_;
};

using ColumnReaderPtr = std::shared_ptr<const ColumnReader>;

// The rows of a chunk of these columns, of one part, that even its longest texts keep within a
// chunk's bytes. Null columns are skipped.
size_t ChunkRowsOf(std::span<const ColumnReaderPtr> columns);

// Cuts the rows of the columns, of one part, into slices of whole granules. Each takes up to
// `bytes` as a flat vector, if that is multiplied by `copies` and each row takes `extra_row_bytes`
// more.
struct SliceSize {
  uint64_t bytes;
  uint64_t copies = 1;
  uint64_t extra_row_bytes = 0;
};
std::vector<RowSlice> CutIntoSlices(std::span<const ColumnReaderPtr> columns, SliceSize size);

}  // namespace starbit

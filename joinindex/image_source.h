#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "joinindex/table_diff.h"

namespace starbit {

// The rows and columns that a piece of a dimension image was made from, so that the piece for
// another state of the table can be patched from it. It needs none of their files. The other state
// may be earlier or later, or follow a rollback.
class ImageSource {
 public:
  static StatusOr<ImageSource> Of(const Snapshot& snapshot, const Table& table,
                                  std::span<const ColumnId> columns);

  // The live rows of `table` that `base` lacks. Nullopt if it is better to start afresh: most rows
  // are new, or patches have left many unused values behind. Requires: this is of `table`.
  StatusOr<std::optional<RowsByPart>> RowsAddedTo(const ImageSource& base, const Snapshot& snapshot,
                                                  const Table& table);

  uint64_t live_rows() const { return live_rows_; }

 private:
  struct PartState {
    uint64_t file_id;
    std::shared_ptr<const Deletions> deletions;
  };

  bool HasSameColumns(const ImageSource& other) const;

  std::vector<ColumnSchema> columns_;
  std::vector<PartState> parts_;
  uint64_t live_rows_ = 0;
  uint64_t patched_rows_ = 0;  // Since the last fresh start.
};

}  // namespace starbit

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "storage/snapshot.h"

namespace starbit {

// The rows that a dimension's image was made from, so that the image for another state of the table
// can be patched from it. It needs none of their files. The other state may be earlier or later, or
// follow a rollback.
class ImageSource {
 public:
  // How one part differs between two states.
  struct PartChange {
    // Its positions in them. A part that only one of them has comes or goes with all its live rows.
    std::optional<size_t> was;
    std::optional<size_t> is;
    std::vector<uint32_t> deleted = {};
    std::vector<uint32_t> revived = {};
  };

  static StatusOr<ImageSource> Of(const Snapshot& snapshot, const Table& table);

  // One for each part of either state, those that have gone first.
  std::vector<PartChange> ChangesSince(const ImageSource& base) const;

  uint32_t RowsOf(size_t part) const { return parts_[part].rows; }
  std::vector<uint32_t> LiveRows(size_t part, RowSlice slice) const {
    return ListLiveRows(parts_[part].deletions.get(), slice.begin, slice.end);
  }

 private:
  struct PartState {
    uint64_t file_id;
    uint32_t rows;
    uint64_t deletions_id;
    std::shared_ptr<const Deletions> deletions;
  };

  std::vector<PartState> parts_;
};

// Whether two columns read the same from the same parts. After a rollback, an id may go to a column
// with another type or default.
inline bool ReadAlike(const ColumnSchema& a, const ColumnSchema& b) {
  return a.id == b.id && a.type == b.type && a.default_value == b.default_value;
}

}  // namespace starbit

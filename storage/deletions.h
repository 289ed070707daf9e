#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "storage/roaring.h"
#include "storage/section.h"

namespace starbit {

// The deleted rows of one part: a file with one section, whose root is a roaring bitmap.
class Deletions {
 public:
  static constexpr uint32_t kSectionKey = 0;

  static StatusOr<Deletions> Read(const Section& section, const Part& part) {
    STARBIT_ASSIGN_OR_RETURN(BlockData root, section.ReadRoot());
    if (!IsValidBitmap(root.bytes, part.deleted_rows, part.rows)) {
      return section.Damaged("its bitmap is malformed");
    }
    return Deletions(std::move(root));
  }

  std::string_view bitmap() const { return data_.bytes; }
  BitmapView view() const { return BitmapView(data_.bytes.data()); }
  size_t bytes() const { return data_.bytes.size(); }

 private:
  explicit Deletions(BlockData data) : data_(std::move(data)) {}

  BlockData data_;
};

// The rows from `begin` to `end` - 1 that are not among `deletions`, which may be null.
std::vector<uint32_t> ListLiveRows(const Deletions* deletions, uint32_t begin, uint32_t end);

}  // namespace starbit

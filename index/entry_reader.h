#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "index/index_reader.h"

namespace starbit {

// Tells under which entry an index has stored given rows, whatever its form. For one thread.
class EntryReader {
 public:
  static StatusOr<EntryReader> Open(std::shared_ptr<const IndexReader> index);

  const IndexReader& index() const { return *index_; }
  size_t bytes() const { return 8 * listed_.size() + entries_.size() * 8; }

  // A flat vector of BIGINTs. Requires: there are rows, which ascend and lie in one morsel.
  StatusOr<Vector> Read(RowSpan rows);

 private:
  explicit EntryReader(std::shared_ptr<const IndexReader> index) : index_(std::move(index)) {}

  Status NoteBitmaps(RowSpan rows);

  std::shared_ptr<const IndexReader> index_;
  std::vector<uint32_t> bitmaps_;
  std::vector<std::pair<uint32_t, uint32_t>> listed_;  // Rows, ascending, with their entries.
  std::vector<uint32_t> entries_;                      // By the row of a morsel.
};

}  // namespace starbit

#pragma once

#include <memory>
#include <vector>

#include "joinindex/dimension_image.h"

namespace starbit {

// The attribute that each of some rows reaches through a join index's path.
struct ReachedAttribute {
  Vector values;
  std::vector<uint32_t> unmatched;  // The rows that reach no row, at any hop.
};

// Follows foreign keys along the path of a join index. A hop goes through its dimension's image. If
// that does not fit, or would be made for a few keys, the hop is a hash join instead: the keys are
// hashed, and the dimension is searched for them. For one thread at a time.
class PathReader {
 public:
  // `rows` is how many will be followed in all. Keeps the references.
  static StatusOr<PathReader> Plan(const Snapshot& snapshot, const IndexSchema& index,
                                   uint64_t rows, const WorkContext& work);

  // The memory that Follow takes for each row if a hop searches, and otherwise 0. Each call then
  // passes over the dimension, so it should get as many rows as fit.
  uint64_t search_row_bytes() const { return search_row_bytes_; }

  // The values of all calls are flat, or all have the same dictionary.
  StatusOr<ReachedAttribute> Follow(std::vector<Vector> foreign_key);

 private:
  struct Hop {
    const Table* dimension;
    std::span<const ColumnId> columns;
    bool uses_image;
    std::shared_ptr<const DimensionKeys> keys = {};
    std::vector<std::shared_ptr<const DimensionAttribute>> attributes = {};
  };

  PathReader(const Snapshot& snapshot, const WorkContext& work)
      : snapshot_(&snapshot), work_(&work) {}

  // These replace the keys in `values` by the hop's columns, and list the rows without a match.
  Status LookUp(Hop& hop, std::vector<Vector>& values, std::vector<uint32_t>& unmatched) const;
  Status Search(const Hop& hop, std::vector<Vector>& values,
                std::vector<uint32_t>& unmatched) const;

  const Snapshot* snapshot_;
  const WorkContext* work_;
  std::vector<Hop> hops_;
  uint64_t search_row_bytes_ = 0;
};

}  // namespace starbit

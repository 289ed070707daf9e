#pragma once

#include <cstdint>

#include <absl/container/inlined_vector.h>

#include "query/exec/operator.h"
#include "storage/manifest.h"

namespace starbit {

// The ways to serve a condition in a part, as bits.
enum AccessPath : uint8_t {
  kPrimaryIndexPath = 1,  // Granules of a sorted column were ruled in or out.
  kMinMaxPath = 2,        // Likewise for another column.
  kBitmapIndexPath = 4,
  kJoinIndexPath = 8,
  kKeyIndexPath = 16,  // Star transformation.
  kColumnScanPath = 32,
  kKeyScanPath = 64,
  kKeyHashPath = 128,
};

// How a condition was served, in one part or in several. EXPLAIN and the query's counters both come
// from this, and so agree.
struct PathsUsed {
  struct IndexUse {
    friend bool operator==(const IndexUse&, const IndexUse&) = default;

    const Index* index;
    AccessPath path;
  };

  void AddIndex(const Index& index, bool finds_keys = false);
  void Add(const PathsUsed& other);
  bool Uses(const Index& index) const;
  // Counts one use of each path.
  void CountIn(QueryCounters& counters) const;

  uint8_t paths = 0;
  absl::InlinedVector<IndexUse, 1> indexes;
};

}  // namespace starbit

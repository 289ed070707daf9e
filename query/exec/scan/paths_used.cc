#include "query/exec/scan/paths_used.h"

#include <absl/algorithm/container.h>

namespace starbit {

void PathsUsed::AddIndex(const Index& index, bool finds_keys) {
  const AccessPath own = index.schema.is_join_index() ? kJoinIndexPath : kBitmapIndexPath;
  const AccessPath path = finds_keys ? kKeyIndexPath : own;
  Add({path, {{&index, path}}});
}

void PathsUsed::Add(const PathsUsed& other) {
  paths |= other.paths;
  for (const IndexUse& use : other.indexes) {
    if (!absl::c_linear_search(indexes, use)) indexes.push_back(use);
  }
}

bool PathsUsed::Uses(const Index& index) const {
  return absl::c_any_of(indexes, [&](const IndexUse& use) { return use.index == &index; });
}

void PathsUsed::CountIn(QueryCounters& counters) const {
  if ((paths & kPrimaryIndexPath) != 0) ++counters.primary_index_uses;
  if ((paths & kBitmapIndexPath) != 0) ++counters.bitmap_index_uses;
  if ((paths & kJoinIndexPath) != 0) ++counters.join_index_uses;
  if ((paths & (kKeyIndexPath | kKeyHashPath)) != 0) ++counters.key_index_uses;
  if ((paths & kKeyScanPath) != 0) ++counters.key_scan_uses;
}

}  // namespace starbit

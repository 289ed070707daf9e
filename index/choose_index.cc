#include "index/choose_index.h"

#include <algorithm>

namespace starbit {

const Index* ChooseIndex(const Table& table, std::span<const JoinHop> path,
                         std::optional<ColumnId> column) {
  const Index* best = nullptr;
  for (const Index& index : table.indexes) {
    if ((column && column != index.schema.column) || !std::ranges::equal(index.schema.path, path)) {
      continue;
    }
    if (best == nullptr || index.log.size() < best->log.size()) best = &index;
  }
  return best;
}

}  // namespace starbit

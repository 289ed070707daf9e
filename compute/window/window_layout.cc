#include "compute/window/window_layout.h"

#include <algorithm>
#include <array>

#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

// Sets the flag of each of the rows that differs from the one before it.
void MarkChanges(const Vector& key, size_t first, std::span<uint8_t> changed) {
  VisitRows(key, [&](const auto* values, const uint8_t* nulls, auto at) {
    for (size_t i = first == 0 ? 1 : 0; i < changed.size(); ++i) {
      const size_t a = at(first + i - 1);
      const size_t b = at(first + i);
      if (a == b) continue;
      const bool any_null = nulls != nullptr && (nulls[a] | nulls[b]) != 0;
      changed[i] |= any_null ? nulls[a] != nulls[b] : CompareScalars(values[a], values[b]) != 0;
    }
  });
}

}  // namespace

StatusOr<KeyRuns> FindKeyRuns(std::span<const Vector> keys, size_t rows, const WorkContext& work) {
  KeyRuns runs;
  runs.run_of.reserve(rows);
  runs.starts.reserve(keys.empty() ? 2 : rows + 1);
  STARBIT_RETURN_IF_ERROR(ForEachBlock(rows, work, [&](size_t first, size_t count) {
    std::array<uint8_t, kChunkRows> changed = {first == 0};
    for (const Vector& key : keys) MarkChanges(key, first, {changed.data(), count});
    for (size_t i = 0; i < count; ++i) {
      if (changed[i] != 0) runs.starts.push_back(static_cast<uint32_t>(first + i));
      runs.run_of.push_back(static_cast<uint32_t>(runs.starts.size() - 1));
    }
  }));
  runs.starts.push_back(static_cast<uint32_t>(rows));
  return runs;
}

Status ForEachBlock(size_t rows, const WorkContext& work,
                    absl::FunctionRef<void(size_t first, size_t count)> visit) {
  for (size_t first = 0; first < rows; first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
    visit(first, std::min(kChunkRows, rows - first));
  }
  return OkStatus();
}

}  // namespace starbit

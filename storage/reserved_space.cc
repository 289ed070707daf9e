#include "storage/reserved_space.h"

namespace starbit {

bool KeepSpaceInReserve(const Directory& directory, uint64_t manifest_bytes) {
  // A manifest also lists the files that it retires. The rest is for the log of a dimension's keys.
  constexpr uint64_t kStepBytes = uint64_t{1} << 20;
  const uint64_t bytes = (2 * manifest_bytes / kStepBytes + 1) * kStepBytes;
  return !absl::IsResourceExhausted(
      directory.file_system.Reserve(directory.PathOf(kLockName), bytes));
}

void ReleaseReservedSpace(const Directory& directory) {
  directory.file_system.Reserve(directory.PathOf(kLockName), 0).IgnoreError();
}

}  // namespace starbit

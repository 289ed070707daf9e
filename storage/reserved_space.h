#pragma once

// A commit writes a manifest before it frees any file, so a full disk could never be cleared by
// dropping a table. The LOCK file therefore holds some disk space in reserve, beyond its end. A
// statement that drops files gives it up, and every transaction takes it back when it ends. Both
// require the writer lock.

#include <cstdint>

#include "storage/directory.h"

namespace starbit {

// Returns false if the disk is too full for it.
bool KeepSpaceInReserve(const Directory& directory, uint64_t manifest_bytes);
void ReleaseReservedSpace(const Directory& directory);

}  // namespace starbit

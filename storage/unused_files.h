#pragma once

#include "storage/directory.h"
#include "storage/manifest.h"

namespace starbit {

struct CleanUp {
  // Files that the manifest retires. Requires: it is durable.
  bool retired = false;
  // Files that it does not list, left by transactions that never committed. Requires: it is the
  // newest, and the writer lock is held.
  bool unlisted = false;
};

// Removes such files unless a version that could need them is pinned. Touches only names of
// Starbit's own pattern. Returns whether any had to stay.
bool RemoveFilesUnusedBy(const Directory& directory, const Manifest& manifest, CleanUp kinds);

}  // namespace starbit

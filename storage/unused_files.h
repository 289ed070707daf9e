#pragma once

#include "storage/directory.h"
#include "storage/manifest.h"

namespace starbit {

// These spare a file while a version that could need it is pinned. They are best effort: what they
// cannot remove now, a later call will.

// Removes the files that the manifest retires, and returns whether any had to stay.
// Requires: it is durable.
bool RemoveFilesRetiredBy(const Directory& directory, const Manifest& manifest);

// Removes the files of Starbit's own pattern that the manifest does not list, which come from work
// that never committed. Requires: it is the newest, and the writer lock is held.
void RemoveFilesUnlistedBy(const Directory& directory, const Manifest& manifest);

}  // namespace starbit

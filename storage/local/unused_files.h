#pragma once

// These spare a file while a version that could need it is pinned.

#include "storage/local/local_files.h"
#include "storage/manifest.h"

namespace starbit {

// Returns those that may still be there. Requires: the commit that retired them is durable.
SharedList<RetiredFile> RemoveUnlessPinned(LocalFiles& files, SharedList<RetiredFile> retired);

// Removes the files of Starbit's own pattern that the manifest does not list, which come from work
// that never committed. Requires: it is the newest, and the writer lock is held.
void RemoveFilesUnlistedBy(LocalFiles& files, const Manifest& manifest);

}  // namespace starbit

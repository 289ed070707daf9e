#pragma once

#include "base/cancellation.h"
#include "starbit/sync.h"
#include "storage/version_set.h"

namespace starbit {

// Gives `replica` the newest version of `source`, as one commit, and copies only the files that it
// lacks. Writers of the source and readers of both go on. After a failure the replica is as it was,
// and the next call does not copy the same files again.
//
// FailedPrecondition if that would lose a commit: the replica must be a new database, or have
// received nothing but earlier versions of this source.
StatusOr<SyncSummary> UpdateReplica(VersionSet& source, VersionSet& replica,
                                    const Cancellation& cancellation);

}  // namespace starbit

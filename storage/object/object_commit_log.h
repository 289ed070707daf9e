#pragma once

#include <memory>

#include "starbit/database.h"
#include "storage/commit_log.h"
#include "storage/object/bucket.h"

namespace starbit {

// The log of a database in an object store. Its locks hold only within the process, and writers
// elsewhere race. Makes an empty database if there is none and the options allow it.
StatusOr<std::unique_ptr<CommitLog>> OpenObjectCommitLog(std::shared_ptr<Bucket> bucket,
                                                         const DatabaseOptions& options);

}  // namespace starbit

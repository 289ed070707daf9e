#pragma once

#include <memory>
#include <string>

#include "starbit/database.h"
#include "storage/commit_log.h"

namespace starbit {

// The log of a database in a directory: records in its MANIFEST file, with pins and locks on the
// bytes of its LOCK file. Makes an empty database if there is none and the options allow it.
StatusOr<std::unique_ptr<CommitLog>> OpenLocalCommitLog(const std::string& path,
                                                        const DatabaseOptions& options);

}  // namespace starbit

#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "formats/input/objects.h"

namespace starbit {

// Replaces each glob or folder by its files, in the order of their names. `**` stands for any
// number of folders. A folder stands for all files below it, apart from those in which some name
// starts with `.` or `_`. NotFound if a file is missing or a glob matches none. A path that exists
// is never a glob.
StatusOr<std::vector<std::string>> ExpandGlobs(const std::vector<std::string>& paths,
                                               ObjectInputs& objects);

// For a folder that holds `_delta_log`.
Status DeltaTableError(std::string_view folder);

}  // namespace starbit

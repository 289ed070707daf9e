#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace starbit {

// Runs a command line in the shell, and returns what it prints. The shell is killed at the end of
// the thread's CancellationScope. Errors call it `title`, and repeat neither it nor its output.
StatusOr<std::string> OutputOfCommand(const std::string& command, std::string_view title);

}  // namespace starbit

#pragma once

#include <absl/status/status.h>

#include "starbit/connection.h"
#include "tools/result_writer.h"
#include "tools/script_input.h"

namespace starbit::tools {

// Runs one statement and prints its outcome. With `timer`, that includes what it cost. A terminal
// gets progress while it runs, and a table that fits its window.
absl::Status RunStatement(Connection& connection, const ScriptStatement& statement,
                          OutputOptions output, bool timer);

// Runs each statement so, up to the first that fails.
absl::Status RunScript(Connection& connection, ScriptInput& input, const OutputOptions& output,
                       bool timer);

}  // namespace starbit::tools

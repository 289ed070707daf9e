#pragma once

#include "starbit/connection.h"
#include "tools/result_writer.h"

namespace starbit::tools {

// Runs what is typed on the terminal until the user leaves. An error or Ctrl-C ends only the
// statement.
void RunShell(Connection& connection, const OutputOptions& output);

}  // namespace starbit::tools

#pragma once

namespace starbit::tools {

// All of the `starbit` program, which the Python package also runs. Returns its exit status. It
// sets signal handlers and the locale for the whole process.
int RunCommandLine(int argc, char** argv);

}  // namespace starbit::tools

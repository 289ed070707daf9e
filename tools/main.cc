#include "tools/run_command_line.h"

int main(int argc, char** argv) { return starbit::tools::RunCommandLine(argc, argv); }

#pragma once

// How Starbit's programs start, print and end.

#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

namespace starbit::tools {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitWrongUsage = 2;

// Prepares the process, and returns what `run` does. An exception is reported as a failure.
int RunProgram(absl::FunctionRef<int()> run);

// Writes to standard output, unbuffered.
absl::Status Print(std::string_view text);
// Likewise. A terminal gets control characters as escapes, apart from tabs and line feeds.
absl::Status PrintData(std::string_view text);

// Writes to standard error.
void PrintNotice(std::string_view text);

// Prints `status` if it is an error, and returns the exit status for it.
int Report(const absl::Status& status);

void PrintWarnings(const std::vector<std::string>& warnings);

// The failure of a system call, from errno, as in "cannot read FILE: reason".
absl::Status SystemError(const std::string& action);

}  // namespace starbit::tools

#define STARBIT_TRY(expression)                                               \
  do {                                                                        \
    if (::absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

#pragma once

// Ctrl-C. The first asks the program to stop; a second, before it has, ends it at once.

#include <absl/status/status.h>

#include "starbit/connection.h"

namespace starbit::tools {

// Installs the signal handler. A blocked system call then fails with EINTR.
void CatchInterrupts();

// Cancelled if Ctrl-C was pressed since the last ClearInterrupt.
absl::Status CheckInterrupt();
void ClearInterrupt();

// While it lives, Ctrl-C also interrupts `connection`. There is one at a time.
class InterruptScope {
 public:
  explicit InterruptScope(Connection& connection);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();
};

}  // namespace starbit::tools

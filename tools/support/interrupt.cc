#include "tools/support/interrupt.h"

#include <atomic>
#include <csignal>

namespace starbit::tools {
namespace {

std::atomic<bool> interrupted = false;
std::atomic<Connection*> current_connection = nullptr;

void OnInterrupt(int signal) {
  if (interrupted.exchange(true)) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  if (Connection* connection = current_connection.load()) connection->Interrupt();
}

}  // namespace

void CatchInterrupts() {
  struct sigaction action {};
  action.sa_handler = OnInterrupt;
  sigaction(SIGINT, &action, nullptr);
}

absl::Status CheckInterrupt() {
  return interrupted ? absl::CancelledError("interrupted") : absl::OkStatus();
}

void ClearInterrupt() { interrupted = false; }

InterruptScope::InterruptScope(Connection& connection) { current_connection = &connection; }

InterruptScope::~InterruptScope() { current_connection = nullptr; }

}  // namespace starbit::tools

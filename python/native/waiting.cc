#include "python/native/waiting.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

namespace starbit::python {
namespace {

std::atomic<const OnInterrupt*> innermost = nullptr;
std::atomic<int> running_handlers = 0;
struct sigaction replaced_action;

// In a forked child, the thread that forked is the main one.
bool IsMainThread() {
  thread_local bool is_main = gettid() == getpid();
  [[maybe_unused]] static const int kRegistered = pthread_atfork(nullptr, nullptr, [] {
    is_main = true;
    running_handlers = 0;
  });
  return is_main;
}

}  // namespace

WithoutGil::WithoutGil() {
  if (Py_IsInitialized() != 0 && PyGILState_Check() != 0) state_ = PyEval_SaveThread();
}

WithoutGil::~WithoutGil() {
  try {
    if (state_ != nullptr) PyEval_RestoreThread(state_);
  } catch (...) {
    // The interpreter is ending, and would unwind this daemon thread, which aborts the process.
    while (true) pause();
  }
}

void OnInterrupt::HandleSignal(int signal, siginfo_t* info, void* context) {
  ++running_handlers;
  // Python's flag comes first, so that it is set by the time the engine returns.
  if ((replaced_action.sa_flags & SA_SIGINFO) != 0) {
    replaced_action.sa_sigaction(signal, info, context);
  } else {
    replaced_action.sa_handler(signal);
  }
  for (const OnInterrupt* scope = innermost; scope != nullptr; scope = scope->outer_)
    scope->stop_();
  --running_handlers;
}

OnInterrupt::OnInterrupt(absl::FunctionRef<void()> stop) : stop_(stop) {
  if (!IsMainThread()) return;
  outer_ = innermost;
  if (outer_ == nullptr) {
    sigaction(SIGINT, nullptr, &replaced_action);
    if (replaced_action.sa_handler == SIG_DFL || replaced_action.sa_handler == SIG_IGN) return;
    struct sigaction action = replaced_action;
    action.sa_sigaction = HandleSignal;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGINT, &action, nullptr);
  }
  innermost = this;
  active_ = true;
}

OnInterrupt::~OnInterrupt() {
  if (!active_) return;
  if (outer_ == nullptr) sigaction(SIGINT, &replaced_action, nullptr);
  innermost = outer_;
  // The signal may have gone to another thread, which still reads this object.
  while (running_handlers > 0) std::this_thread::yield();
}

}  // namespace starbit::python

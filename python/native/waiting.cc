#include "python/native/waiting.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

namespace starbit::python {
namespace {

std::atomic<OnInterrupt*> innermost = nullptr;
std::atomic<int> running_handlers = 0;
struct sigaction replaced_action;

bool& IsMainThread() {
  thread_local bool is_main = gettid() == getpid();
  return is_main;
}

// The thread that forked becomes the main one, and a call that another was in never ends.
void ResetInterruptsInChild() {
  if (!std::exchange(IsMainThread(), true) && innermost.exchange(nullptr) != nullptr) {
    sigaction(SIGINT, &replaced_action, nullptr);
  }
  running_handlers = 0;
}

// The thread must know what it is before it forks.
[[maybe_unused]] const int kResetsInterrupts =
    pthread_atfork([] { IsMainThread(); }, nullptr, ResetInterruptsInChild);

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
  for (OnInterrupt* scope = innermost; scope != nullptr; scope = scope->outer_) {
    scope->has_fired_ = true;
  }
  // Python's flag comes first, so that it is set by the time the engine returns.
  if ((replaced_action.sa_flags & SA_SIGINFO) != 0) {
    replaced_action.sa_sigaction(signal, info, context);
  } else {
    replaced_action.sa_handler(signal);
  }
  for (OnInterrupt* scope = innermost; scope != nullptr; scope = scope->outer_) {
    scope->stop_();
  }
  --running_handlers;
}

void OnInterrupt::NoteFailedCallback() {
  if (OnInterrupt* scope = IsMainThread() ? innermost.load() : nullptr) {
    scope->delivers_again_ = scope->has_fired_;
  }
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
    innermost = this;  // First, so that a forked child knows to take the handler out.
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
  if (delivers_again_) PyErr_SetInterrupt();
}

}  // namespace starbit::python

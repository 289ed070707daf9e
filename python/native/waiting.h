#pragma once

// What surrounds a call into the engine: other Python threads run, and Ctrl-C stops it.

#include <Python.h>

#include <atomic>
#include <csignal>

#include <absl/functional/function_ref.h>

namespace starbit::python {

// Releases the GIL while it lives, if this thread holds it. Arrow consumers call with and without.
class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_ = nullptr;
};

// While it lives on the main thread, SIGINT calls `stop` as well as Python's own handler, which can
// only set a flag for when the interpreter runs again. On other threads it does nothing.
class OnInterrupt {
 public:
  // `stop` must be safe in a signal handler, and outlive this.
  explicit OnInterrupt(absl::FunctionRef<void()> stop);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();

  // For when Python code that the engine called has failed. If that was after a SIGINT, the code
  // has raised the handler's exception, of which the engine keeps only the text. So the signal is
  // delivered again when the call into the engine ends.
  static void NoteFailedCallback();

 private:
  static void HandleSignal(int signal, siginfo_t* info, void* context);

  absl::FunctionRef<void()> stop_;
  OnInterrupt* outer_ = nullptr;
  std::atomic<bool> has_fired_ = false;
  bool delivers_again_ = false;
  bool active_ = false;
};

// Returns `call()`, under both of the above.
template <typename Stop, typename Call>
auto Wait(const Stop& stop, const Call& call) {
  const OnInterrupt on_interrupt(stop);
  const WithoutGil released;
  return call();
}

}  // namespace starbit::python

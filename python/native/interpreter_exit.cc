#include "python/native/interpreter_exit.h"

#include <nanobind/nanobind.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "python/native/errors.h"
#include "python/native/waiting.h"

namespace starbit::python {
namespace {

std::atomic<int> passes_out = 0;
std::atomic<bool> ran_exit_functions = false;
std::atomic<std::thread::id> ending_thread;

void StopPasses(void* /*capsule*/) noexcept {
  // A write to a pipe that nobody reads must not keep the process.
  constexpr std::chrono::seconds kLongestWait{10};
  if (!ran_exit_functions) return;  // They were cleared, as multiprocessing does in a child.
  ending_thread = std::this_thread::get_id();
  const WithoutGil released;
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (passes_out > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

// Exit functions that were registered earlier run later, and may still read Parquet. But atexit
// lets go of the arguments only when all have run.
void WatchInterpreterExit() {
  pthread_atfork(nullptr, nullptr, [] { passes_out = 0; });
  nb::module_::import_("atexit").attr("register")(
      nb::cpp_function([](nb::handle /*capsule*/) { ran_exit_functions = true; }),
      nb::capsule(&passes_out, StopPasses));
}

void PythonPass::Take() {
  ++passes_out;
  is_held_ = true;
  const std::thread::id ending = ending_thread;
  if (ending != std::thread::id() && ending != std::this_thread::get_id()) Return();
}

void PythonPass::Return() {
  if (std::exchange(is_held_, false)) --passes_out;
}

}  // namespace starbit::python

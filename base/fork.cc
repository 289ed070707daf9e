#include "base/fork.h"

#include <pthread.h>

#include <mutex>

namespace starbit {
namespace {

// Unlike a process id, it cannot come round again in a descendant, and costs no system call.
constinit std::atomic<uint64_t> fork_generation = 0;

constinit std::mutex fork_gate;
// A recursive mutex would not do: it knows its holder by an id that changes in the child.
constinit thread_local int fork_gate_depth = 0;

void EnterForkGate() {
  if (fork_gate_depth++ == 0) fork_gate.lock();
}

void LeaveForkGate() {
  if (--fork_gate_depth == 0) fork_gate.unlock();
}

void StartGeneration() {
  ++fork_generation;
  LeaveForkGate();
}

[[maybe_unused]] const int kWatchesForks =
    pthread_atfork(EnterForkGate, LeaveForkGate, StartGeneration);

}  // namespace

Origin::Origin() : generation_(fork_generation.load(std::memory_order_relaxed)) {}

bool Origin::is_inherited() const {
  return generation_ != fork_generation.load(std::memory_order_relaxed);
}

Status Origin::Check(std::string_view what) const {
  if (!is_inherited()) return OkStatus();
  return FailedPrecondition(what, " was inherited through a fork, and only the parent can use it");
}

DelayFork::DelayFork() { EnterForkGate(); }
DelayFork::~DelayFork() { LeaveForkGate(); }

}  // namespace starbit

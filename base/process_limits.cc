// What this process may use, from which the default limits follow.

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/control_group.h"
#include "base/fork.h"
#include "base/memory_budget.h"
#include "base/work_context.h"

namespace starbit {
namespace {

struct ProcessLimits {
  ProcessLimits() {
    const auto page_bytes = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
    const ControlGroupLimits group = ReadControlGroupLimits();
    memory_bytes = std::min(group.memory_bytes, sysconf(_SC_PHYS_PAGES) * page_bytes);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
      cores = std::min<size_t>(group.cores, CPU_COUNT(&allowed));
    }
    std::ifstream("/proc/self/statm") >> mapped_bytes;
    mapped_bytes *= page_bytes;
  }

  uint64_t memory_bytes = 0;
  size_t cores = 1;
  uint64_t mapped_bytes = 0;  // The address space that the program took before it needed Starbit.
};

// A forked child may have moved to another group, or to other cores.
const ProcessLimits& OwnLimits() {
  return MadeOnce<[] { return PerProcess<ProcessLimits>(); }>().Get();
}

}  // namespace

size_t AvailableCores() { return OwnLimits().cores; }

uint64_t AvailableMemoryBytes() {
  const ProcessLimits& limits = OwnLimits();
  rlimit space{};
  if (getrlimit(RLIMIT_AS, &space) != 0) return limits.memory_bytes;
  const uint64_t taken = std::min<uint64_t>(limits.mapped_bytes, space.rlim_cur / 8 * 7);
  return std::min<uint64_t>(limits.memory_bytes, space.rlim_cur - taken);
}

}  // namespace starbit

#pragma once

// Linux limits a process through its control group and each group above that. /proc/self/cgroup
// names the process's group in every hierarchy, /proc/self/mountinfo tells where that hierarchy is
// mounted and which group is at the top of the mount, and the tightest limit between the two holds.
// Both versions of the interface are read.

#include <cstddef>
#include <cstdint>
#include <string>

namespace starbit {

struct ControlGroupLimits {
  uint64_t memory_bytes = UINT64_MAX;
  size_t cores = SIZE_MAX;  // The share of processor time, rounded up.
};

// What cannot be read sets no limit. Every path is looked up under `root`.
ControlGroupLimits ReadControlGroupLimits(const std::string& root = "");

}  // namespace starbit

#include "base/control_group.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

namespace starbit {
namespace {

using Words = std::vector<std::string>;

// Such as "4:cpu,cpuacct:/jobs/7". Version 2 has no controllers.
struct Membership {
  Words controllers;
  std::string group;
};

std::vector<Membership> ReadMemberships(const std::string& root) {
  std::vector<Membership> memberships;
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const Words fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    memberships.push_back({absl::StrSplit(fields[1], ',', absl::SkipEmpty()), fields[2]});
  }
  return memberships;
}

struct GroupMount {
  bool Serves(const Membership& membership) const {
    if (membership.controllers.empty()) return type == "cgroup2";
    return type == "cgroup" && absl::c_linear_search(options, membership.controllers[0]);
  }

  std::string top_group;
  std::string directory;
  std::string type;
  Words options;
};

std::optional<GroupMount> ParseMount(const std::string& line) {
  const Words fields = absl::StrSplit(line, ' ');
  const auto dash = absl::c_find(fields, "-");
  if (dash - fields.begin() < 6 || fields.end() - dash < 4) return std::nullopt;
  const auto unescape = [](const std::string& path) {
    return absl::StrReplaceAll(path, {{"\\040", " "}, {"\\011", "\t"}, {"\\134", "\\"}});
  };
  return GroupMount{fields[3] == "/" ? "" : unescape(fields[3]), unescape(fields[4]), dash[1],
                    absl::StrSplit(dash[3], ',')};
}

// "No limit" is written as "max", as -1, or as a huge number.
void ApplyLimitsOfGroup(const std::string& directory, ControlGroupLimits& limits) {
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
    if (int64_t bytes = 0; std::ifstream(directory + name) >> bytes && bytes > 0) {
      limits.memory_bytes = std::min<uint64_t>(limits.memory_bytes, bytes);
    }
  }
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(directory + "/cpu.max") >> quota >> period)) {
    std::ifstream(directory + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(directory + "/cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) {
    limits.cores = std::min<size_t>(limits.cores, (quota - 1) / period + 1);
  }
}

}  // namespace

ControlGroupLimits ReadControlGroupLimits(const std::string& root) {
  ControlGroupLimits limits;
  std::vector<Membership> memberships = ReadMemberships(root);
  std::erase_if(memberships, [](const Membership& membership) {
    const Words& controllers = membership.controllers;
    return !controllers.empty() && !absl::c_linear_search(controllers, "memory") &&
           !absl::c_linear_search(controllers, "cpu");
  });
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    if (line.find(" - cgroup") == std::string::npos) continue;
    const std::optional<GroupMount> mount = ParseMount(line);
    for (const Membership& membership : memberships) {
      if (!mount || !mount->Serves(membership)) continue;
      const std::string top = root + mount->directory;
      ApplyLimitsOfGroup(top, limits);
      if (!membership.group.starts_with(mount->top_group + "/")) continue;
      for (std::string below = membership.group.substr(mount->top_group.size()); below.size() > 1;
           below.resize(below.rfind('/'))) {
        ApplyLimitsOfGroup(top + below, limits);
      }
    }
  }
  return limits;
}

}  // namespace starbit

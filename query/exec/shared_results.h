#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace starbit {

struct SharedResult;

// The results of a statement's shared plans.
class SharedResults {
 public:
  std::mutex mutex;
  std::map<uint32_t, std::shared_ptr<SharedResult>> by_plan;
};

}  // namespace starbit

#pragma once

// Caches whose size nobody chose should not outweigh the memory limit that somebody did. But all
// connections to a database share them, and none may take them away from another. So they follow
// the largest limit among the open connections, each of which counts with its latest statement.

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace starbit {

// Thread-safe.
class CacheDemand {
 public:
  // One connection's say, which ends when it is destroyed. For one thread at a time.
  class Claim {
   private:
    friend class CacheDemand;

    const CacheDemand* demand_ = nullptr;
    std::shared_ptr<std::atomic<uint64_t>> limit_bytes_;
  };

  // Notes the memory limit of the statement that a connection is about to run.
  void Note(Claim& claim, uint64_t limit_bytes);

  // Of all claims. Without any it stays as it was, for the merges that outlast them.
  uint64_t LargestLimit();

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<std::atomic<uint64_t>>> limits_;
  uint64_t largest_ = UINT64_MAX;
};

}  // namespace starbit

#include "base/io_ring.h"

#include <liburing.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "base/fork.h"

namespace starbit {
namespace {

constexpr unsigned kRingEntries = 64;

// A new ring may get the addresses of a closed one. liburing maps them with raw system calls, so
// only this shows ThreadSanitizer that the one's use ends before the other's begins.
std::atomic<uint64_t> closed_rings = 0;

// One thread's ring.
class Ring {
 public:
  Ring() : created_(io_uring_queue_init(kRingEntries, &ring_, 0) == 0), usable_(created_) {
    closed_rings.load(std::memory_order_acquire);
  }
  ~Ring() {
    closed_rings.fetch_add(1, std::memory_order_release);
    if (created_) io_uring_queue_exit(&ring_);
  }

  // Requires: at most kRingEntries requests.
  bool Read(int fd, std::span<const ReadRequest> requests) {
    if (!usable_) return false;
    for (const ReadRequest& request : requests) {
      io_uring_sqe* entry = io_uring_get_sqe(&ring_);
      io_uring_prep_read(entry, fd, request.target.data(),
                         static_cast<unsigned>(request.target.size()), request.offset);
      entry->user_data = request.target.size();
    }
    const int submitted = io_uring_submit(&ring_);
    // Entries left in the queue point at the caller's memory, so they must never be submitted.
    usable_ = submitted == static_cast<int>(requests.size());
    bool complete = usable_;
    for (int i = 0; i < submitted; ++i) {
      io_uring_cqe* result = nullptr;
      // The kernel owns the targets until their results arrive, so there is no giving up.
      while (io_uring_wait_cqe(&ring_, &result) != 0) {
      }
      complete &= result->res >= 0 && static_cast<uint64_t>(result->res) == result->user_data;
      io_uring_cqe_seen(&ring_, result);
    }
    return complete;
  }

 private:
  io_uring ring_{};
  const bool created_;
  bool usable_;
};

}  // namespace

bool ReadThroughRing(int fd, std::span<const ReadRequest> requests) {
  thread_local PerProcess<Ring> own;  // A forked child would share the queues with its parent.
  Ring& ring = own.Get();
  while (!requests.empty()) {
    const size_t count = std::min<size_t>(requests.size(), kRingEntries);
    if (!ring.Read(fd, requests.first(count))) return false;
    requests = requests.subspan(count);
  }
  return true;
}

}  // namespace starbit

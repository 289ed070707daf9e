#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "base/work_context.h"
#include "storage/version_set.h"

namespace starbit {

// Merges parts, rebuilds stale indexes and removes unused files, on a thread of its own that starts
// with the first commit. A chore that fails is tried again after the next. Thread-safe.
class Maintenance {
 public:
  explicit Maintenance(VersionSet& versions) : versions_(versions) {}
  // Does a bounded share of what is left, so that short-lived writers keep up too.
  ~Maintenance();

  // Call after a commit.
  void Wake();

 private:
  void Serve();
  // Returns the rows that it worked on, 0 if there was nothing to do.
  StatusOr<uint64_t> RunOneChore(TableId table);
  void RunChores();
  bool IsClosing();

  VersionSet& versions_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  bool closing_ = false;
  uint64_t rows_since_closing_ = 0;
  std::thread thread_;
};

// Merges the table's parts as far as they fit, drops its deleted rows and rebuilds its stale
// indexes. Other writers go on meanwhile, and what they add may be left as it is.
Status OptimizeTable(VersionSet& versions, TableId table, const WorkContext& work);

}  // namespace starbit

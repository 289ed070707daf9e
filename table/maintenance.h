#pragma once

#include <memory>
#include <mutex>

#include "base/work_context.h"
#include "storage/version_set.h"
#include "table/transaction.h"

namespace starbit {

// Merges parts, rebuilds stale indexes and removes unused files, on a thread of its own that starts
// with the first commit. A chore that fails is noted in the directory's MergeFailures, and tried
// again after the next. Thread-safe.
class Maintenance {
 public:
  explicit Maintenance(VersionSet& versions);
  Maintenance(const Maintenance&) = delete;
  Maintenance& operator=(const Maintenance&) = delete;
  // Does a share of what is left, so that short-lived writers keep up too: half a part's rows, and
  // as many again as this process has written.
  ~Maintenance();

  // Call after a commit.
  void Wake(const WriteProfile& profile);

 private:
  class Worker;

  VersionSet& versions_;
  std::mutex mutex_;
  std::unique_ptr<Worker> worker_;
};

// Merges the table's parts as far as they fit, drops its deleted rows and rebuilds its stale
// indexes. Other writers go on meanwhile, and what they add may be left as it is.
Status OptimizeTable(VersionSet& versions, TableId table, const WorkContext& work);

}  // namespace starbit

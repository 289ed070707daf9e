#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "base/status.h"
#include "storage/schema.h"

namespace starbit {

// The tables whose last background merge or index rebuild in this process has failed. It is kept in
// memory, since the usual cause is a full disk. Thread-safe.
class MergeFailures {
 public:
  struct Failure {
    Status last_error;
    int64_t last_time = 0;  // In microseconds since 1970.
    uint64_t attempts = 0;  // Since the last one that succeeded.
  };

  // An `outcome` that is OK clears the table's failure.
  void Note(TableId table, const Status& outcome);
  std::optional<Failure> Find(TableId table) const;

 private:
  mutable std::mutex mutex_;
  std::map<TableId, Failure> failures_;
};

}  // namespace starbit

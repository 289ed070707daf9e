#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/arrow_abi.h"
#include "starbit/batch.h"
#include "starbit/export.h"
#include "starbit/type.h"

namespace starbit {

class Execution;

// What a statement has done so far. The figures are final once its last batch has been read.
struct QueryStats {
  uint64_t rows_read = 0;   // Table rows that no index or min/max could rule out.
  uint64_t bytes_read = 0;  // Bytes of column values that were decoded.
  uint64_t rows_written = 0;
  uint64_t peak_memory_bytes = 0;

  // The units of scanning that are done, and those known so far. The total rises when a further
  // scan starts, and a LIMIT or an error leaves some undone.
  uint64_t morsels_done = 0;
  uint64_t morsels_total = 0;

  // How often each access path served one filter on one part.
  uint64_t primary_index_uses = 0;
  uint64_t bitmap_index_uses = 0;
  uint64_t join_index_uses = 0;
  uint64_t key_index_uses = 0;
  uint64_t key_scan_uses = 0;

  // How many joins ran by each algorithm.
  uint64_t hash_joins = 0;
  uint64_t nested_loop_joins = 0;

  uint64_t aggregate_index_uses = 0;  // The parts for which an aggregate index has answered.
};

// The outcome of one statement. A query runs as its rows are read, and all come from the snapshot
// at which it began, whatever is written meanwhile. Thread-safe: each row goes to one caller. It
// keeps its database open and may outlive its connection. Destroying it early stops the query.
// A result that was moved from may only be assigned to or destroyed.
class STARBIT_EXPORT Result {
 public:
  Result(Result&&) noexcept = default;
  Result& operator=(Result&&) noexcept = default;

  // Empty for a statement that returns no rows, such as INSERT.
  const std::vector<Field>& fields() const;

  // Returns the next rows, at least one and at most `max_rows`, or nullopt at the end. A query can
  // fail here, as on an overflow; every later call then returns the same error.
  absl::StatusOr<std::optional<Batch>> Next(size_t max_rows = SIZE_MAX);

  // Returns the next `rows` rows, or all that are left if they are fewer, and leaves them unread.
  absl::StatusOr<Batch> Peek(size_t rows);

  // Fills `out` with an Arrow stream that reads this result's rows. The stream keeps the query and
  // the database alive until the caller releases it. On failure `out` is left alone.
  absl::Status ToArrowStream(ArrowArrayStream* out);

  // Makes an unfinished query fail with Cancelled. May be called from a signal handler.
  void Cancel();

  // The rows that the statement inserted, updated or deleted; nullopt for other statements.
  std::optional<uint64_t> rows_changed() const;

  // What the statement assumed or left out, such as the rejected rows of a COPY.
  const std::vector<std::string>& warnings() const;

  QueryStats stats() const;

 private:
  friend struct ApiAccess;
  explicit Result(std::shared_ptr<Execution> execution);

  std::shared_ptr<Execution> execution_;
};

}  // namespace starbit

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/batch.h"
#include "starbit/type.h"

namespace starbit {

class Execution;

// What a statement has done so far. The figures are final once its last batch has been read.
struct QueryStats {
  uint64_t rows_read = 0;   // Table rows that no index or min/max could rule out.
  uint64_t bytes_read = 0;  // Bytes of column values that were decoded.
  uint64_t peak_memory_bytes = 0;

  // How often each access path served one filter on one part.
  uint64_t primary_index_uses = 0;
  uint64_t bitmap_index_uses = 0;
  uint64_t join_index_uses = 0;
  uint64_t key_index_uses = 0;
  uint64_t key_scan_uses = 0;

  // How many joins ran by each algorithm.
  uint64_t hash_joins = 0;
  uint64_t nested_loop_joins = 0;
};

// The outcome of one statement. A query's rows are streamed, all from the snapshot at which it
// began, whatever is written meanwhile. One thread at a time may use a result. It keeps its
// database open, and destroying it early stops the query.
class Result {
 public:
  Result(Result&&) noexcept;
  Result& operator=(Result&&) noexcept;
  ~Result();

  // Empty for a statement that returns no rows, such as INSERT.
  const std::vector<Field>& fields() const;

  // Returns the next rows, never an empty batch, or nullopt at the end. A query can fail here, as
  // on an overflow; every later call then returns the same error.
  absl::StatusOr<std::optional<Batch>> Next();

  // The rows that the statement inserted, updated or deleted; nullopt for other statements.
  std::optional<uint64_t> rows_changed() const;

  QueryStats stats() const;

 private:
  friend class Connection;
  explicit Result(std::unique_ptr<Execution> execution);

  std::unique_ptr<Execution> execution_;
};

}  // namespace starbit

#pragma once

// The rows of a step, as bytes.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "compute/spill/chunk_store.h"
#include "query/exec/operator.h"

namespace starbit {

// Runs `root` over the context's range. `query` tells this run of the query from all others.
StatusOr<std::string> RunStep(const PlanNode& root, uint64_t query, size_t step_number,
                              const ExecContext& context);

// The rows of a step that has pieces, for one range. They wait within the memory limit, or on disk.
class Pieces {
 public:
  // The arguments must outlive it.
  static StatusOr<Pieces> Deal(const PlanNode& root, const PlanStep& step,
                               const ExecContext& context);

  bool Holds(size_t piece) const { return rows_[piece] != nullptr; }
  // Its result. Requires: it holds that piece, as it then no longer does.
  StatusOr<std::string> Take(size_t piece, uint64_t query, size_t step_number,
                             const ExecContext& context);

 private:
  std::vector<std::unique_ptr<ChunkStore>> rows_;
  Status error_;  // In the rows, after those that it holds.
};

// Makes `results` the rows of the steps that `reader` needs. They are refused unless they hold each
// morsel of each of those steps exactly once, and of a step with pieces those of `partition`.
Status ReceiveResults(const PlanNode& reader, uint64_t query, std::vector<std::string> results,
                      const ExecContext& context, size_t partition = 0);

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include <absl/functional/function_ref.h>

#include "base/status.h"
#include "base/vector.h"

namespace starbit {

struct ExecContext;
struct HeldSide;
struct JoinNode;

// The rows of a shared plan. Thread-safe.
class SharedRows {
 public:
  virtual ~SharedRows() = default;

  // Computes the rows if nobody has yet. Returns the number of pieces.
  virtual StatusOr<size_t> Prepare(const ExecContext& context) = 0;
  virtual Status EmitPiece(size_t piece, absl::FunctionRef<Status(const Chunk&)> emit) const = 0;
};

// What a statement computes once for several operators.
struct SharedResults {
  struct JoinSlot {
    std::mutex mutex;
    std::shared_ptr<HeldSide> held;
  };

  JoinSlot& SlotOf(const JoinNode& join) {
    const std::lock_guard lock(mutex);
    return by_join[&join];
  }

  std::mutex mutex;
  // By the position of the shared plan. Rows that came from another machine are put here first.
  std::map<uint32_t, std::shared_ptr<SharedRows>> by_plan;
  // The build sides that all ranges of a fragment probe.
  std::map<const JoinNode*, JoinSlot> by_join;
};

}  // namespace starbit

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <absl/functional/function_ref.h>

#include "base/status.h"
#include "base/vector.h"

namespace starbit {

// A join's algorithm: it pairs probe rows with the build rows that have equal keys, and knows
// nothing of the join's kind or its other conditions. Thread-safe.
class JoinMatcher {
 public:
  // Takes a bounded number of pairs, which it may overwrite, and perhaps none. It is called at
  // short intervals, so it can stop the work.
  using PairConsumer =
      absl::FunctionRef<Status(uint32_t* probe_rows, uint32_t* build_rows, size_t count)>;

  virtual ~JoinMatcher() = default;

  // Finds the pairs for the rows of `keys`. If `settled` is not null, `consume` sets its byte for
  // each probe row that needs no more pairs.
  virtual Status Match(const Chunk& keys, const uint8_t* settled, PairConsumer consume) const = 0;

  // False if no probe row can have two pairs.
  virtual bool MayFanOut() const = 0;
};

// Pairs every probe row with every build row.
std::unique_ptr<JoinMatcher> MakeNestedLoopMatcher(size_t build_rows);

}  // namespace starbit

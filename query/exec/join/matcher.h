#pragma once

#include <cstdint>
#include <memory>

#include <absl/functional/function_ref.h>

#include "query/exec/join/pair_columns.h"
#include "query/exec/operator.h"

namespace starbit {

// What is known of a probe row's matches so far.
enum class MatchState : uint8_t { kNone, kOpen, kSettled };

// A join's algorithm: it finds the pairs of rows that meet the keys and conditions, and knows
// nothing of the join's kind. Thread-safe.
class JoinMatcher {
 public:
  // Takes a bounded number of pairs, at least one.
  using PairConsumer = absl::FunctionRef<Status(Pairs)>;

  virtual ~JoinMatcher() = default;

  // Finds the pairs for the rows of `probe`. Rows with equal keys meet the build rows in one order.
  // If `states` is not null, it may skip the rows that are kSettled there, as `consume` finds them.
  virtual Status Match(const Chunk& probe, const MatchState* states,
                       PairConsumer consume) const = 0;

  // Emits `columns` of the pairs, for a caller that need not know their rows.
  virtual Status EmitMatches(const Chunk& probe, const PairColumns& columns, Emit emit) const {
    return Match(probe, nullptr, [&](Pairs pairs) { return emit(columns.Gather(probe, pairs)); });
  }

  // The number of pairs.
  virtual StatusOr<uint64_t> Count(const Chunk& probe) const {
    uint64_t count = 0;
    STARBIT_RETURN_IF_ERROR(Match(probe, nullptr, [&](Pairs pairs) {
      count += pairs.count;
      return OkStatus();
    }));
    return count;
  }

  // No probe row has more pairs.
  virtual size_t MaxFanOut() const = 0;

  // About the most distinct values that a text key has, or 0 if it is not known.
  virtual size_t DistinctTexts(size_t /*key*/) const { return 0; }
};

// These take at least one build row, as JoinSide::Take makes them, and add their size to `memory`.
// Unless `needs_build_rows`, a hash matcher may give just one pair for a row, with any build row.
StatusOr<std::unique_ptr<JoinMatcher>> MakeHashMatcher(const JoinLayout& layout, const Chunk& build,
                                                       bool needs_build_rows,
                                                       const ExecContext& context,
                                                       MemoryReservation& memory);
// For a join without keys. It is a nested-loop matcher if sorting is of no use.
StatusOr<std::unique_ptr<JoinMatcher>> MakeRangeMatcher(const JoinLayout& layout,
                                                        const Chunk& build,
                                                        const ExecContext& context,
                                                        MemoryReservation& memory);
StatusOr<std::unique_ptr<JoinMatcher>> MakeNestedLoopMatcher(const JoinLayout& layout,
                                                             const Chunk& build,
                                                             const ExecContext& context,
                                                             MemoryReservation& memory);

// Passes only one of each run of equal probe rows to `matcher`.
std::unique_ptr<JoinMatcher> MatchingRepeatsOnce(const JoinLayout& layout,
                                                 std::unique_ptr<JoinMatcher> matcher);

}  // namespace starbit

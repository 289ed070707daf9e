#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/join/ordinals.h"
#include "compute/join/range_index.h"
#include "query/exec/join/matcher.h"

namespace starbit {

// Applies the JoinNode::range_conditions of a join to runs of build rows, by searching. A run is
// the rows with one hash key, or all rows of a join without keys. Thread-safe once indexed.
//
// Each side's operands are computed once for each row, ahead of all conditions. If that fails, the
// caller must test pairs instead, since no pair may need the row.
class RangeSearch {
 public:
  // About the most that it takes for each build row, even while it is built.
  static constexpr size_t kBytesPerRow = 72;

  // What remains to test for the rows of a probe chunk.
  struct Probe {
    Buffer least_second;  // As in RangeIndex::Limits.
  };

  // Null if the join has no range conditions, or if an operand fails.
  static std::unique_ptr<RangeSearch> Make(const JoinLayout& layout, const Chunk& build,
                                           const WorkContext& work);

  // Whether a build row has a NULL operand, and so must be in no run.
  bool Excludes(size_t row) const {
    return operands_[0].IsNull(row) || operands_.back().IsNull(row);
  }
  bool may_exclude() const {
    return operands_[0].nulls() != nullptr || operands_.back().nulls() != nullptr;
  }
  bool compares_text() const;

  // `rows` has the build row of each slot, or is empty if those are equal.
  Status Index(std::span<const uint32_t> run_starts, RowSpan rows, const WorkContext& work,
               MemoryReservation& memory);

  // The join's other conditions.
  const std::optional<PairExpr>& other_conditions() const { return other_conditions_; }

  // Cuts `runs` down to where the matches of their rows lie. Nullopt, with the runs as they were,
  // if an operand fails.
  std::optional<Probe> Narrow(const Chunk& probe, ProbeRuns& runs) const;
  // Whether all that Narrow leaves meets the range conditions.
  bool narrows_exactly() const { return index_.narrows_exactly(); }

  // Gives the pairs of a probe row and a slot that meet them, as WalkRuns does.
  Status Walk(const Probe& probe, ProbeRuns& runs, const MatchState* states,
              JoinMatcher::PairConsumer consume) const;
  // Their number, for one of the runs.
  size_t CountInRun(const Probe& probe, const ProbeRuns& runs, size_t run) const;

 private:
  // One condition, as a limit on one of the build side's operands.
  struct Limit {
    Evaluator value;
    size_t operand;
    bool is_lower;
    bool is_strict;
  };

  explicit RangeSearch(MemoryBudget& budget) : operand_memory_(budget, "a join") {}

  std::vector<Limit> limits_;
  std::optional<PairExpr> other_conditions_;
  std::vector<Vector> operands_;  // One or two, flat. Until Index.
  MemoryReservation operand_memory_;
  // Whether the order of an operand is reversed, to give the first an upper limit and the second a
  // lower one.
  std::array<bool, 2> reversed_ = {true, true};
  std::vector<Ordinals> ordinals_;
  RangeIndex index_;
};

}  // namespace starbit

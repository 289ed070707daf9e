#include <algorithm>
#include <utility>
#include <vector>

#include "compute/expr/expr_builder.h"
#include "compute/vectors/runs.h"
#include "query/exec/join/matcher.h"
#include "query/exec/join/walk_runs.h"

namespace starbit {
namespace {

// Neighbouring probe rows often agree in all that the join tests, as the lines of an order do. Only
// the first row of such a run goes to the matcher, and the others take its matches.
class RepeatMatcher final : public JoinMatcher {
 public:
  RepeatMatcher(const JoinLayout& layout, std::unique_ptr<JoinMatcher> matcher)
      : matcher_(std::move(matcher)), tested_(layout.probe.key_positions()) {
    for (const ColumnId id : ColumnsOf(*MakeAnd(layout.node.conditions))) {
      if (HasColumn(layout.probe.columns(), id)) {
        tested_.push_back(PositionOf(id, layout.probe.columns()));
      }
    }
  }

  Status Match(const Chunk& probe, const MatchState* states, PairConsumer consume) const override {
    std::vector<Vector> tested;
    tested.reserve(tested_.size());
    for (const size_t position : tested_) tested.push_back(probe.columns[position]);
    if (!HasRuns(tested)) return matcher_->Match(probe, states, consume);
    const Buffer buffer((2 * probe.rows + 1) * sizeof(uint32_t));
    auto* starts = buffer.as<uint32_t>();
    const size_t count = NumberRuns(tested, starts + probe.rows + 1, starts);
    starts[count] = static_cast<uint32_t>(probe.rows);
    // The rows of a run may differ in what a mark's test reads.
    const auto is_settled = [&](size_t run) {
      return std::all_of(states + starts[run], states + starts[run + 1],
                         [](MatchState state) { return state == MatchState::kSettled; });
    };
    std::vector<MatchState> run_states(states == nullptr ? 0 : count);
    const bool may_skip = states != nullptr && matcher_->MaxFanOut() > 1;
    const auto repeat = [&](Pairs pairs) -> Status {
      ProbeRuns runs(pairs.count);
      runs.count = pairs.count;
      for (size_t i = 0; i < pairs.count; ++i) {
        runs.rows[i] = pairs.build_rows[i];
        runs.begins[i] = starts[pairs.probe_rows[i]];
        runs.ends[i] = starts[pairs.probe_rows[i] + 1];
      }
      STARBIT_RETURN_IF_ERROR(WalkWholeRuns(runs, nullptr, [&](Pairs swapped) {
        return swapped.count == 0
                   ? OkStatus()
                   : consume({swapped.build_rows, swapped.probe_rows, swapped.count});
      }));
      for (size_t i = 0; may_skip && i < pairs.count; ++i) {
        const uint32_t run = pairs.probe_rows[i];
        if (run_states[run] != MatchState::kSettled && is_settled(run))
          run_states[run] = MatchState::kSettled;
      }
      return OkStatus();
    };
    return matcher_->Match(probe.Take({starts, count}),
                           states == nullptr ? nullptr : run_states.data(), repeat);
  }

  StatusOr<uint64_t> Count(const Chunk& probe) const override { return matcher_->Count(probe); }
  size_t MaxFanOut() const override { return matcher_->MaxFanOut(); }
  size_t DistinctTexts(size_t key) const override { return matcher_->DistinctTexts(key); }

 private:
  const std::unique_ptr<JoinMatcher> matcher_;
  std::vector<size_t> tested_;  // Positions in a probe chunk.
};

}  // namespace

std::unique_ptr<JoinMatcher> MatchingRepeatsOnce(const JoinLayout& layout,
                                                 std::unique_ptr<JoinMatcher> matcher) {
  return std::make_unique<RepeatMatcher>(layout, std::move(matcher));
}

}  // namespace starbit

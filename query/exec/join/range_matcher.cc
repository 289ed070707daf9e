#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "compute/kernels/lists.h"
#include "query/exec/join/matcher.h"
#include "query/exec/join/range_search.h"

namespace starbit {
namespace {

// A join with range conditions and no keys: all build rows are one sorted run. It leaves a chunk to
// nested loops if so many pairs are in range that lanes test them all sooner than they are listed.
class RangeMatcher final : public JoinMatcher {
 public:
  RangeMatcher(std::unique_ptr<RangeSearch> search, std::unique_ptr<JoinMatcher> loops,
               const ExecContext& context)
      : context_(context),
        search_(std::move(search)),
        loops_(std::move(loops)),
        has_lanes_(!search_->compares_text()) {}

  Status Build(size_t rows, MemoryReservation& memory) {
    if (search_->may_exclude()) {
      STARBIT_RETURN_IF_ERROR(memory.Grow(rows * sizeof(uint32_t)));
      for (uint32_t row = 0; row < rows; ++row) {
        if (!search_->Excludes(row)) rows_.push_back(row);
      }
    }
    slots_ = static_cast<uint32_t>(search_->may_exclude() ? rows_.size() : rows);
    if (slots_ == 0) return OkStatus();
    return search_->Index(std::array{0U, slots_}, rows_, context_.work, memory);
  }

  Status Match(const Chunk& probe, const MatchState* states, PairConsumer consume) const override {
    if (slots_ == 0) return OkStatus();
    ProbeRuns runs = WholeRuns(probe.rows);
    const std::optional<RangeSearch::Probe> limits = search_->Narrow(probe, runs);
    const std::optional<PairExpr>& others = search_->other_conditions();
    if (!limits.has_value() || (others.has_value() && SuitsLoops(*limits, runs, probe.rows))) {
      return loops_->Match(probe, states, consume);
    }
    return search_->Walk(*limits, runs, states, [&](Pairs pairs) -> Status {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      for (size_t i = 0; !rows_.empty() && i < pairs.count; ++i) {
        pairs.build_rows[i] = rows_[pairs.build_rows[i]];
      }
      if (others.has_value()) STARBIT_RETURN_IF_ERROR(others->Select(probe, pairs));
      return pairs.count == 0 ? OkStatus() : consume(pairs);
    });
  }

  StatusOr<uint64_t> Count(const Chunk& probe) const override {
    if (slots_ == 0) return 0;
    ProbeRuns runs = WholeRuns(probe.rows);
    const std::optional<RangeSearch::Probe> limits = search_->Narrow(probe, runs);
    const bool has_others = search_->other_conditions().has_value();
    if (!limits.has_value() ||
        ((has_others || !search_->narrows_exactly()) && SuitsLoops(*limits, runs, probe.rows))) {
      return loops_->Count(probe);
    }
    if (has_others) return JoinMatcher::Count(probe);
    uint64_t count = 0;
    for (size_t run = 0; run < runs.count; ++run) {
      if (run % 64 == 0) STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      count += search_->CountInRun(*limits, runs, run);
    }
    return count;
  }

  size_t MaxFanOut() const override { return slots_; }

  std::unique_ptr<JoinMatcher> TakeLoops() && { return std::move(loops_); }

 private:
  ProbeRuns WholeRuns(size_t rows) const {
    ProbeRuns runs(rows);
    runs.count = rows;
    ListRange(0, rows, runs.rows);
    std::fill_n(runs.begins, rows, 0);
    std::fill_n(runs.ends, rows, slots_);
    return runs;
  }

  // Judges by a sample of the runs.
  bool SuitsLoops(const RangeSearch::Probe& limits, const ProbeRuns& runs, size_t rows) const {
    constexpr size_t kSampledRuns = 8;
    constexpr uint64_t kLanePairsPerListedPair = 16;
    constexpr uint32_t kLeastRowsToFillLanes = 64;
    if (!has_lanes_ || slots_ < kLeastRowsToFillLanes) return false;
    const size_t step = runs.count / kSampledRuns + 1;
    uint64_t pairs = 0;
    for (size_t run = step / 2; run < runs.count; run += step) {
      pairs += step * search_->CountInRun(limits, runs, run);
    }
    return pairs * kLanePairsPerListedPair > rows * slots_;
  }

  const ExecContext& context_;
  const std::unique_ptr<RangeSearch> search_;
  std::unique_ptr<JoinMatcher> loops_;
  const bool has_lanes_;
  uint32_t slots_ = 0;
  std::vector<uint32_t> rows_;  // By slot. Empty if each slot's number is its row.
};

}  // namespace

StatusOr<std::unique_ptr<JoinMatcher>> MakeRangeMatcher(const JoinLayout& layout,
                                                        const Chunk& build,
                                                        const ExecContext& context,
                                                        MemoryReservation& memory) {
  constexpr size_t kLeastRowsToSort = 3;
  std::unique_ptr<RangeSearch> search =
      build.rows < kLeastRowsToSort ? nullptr : RangeSearch::Make(layout, build, context.work);
  STARBIT_ASSIGN_OR_RETURN(std::unique_ptr<JoinMatcher> loops,
                           MakeNestedLoopMatcher(layout, build, context, memory));
  if (search == nullptr) return loops;
  auto matcher = std::make_unique<RangeMatcher>(std::move(search), std::move(loops), context);
  const Status status = matcher->Build(build.rows, memory);
  if (absl::IsResourceExhausted(status)) return std::move(*matcher).TakeLoops();
  STARBIT_RETURN_IF_ERROR(status);
  return matcher;
}

}  // namespace starbit

#include <algorithm>
#include <array>
#include <utility>

#include "compute/join/key_words.h"
#include "compute/join/word_index.h"
#include "compute/key_equality.h"
#include "query/exec/join/matcher.h"

namespace starbit {
namespace {

class HashMatcher final : public JoinMatcher {
 public:
  HashMatcher(const JoinLayout& layout, const Chunk& build, const ExecContext& context)
      : layout_(layout),
        context_(context),
        condition_(PairExpr::AllOf(layout.node.conditions, layout, build)) {}

  Status Build(const Chunk& build, bool needs_build_rows, MemoryReservation& memory) {
    constexpr size_t kTaskRows = size_t{1} << 16;
    const WorkContext& work = context_.work;
    std::vector<BuildKey> keys;
    for (const Vector& key : layout_.build.KeysOf(build)) {
      build_keys_.push_back(key.Flatten());
      keys.push_back({build_keys_.back(), layout_.node.keys[keys.size()].nulls_match});
    }
    STARBIT_ASSIGN_OR_RETURN(key_words_, KeyWords::For(keys, work));

    MemoryReservation scratch(work.memory, "a join");
    STARBIT_RETURN_IF_ERROR(scratch.Grow(build.rows * sizeof(uint64_t)));
    const Buffer buffer(build.rows * sizeof(uint64_t));
    auto* words = buffer.as<uint64_t>();
    STARBIT_RETURN_IF_ERROR(
        work.ParallelForRanges(build.rows, kTaskRows, [&](size_t begin, size_t count) {
          for (size_t first = begin; first < begin + count; first += kChunkRows) {
            key_words_.Encode(build_keys_, first, std::min(kChunkRows, begin + count - first),
                              words + first);
          }
          return OkStatus();
        }));
    STARBIT_ASSIGN_OR_RETURN(index_,
                             WordIndex::Build({words, build.rows}, key_words_.range(),
                                              needs_build_rows || condition_, work, memory));
    return OkStatus();
  }

  Status Match(const Chunk& probe, const MatchState* states, PairConsumer consume) const override {
    const std::vector<Vector> keys = layout_.probe.KeysOf(probe);
    const Buffer words(probe.rows * sizeof(uint64_t));
    const Buffer rows(probe.rows * sizeof(uint32_t));
    const Buffer runs(probe.rows * sizeof(uint32_t));
    key_words_.Encode(keys, 0, probe.rows, words.as<uint64_t>());
    const Pairs found{
        rows.as<uint32_t>(), runs.as<uint32_t>(),
        index_.Find({words.as<uint64_t>(), probe.rows}, rows.as<uint32_t>(), runs.as<uint32_t>())};
    const auto check_slots = [&](Pairs pairs) -> Status {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      pairs.count = index_.ResolveSlots(words.as<uint64_t>(), pairs.probe_rows, pairs.build_rows,
                                        pairs.count);
      if (!key_words_.is_exact()) DropUnequalKeys(keys, pairs);
      if (condition_.has_value()) STARBIT_RETURN_IF_ERROR(condition_->Select(probe, pairs));
      return pairs.count == 0 ? OkStatus() : consume(pairs);
    };
    return index_.longest_run() == 1 ? check_slots(found) : WalkRuns(found, states, check_slots);
  }

  size_t MaxFanOut() const override { return index_.longest_run(); }

 private:
  // Turns pairs of a row and a run into pairs of a row and a slot. Where one pair may settle a row,
  // it goes in rounds of growing length, so that a key's many duplicates are not all visited.
  Status WalkRuns(Pairs found, const MatchState* states, PairConsumer consume) const {
    const Buffer end_buffer(found.count * sizeof(uint32_t));
    uint32_t* rows = found.probe_rows;
    uint32_t* begins = found.build_rows;
    auto* ends = end_buffer.as<uint32_t>();
    const uint32_t* starts = index_.run_starts();
    for (size_t i = 0; i < found.count; ++i) {
      const uint32_t run = begins[i];
      begins[i] = starts[run];
      ends[i] = starts[run + 1];
    }

    // Runs are written in whole strides, so that the short ones take no branch.
    constexpr uint32_t kStride = 8;
    std::array<uint32_t, kChunkRows + kStride> pair_rows;
    std::array<uint32_t, kChunkRows + kStride> slots;
    size_t open = found.count;
    for (uint64_t quota = states != nullptr ? 1 : kNoRow; open > 0; quota *= 4) {
      size_t count = 0;
      size_t still_open = 0;
      for (size_t i = 0; i < open; ++i) {
        const uint32_t row = rows[i];
        const uint32_t end = ends[i];
        if (states != nullptr && states[row] == MatchState::kSettled) continue;
        const auto stop = static_cast<uint32_t>(std::min<uint64_t>(end, begins[i] + quota));
        for (uint32_t slot = begins[i]; slot < stop; slot += kStride) {
          for (uint32_t k = 0; k < kStride; ++k) pair_rows[count + k] = row;
          for (uint32_t k = 0; k < kStride; ++k) slots[count + k] = slot + k;
          count += std::min(kStride, stop - slot);
          if (count < kChunkRows) continue;
          STARBIT_RETURN_IF_ERROR(consume({pair_rows.data(), slots.data(), kChunkRows}));
          count -= kChunkRows;
          std::copy_n(&pair_rows[kChunkRows], kStride, pair_rows.begin());
          std::copy_n(&slots[kChunkRows], kStride, slots.begin());
        }
        rows[still_open] = row;
        begins[still_open] = stop;
        ends[still_open] = end;
        still_open += stop < end ? 1 : 0;
      }
      STARBIT_RETURN_IF_ERROR(consume({pair_rows.data(), slots.data(), count}));
      open = still_open;
    }
    return OkStatus();
  }

  void DropUnequalKeys(std::span<const Vector> keys, Pairs& pairs) const {
    bool any = false;
    for (size_t i = 0; i < keys.size(); ++i) {
      any |= RejectUnequal(keys[i].Take({pairs.probe_rows, pairs.count}), 0, build_keys_[i],
                           {pairs.build_rows, pairs.count});
    }
    if (any) pairs.count = DropMissingPairs(pairs.probe_rows, pairs.build_rows, pairs.count);
  }

  const JoinLayout& layout_;
  const ExecContext& context_;
  const std::optional<PairExpr> condition_;
  std::vector<Vector> build_keys_;  // Flat.
  KeyWords key_words_;
  WordIndex index_;
};

}  // namespace

StatusOr<std::unique_ptr<JoinMatcher>> MakeHashMatcher(const JoinLayout& layout, const Chunk& build,
                                                       bool needs_build_rows,
                                                       const ExecContext& context,
                                                       MemoryReservation& memory) {
  auto matcher = std::make_unique<HashMatcher>(layout, build, context);
  STARBIT_RETURN_IF_ERROR(matcher->Build(build, needs_build_rows, memory));
  return matcher;
}

}  // namespace starbit

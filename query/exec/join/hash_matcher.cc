#include <algorithm>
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
    const bool needs_rows = needs_build_rows || condition_.has_value() || !key_words_.is_exact();
    STARBIT_ASSIGN_OR_RETURN(index_, WordIndex::Build({words, build.rows}, key_words_.range(),
                                                      needs_rows, work, memory));
    return OkStatus();
  }

  Status Match(const Chunk& probe, const MatchState* states, PairConsumer consume) const override {
    const std::vector<Vector> keys = layout_.probe.KeysOf(probe);
    const Buffer word_buffer(probe.rows * sizeof(uint64_t));
    const std::span words(word_buffer.as<uint64_t>(), probe.rows);
    key_words_.Encode(keys, 0, probe.rows, words.data());
    const auto check_rows = [&](Pairs pairs) -> Status {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      if (!key_words_.is_exact()) DropUnequalKeys(keys, pairs);
      if (condition_.has_value()) STARBIT_RETURN_IF_ERROR(condition_->Select(probe, pairs));
      return pairs.count == 0 ? OkStatus() : consume(pairs);
    };
    if (index_.max_rows_per_word() > 1) {
      return WalkRuns(words, states, [&](Pairs pairs) {
        pairs.count =
            index_.ResolveSlots(words.data(), pairs.probe_rows, pairs.build_rows, pairs.count);
        return check_rows(pairs);
      });
    }
    const Buffer probe_rows(probe.rows * sizeof(uint32_t));
    const Buffer build_rows(probe.rows * sizeof(uint32_t));
    Pairs pairs{probe_rows.as<uint32_t>(), build_rows.as<uint32_t>(), 0};
    pairs.count = index_.FindRows(words, pairs.probe_rows, pairs.build_rows);
    return check_rows(pairs);
  }

  size_t MaxFanOut() const override { return index_.max_rows_per_word(); }

 private:
  // Pairs each row with the slots of its run. Where one pair may settle a row, it goes in rounds of
  // growing length, so that a key's many duplicates are not all visited.
  Status WalkRuns(std::span<const uint64_t> words, const MatchState* states,
                  PairConsumer consume) const {
    const Buffer buffer(3 * words.size() * sizeof(uint32_t));
    auto* rows = buffer.as<uint32_t>();
    uint32_t* begins = rows + words.size();
    uint32_t* ends = begins + words.size();
    size_t open = index_.FindRuns(words, rows, begins, ends);

    // Runs are written in whole strides, so that the short ones take no branch.
    constexpr uint32_t kStride = 8;
    const Buffer pair_buffer(2 * (kChunkRows + kStride) * sizeof(uint32_t));
    auto* pair_rows = pair_buffer.as<uint32_t>();
    uint32_t* slots = pair_rows + kChunkRows + kStride;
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
          STARBIT_RETURN_IF_ERROR(consume({pair_rows, slots, kChunkRows}));
          count -= kChunkRows;
          std::copy_n(&pair_rows[kChunkRows], kStride, pair_rows);
          std::copy_n(&slots[kChunkRows], kStride, slots);
        }
        rows[still_open] = row;
        begins[still_open] = stop;
        ends[still_open] = end;
        still_open += stop < end ? 1 : 0;
      }
      STARBIT_RETURN_IF_ERROR(consume({pair_rows, slots, count}));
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

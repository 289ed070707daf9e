#include <algorithm>
#include <utility>

#include "compute/hash/key_equality.h"
#include "compute/join/key_words.h"
#include "compute/join/text_codes.h"
#include "compute/join/word_index.h"
#include "query/exec/join/matcher.h"
#include "query/exec/join/range_search.h"
#include "query/exec/join/walk_runs.h"

namespace starbit {
namespace {

// Finds the run of build rows with each probe row's keys, narrows it by any range conditions, and
// tests the other conditions on the pairs that remain.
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
      STARBIT_RETURN_IF_ERROR(AddKey(key, memory));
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
    if (build.rows > 1) ranges_ = RangeSearch::Make(layout_, build, work);
    if (ranges_ != nullptr && ranges_->may_exclude()) {
      for (size_t row = 0; row < build.rows; ++row)
        words[row] |= ranges_->Excludes(row) ? kNoWord : 0;
    }
    const bool needs_rows = needs_build_rows || condition_.has_value() || !key_words_.is_exact();
    STARBIT_ASSIGN_OR_RETURN(index_, WordIndex::Build({words, build.rows}, key_words_.range(),
                                                      needs_rows, work, memory));
    if (key_words_.is_exact()) build_keys_.clear();
    return ranges_ == nullptr ? OkStatus() : SortRuns(build.rows, memory);
  }

  Status Match(const Chunk& probe, const MatchState* states, PairConsumer consume) const override {
    std::vector<Vector> keys = layout_.probe.KeysOf(probe);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (text_codes_[i] != nullptr) keys[i] = text_codes_[i]->Encode(keys[i]);
    }
    const Buffer word_buffer(probe.rows * sizeof(uint64_t));
    const std::span words(word_buffer.as<uint64_t>(), probe.rows);
    key_words_.Encode(keys, 0, probe.rows, words.data());
    const std::optional<PairExpr>* condition = &condition_;
    const auto check_rows = [&](Pairs pairs) -> Status {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      if (!key_words_.is_exact()) DropUnequalKeys(keys, pairs);
      if (condition->has_value()) STARBIT_RETURN_IF_ERROR((*condition)->Select(probe, pairs));
      return pairs.count == 0 ? OkStatus() : consume(pairs);
    };
    if (index_.max_rows_per_word() > 1) {
      const auto check_slots = [&](Pairs pairs) {
        pairs.count =
            index_.ResolveSlots(words.data(), pairs.probe_rows, pairs.build_rows, pairs.count);
        return check_rows(pairs);
      };
      ProbeRuns runs(probe.rows);
      runs.count = index_.FindRuns(words, runs.rows, runs.begins, runs.ends);
      if (runs.count == 0) return OkStatus();
      const auto limits = ranges_ != nullptr ? ranges_->Narrow(probe, runs) : std::nullopt;
      if (!limits.has_value()) return WalkWholeRuns(runs, states, check_slots);
      condition = &ranges_->other_conditions();
      return ranges_->Walk(*limits, runs, states, check_slots);
    }
    const Buffer probe_rows(probe.rows * sizeof(uint32_t));
    const Buffer build_rows(probe.rows * sizeof(uint32_t));
    Pairs pairs{probe_rows.as<uint32_t>(), build_rows.as<uint32_t>(), 0};
    pairs.count = index_.FindRows(words, pairs.probe_rows, pairs.build_rows);
    return check_rows(pairs);
  }

  size_t MaxFanOut() const override { return index_.max_rows_per_word(); }

  size_t DistinctTexts(size_t key) const override {
    return text_codes_[key] == nullptr ? 0 : std::min(text_codes_[key]->size(), index_.runs());
  }

 private:
  Status AddKey(const Vector& key, MemoryReservation& memory) {
    const bool nulls_match = layout_.node.keys[build_keys_.size()].nulls_match;
    std::unique_ptr<JoinTextCodes>& codes = text_codes_.emplace_back();
    Vector& values = build_keys_.emplace_back();
    // The estimate by which a join spills leaves these out, so they need room to spare.
    if (key.type().representation() != Representation::kString ||
        !context_.settings.Allows("join_text_codes") ||
        context_.work.memory.ShouldSpill(key.size() * JoinTextCodes::kMaxBytesPerRow)) {
      values = key.Flatten();
      return OkStatus();
    }
    STARBIT_RETURN_IF_ERROR(memory.Grow(key.size() * sizeof(int64_t)));
    STARBIT_ASSIGN_OR_RETURN(codes,
                             JoinTextCodes::Build(key, nulls_match, values, context_.work, memory));
    return OkStatus();
  }

  // Drops `ranges_` unless the pairs that it spares are likely to repay the sorting.
  Status SortRuns(size_t rows, MemoryReservation& memory) {
    constexpr double kLongRun = 64;
    const double longest = index_.max_rows_per_word();
    const double pairs = longest * layout_.node.inputs[0]->estimated_rows;
    const bool repays = longest >= kLongRun || rows <= kChunkRows ||
                        (pairs >= 4.0 * static_cast<double>(rows) && !ranges_->compares_text());
    if (longest > 1 && repays) {
      Buffer scratch;
      Status status =
          ranges_->Index(index_.run_starts(), index_.RowsOfSlots(scratch), context_.work, memory);
      if (!absl::IsResourceExhausted(status)) return status;
    }
    ranges_ = nullptr;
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
  std::vector<std::unique_ptr<JoinTextCodes>> text_codes_;  // By key. Null unless it is coded.
  std::vector<Vector> build_keys_;                          // Flat.
  KeyWords key_words_;
  WordIndex index_;
  std::unique_ptr<RangeSearch> ranges_;  // Null unless the runs are sorted.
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

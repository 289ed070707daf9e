#include "compute/join/word_index.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <numeric>
#include <vector>

#include "base/vector.h"
#include "compute/hash/hash.h"
#include "compute/hash/hash_slots.h"

namespace starbit {
namespace {

// Empty as soon as they prove too many for the cache, or too seldom repeated.
StatusOr<std::vector<uint64_t>> DistinctWordsIfFew(std::span<const uint64_t> words,
                                                   const WorkContext& work) {
  const size_t most = std::min<size_t>(words.size() / 64, 1 << 14);
  std::vector<uint64_t> distinct;
  if (words.size() < 8 * kChunkRows) return distinct;
  HashSlots seen;
  std::array<uint64_t, kChunkRows> hashes;
  std::array<uint32_t, kChunkRows> ids;
  std::array<uint32_t, kChunkRows> added;
  for (size_t first = 0; first < words.size(); first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
    const size_t count = std::min(kChunkRows, words.size() - first);
    for (size_t i = 0; i < count; ++i) hashes[i] = MixBits(words[first + i]);
    const size_t fresh = seen.Insert({hashes.data(), count}, ids.data(), added.data());
    if (seen.size() > most) return std::vector<uint64_t>();
    for (size_t i = 0; i < fresh; ++i) distinct.push_back(words[first + added[i]]);
  }
  return distinct;
}

}  // namespace

// Splits the rows by the high bits of their places. Each partition then has stretches of the arrays
// to itself, which stay in the cache and need no locks.
class WordIndex::Builder {
 public:
  Builder(std::span<const uint64_t> words, uint64_t range, const WorkContext& work,
          MemoryReservation& memory)
      : words_(words), work_(work), memory_(memory), scratch_memory_(work.memory, "a join") {
    const size_t rows = words.size();
    uint64_t places = range + 1;  // The last is for the words out of range.
    if (range <= kMaxDirectPlacesPerRow * rows + kSmallBitsetPlaces) {
      index_.placement_ = {0, range};
    } else {
      places = std::bit_ceil(std::max(16 * rows, std::min(256 * rows, kSmallBitsetPlaces)));
      index_.placement_ = {std::countl_zero(places - 1), 0};
    }
    bitset_size_ = (places + 31) / 32;
    const size_t wanted = std::clamp<size_t>(rows / kPartitionRows, 1, kMaxPartitions);
    partition_shift_ = std::max<int>(5, std::bit_width((places - 1) / wanted));
    partitions_ = ((places - 1) >> partition_shift_) + 1;
  }

  StatusOr<WordIndex> Build(bool needs_rows) && {
    STARBIT_ASSIGN_OR_RETURN(const bool sorted, IsSorted());
    if (sorted) {
      CutSortedWords();
    } else {
      STARBIT_RETURN_IF_ERROR(Scatter());
    }
    STARBIT_RETURN_IF_ERROR(Allocate(index_.bitset_, bitset_size_ * sizeof(RankedBits)));
    first_ranks_.resize(partitions_ + 1);
    STARBIT_RETURN_IF_ERROR(ForEachPartition(&Builder::SetBits));
    index_.runs_ = std::reduce(first_ranks_.begin(), first_ranks_.end());
    if (!needs_rows && index_.is_direct()) return std::move(index_);

    std::exclusive_scan(first_ranks_.begin(), first_ranks_.end(), first_ranks_.begin(), 0U);
    const uint32_t runs = first_ranks_.back();
    const uint32_t slots = starts_.back();
    if (runs < slots) {
      STARBIT_RETURN_IF_ERROR(Allocate(index_.run_starts_, (runs + size_t{1}) * sizeof(uint32_t)));
      index_.run_starts_.as<uint32_t>()[runs] = slots;
    }
    if (!sorted) {
      const size_t slot_bytes = index_.is_direct() ? sizeof(uint32_t) : sizeof(HashedSlot);
      STARBIT_RETURN_IF_ERROR(Allocate(index_.slots_, slots * slot_bytes));
    }
    STARBIT_RETURN_IF_ERROR(ForEachPartition(&Builder::FillRuns));
    if (needs_rows && has_repeats_) index_.max_rows_per_word_ = longest_run_;
    return std::move(index_);
  }

 private:
  static constexpr uint64_t kMaxDirectPlacesPerRow = 128;
  static constexpr size_t kSmallBitsetPlaces = size_t{1} << 17;
  static constexpr size_t kPartitionRows = size_t{1} << 15;
  static constexpr size_t kMaxPartitions = 512;
  static constexpr size_t kTaskRows = size_t{1} << 16;
  static constexpr size_t kBatchRows = 1024;

  Status Allocate(Buffer& buffer, size_t bytes) {
    STARBIT_RETURN_IF_ERROR(memory_.Grow(bytes));
    buffer = Buffer(bytes);
    return OkStatus();
  }

  Status ForEachPartition(Status (Builder::*step)(size_t)) {
    return work_.ParallelFor(partitions_,
                             [&](size_t partition, size_t) { return (this->*step)(partition); });
  }

  // Calls `visit(first, places)` for batches of the rows from `begin` to before `end`.
  template <typename Visitor>
  Status ForPlaces(size_t begin, size_t end, Visitor visit) const {
    std::array<uint64_t, kBatchRows> places;
    for (size_t first = begin; first < end; first += kBatchRows) {
      if (first % kTaskRows < kBatchRows) STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
      const size_t count = std::min(kBatchRows, end - first);
      PlaceWords(index_.placement_, words_.data() + first, count, places.data());
      visit(first, std::span<const uint64_t>(places.data(), count));
    }
    return OkStatus();
  }

  // Calls `visit(at, rank)` for each row of the partition.
  template <typename Visitor>
  Status ForRanks(size_t partition, Visitor visit) const {
    std::array<uint32_t, kBatchRows> hits;
    std::array<uint32_t, kBatchRows> ranks;
    return ForPlaces(starts_[partition], starts_[partition + 1], [&](size_t first, auto places) {
      FindRanks(index_.bitset_.as<RankedBits>(), places.data(), places.size(), hits.data(),
                ranks.data());
      for (size_t i = 0; i < places.size(); ++i) visit(first + i, ranks[i]);
    });
  }

  StatusOr<bool> IsSorted() const {
    if (!index_.is_direct() || words_.back() == kNoWord) return false;
    for (size_t first = 0; first < words_.size(); first += kTaskRows) {
      STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
      const auto some = words_.subspan(first, std::min(kTaskRows + 1, words_.size() - first));
      if (!std::is_sorted(some.begin(), some.end())) return false;
    }
    return true;
  }

  void CutSortedWords() {
    for (uint64_t partition = 0; partition <= partitions_; ++partition) {
      starts_.push_back(
          std::lower_bound(words_.begin(), words_.end(), partition << partition_shift_) -
          words_.begin());
    }
  }

  // Replaces `words_` by a copy in the order of the partitions, without kNoWord.
  Status Scatter() {
    const size_t rows = words_.size();
    const size_t task_rows = std::max(kTaskRows, rows / (8 * work_.threads));
    const auto for_each_row = [&](std::vector<uint32_t>& by_task, auto visit) {
      return work_.ParallelForRanges(rows, task_rows, [&](size_t begin, size_t count) {
        uint32_t* by_partition = &by_task[begin / task_rows * partitions_];
        return ForPlaces(begin, begin + count, [&](size_t first, auto places) {
          const uint64_t* words = words_.data() + first;
          const int shift = partition_shift_;
          for (size_t i = 0; i < places.size(); ++i) {
            if (words[i] != kNoWord) visit(first + i, words[i], by_partition[places[i] >> shift]++);
          }
        });
      });
    };
    std::vector<uint32_t> cursors((rows + task_rows - 1) / task_rows * partitions_);
    STARBIT_RETURN_IF_ERROR(for_each_row(cursors, [](size_t, uint64_t, uint32_t) {}));
    uint32_t total = 0;
    for (size_t partition = 0; partition < partitions_; ++partition) {
      starts_.push_back(total);
      for (size_t at = partition; at < cursors.size(); at += partitions_) {
        total += std::exchange(cursors[at], total);
      }
    }
    starts_.push_back(total);
    STARBIT_RETURN_IF_ERROR(scratch_memory_.Grow(total * sizeof(HashedSlot)));
    scattered_words_ = Buffer(total * sizeof(uint64_t));
    scattered_rows_ = Buffer(total * sizeof(uint32_t));
    STARBIT_RETURN_IF_ERROR(for_each_row(
        cursors, [words = scattered_words_.as<uint64_t>(), rows = scattered_rows_.as<uint32_t>()](
                     size_t row, uint64_t word, uint32_t at) {
          words[at] = word;
          rows[at] = static_cast<uint32_t>(row);
        }));
    words_ = {scattered_words_.as<uint64_t>(), total};
    return OkStatus();
  }

  std::span<RankedBits> BitsOf(size_t partition) const {
    const size_t size = size_t{1} << (partition_shift_ - 5);
    return {index_.bitset_.as<RankedBits>() + partition * size,
            std::min(size, bitset_size_ - partition * size)};
  }

  // Leaves the partition's number of runs in `first_ranks_`.
  Status SetBits(size_t partition) {
    const std::span<RankedBits> own = BitsOf(partition);
    std::fill(own.begin(), own.end(), RankedBits{});
    auto* bitset = index_.bitset_.as<RankedBits>();
    STARBIT_RETURN_IF_ERROR(
        ForPlaces(starts_[partition], starts_[partition + 1], [&](size_t, auto places) {
          for (const uint64_t place : places) bitset[place / 32].bits |= 1U << (place % 32);
        }));
    first_ranks_[partition] = RankBits(own.data(), own.size(), 0);
    return OkStatus();
  }

  Status FillRuns(size_t partition) {
    const uint32_t first_rank = first_ranks_[partition];
    const std::span<RankedBits> own = BitsOf(partition);
    if (first_rank > 0) RankBits(own.data(), own.size(), first_rank);
    auto* run_starts = index_.run_starts_.as<uint32_t>();
    if (run_starts == nullptr) return FillSlots(partition, [](uint32_t rank) { return rank; });

    const std::span runs(run_starts + first_rank, run_starts + first_ranks_[partition + 1]);
    if (runs.empty()) return OkStatus();
    std::fill(runs.begin(), runs.end(), 0);
    STARBIT_RETURN_IF_ERROR(
        ForRanks(partition, [=](size_t, uint32_t rank) { ++run_starts[rank]; }));
    const uint32_t longest = *std::max_element(runs.begin(), runs.end());
    for (uint32_t known = 0;
         known < longest && !longest_run_.compare_exchange_weak(known, longest);) {
    }
    std::exclusive_scan(runs.begin(), runs.end(), runs.begin(), starts_[partition]);
    if (index_.is_direct()) has_repeats_ = true;
    if (index_.slots_.as<char>() == nullptr) return OkStatus();
    // Filling moves each start to the next run's.
    STARBIT_RETURN_IF_ERROR(
        FillSlots(partition, [=](uint32_t rank) { return run_starts[rank]++; }));
    std::shift_right(runs.begin(), runs.end(), 1);
    runs.front() = starts_[partition];
    if (!has_repeats_ && MayRepeatWord(runs, starts_[partition + 1])) has_repeats_ = true;
    return OkStatus();
  }

  // Whether any of these runs of hashed slots, which end at `end`, may hold a word twice.
  bool MayRepeatWord(std::span<const uint32_t> run_starts, uint32_t end) const {
    constexpr uint32_t kLongestRunByChance = 12;
    const auto* slots = index_.slots_.as<HashedSlot>();
    for (size_t run = run_starts.size(); run-- > 0; end = run_starts[run]) {
      if (end - run_starts[run] > kLongestRunByChance) return true;
      for (uint32_t a = run_starts[run]; a + 1 < end; ++a) {
        for (uint32_t b = a + 1; b < end; ++b) {
          if (slots[a].word == slots[b].word) return true;
        }
      }
    }
    return false;
  }

  template <typename NextSlot>
  Status FillSlots(size_t partition, NextSlot next_slot) {
    if (index_.slots_.as<char>() == nullptr) return OkStatus();
    const auto* rows = scattered_rows_.as<uint32_t>();
    if (index_.is_direct()) {
      return ForRanks(partition,
                      [=, slots = index_.slots_.as<uint32_t>()](size_t at, uint32_t rank) {
                        slots[next_slot(rank)] = rows[at];
                      });
    }
    return ForRanks(partition, [=, words = words_.data(), slots = index_.slots_.as<HashedSlot>()](
                                   size_t at, uint32_t rank) {
      slots[next_slot(rank)] = {words[at], rows[at]};
    });
  }

  std::span<const uint64_t> words_;
  const WorkContext& work_;
  MemoryReservation& memory_;
  MemoryReservation scratch_memory_;
  WordIndex index_;

  size_t bitset_size_ = 0;
  int partition_shift_ = 0;
  size_t partitions_ = 0;
  std::vector<uint32_t> starts_;       // By partition, in `words_` and so among the slots.
  std::vector<uint32_t> first_ranks_;  // By partition.
  Buffer scattered_words_;
  Buffer scattered_rows_;
  std::atomic<uint32_t> longest_run_ = 1;
  std::atomic<bool> has_repeats_ = false;
};

StatusOr<WordIndex> WordIndex::Build(std::span<const uint64_t> words, uint64_t range,
                                     bool needs_rows, const WorkContext& work,
                                     MemoryReservation& memory) {
  if (!needs_rows) {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<uint64_t> few, DistinctWordsIfFew(words, work));
    if (!few.empty()) return Builder(few, range, work, memory).Build(needs_rows);
  }
  return Builder(words, range, work, memory).Build(needs_rows);
}

size_t WordIndex::FindPlaces(std::span<const uint64_t> words, uint32_t* hits,
                             uint32_t* ranks) const {
  const Buffer places(words.size_bytes());
  PlaceWords(placement_, words.data(), words.size(), places.as<uint64_t>());
  return FindRanks(bitset_.as<RankedBits>(), places.as<uint64_t>(), words.size(), hits, ranks);
}

size_t WordIndex::FindRuns(std::span<const uint64_t> words, uint32_t* hits, uint32_t* begins,
                           uint32_t* ends) const {
  const size_t count = FindPlaces(words, hits, begins);
  const auto* starts = run_starts_.as<uint32_t>();
  for (size_t i = 0; i < count; ++i) {
    const uint32_t rank = begins[i];
    begins[i] = starts[rank];
    ends[i] = starts[rank + 1];
  }
  return count;
}

size_t WordIndex::FindRows(std::span<const uint64_t> words, uint32_t* hits, uint32_t* rows) const {
  if (run_starts_.as<uint32_t>() == nullptr) {
    return ResolveSlots(words.data(), hits, rows, FindPlaces(words, hits, rows));
  }
  // Words that differ share some places. Most are found in the first slot of their run.
  const Buffer begin_buffer(words.size() * sizeof(uint32_t));
  const Buffer end_buffer(words.size() * sizeof(uint32_t));
  auto* begins = begin_buffer.as<uint32_t>();
  auto* ends = end_buffer.as<uint32_t>();
  const size_t count = FindRuns(words, hits, begins, ends);
  const auto* slots = slots_.as<HashedSlot>();
  for (size_t i = 0; i < count; ++i) rows[i] = slots[begins[i]].RowIf(words[hits[i]]);
  bool any_missing = false;
  for (size_t i = 0; i < count; ++i) {
    if (rows[i] != kNoRow) continue;
    for (uint32_t slot = begins[i] + 1; slot < ends[i] && rows[i] == kNoRow; ++slot) {
      rows[i] = slots[slot].RowIf(words[hits[i]]);
    }
    any_missing |= rows[i] == kNoRow;
  }
  return any_missing ? DropMissingPairs(hits, rows, count) : count;
}

size_t WordIndex::ResolveSlots(const uint64_t* words, uint32_t* positions, uint32_t* slots,
                               size_t count) const {
  if (is_direct()) {
    if (const auto* rows = slots_.as<uint32_t>()) {
      for (size_t i = 0; i < count; ++i) slots[i] = rows[slots[i]];
    }
    return count;
  }
  const auto* hashed = slots_.as<HashedSlot>();
  for (size_t i = 0; i < count; ++i) slots[i] = hashed[slots[i]].RowIf(words[positions[i]]);
  return DropMissingPairs(positions, slots, count);
}

std::span<const uint32_t> WordIndex::RowsOfSlots(Buffer& scratch) const {
  const size_t slots = run_starts().back();
  if (is_direct()) return {slots_.as<uint32_t>(), slots_.as<uint32_t>() == nullptr ? 0 : slots};
  scratch = Buffer(slots * sizeof(uint32_t));
  auto* rows = scratch.as<uint32_t>();
  for (size_t slot = 0; slot < slots; ++slot) rows[slot] = slots_.as<HashedSlot>()[slot].row;
  return {rows, slots};
}

size_t DropMissingPairs(uint32_t* positions, uint32_t* rows, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t row = rows[i];
    positions[kept] = positions[i];
    rows[kept] = row;
    kept += row != kNoRow ? 1 : 0;
  }
  return kept;
}

}  // namespace starbit

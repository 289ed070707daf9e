#include "query/exec/join/hash_matcher.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>

#include "compute/hash.h"
#include "compute/key_equality.h"

namespace starbit {
namespace {

constexpr size_t kBuildTaskRows = size_t{1} << 16;
constexpr size_t kClearTaskBuckets = size_t{1} << 20;
constexpr size_t kPrefetchDistance = 16;

// Whether one bucket for each integer in the key's range is affordable.
bool IsDense(const BuildKey& key) {
  if (key.nulls_match || key.values.type().representation() != Representation::kInt64) return false;
  const size_t rows = key.values.size();
  return key.max.As<Int128>() - key.min.As<Int128>() <
         Int128{8} * rows + std::min<size_t>(64 * rows, 1 << 16);
}

// Buckets with chains of build rows. The table's size is known beforehand, so it never grows, and
// threads link rows in without locks.
//
// A single integer key of a dense range is its own bucket number, and needs no comparing.
class HashMatcher final : public JoinMatcher {
 public:
  explicit HashMatcher(std::vector<BuildKey> keys)
      : keys_(std::move(keys)),
        rows_(keys_[0].values.size()),
        dense_(keys_.size() == 1 && IsDense(keys_[0])) {
    if (dense_) {
      base_ = keys_[0].min.As<uint64_t>();
      buckets_ = keys_[0].max.As<uint64_t>() - base_ + 1;
    } else {
      buckets_ = std::bit_ceil(2 * rows_);
      shift_ = std::countl_zero(buckets_ - 1);
    }
  }

  Status Build(const WorkContext& work, MemoryReservation& memory) {
    // The bucket after the last stays empty, for probes that cannot match.
    const size_t heads = buckets_ + 1;
    STARBIT_RETURN_IF_ERROR(memory.Grow(heads * sizeof(uint32_t) + rows_ * sizeof(Link)));
    heads_ = Buffer(heads * sizeof(uint32_t));
    links_ = Buffer(rows_ * sizeof(Link));
    const auto in_ranges = [&](size_t size, size_t step, auto run) {
      return work.ParallelFor((size + step - 1) / step, [&](size_t task, size_t /*worker*/) {
        run(task * step, std::min(step, size - task * step));
        return OkStatus();
      });
    };
    STARBIT_RETURN_IF_ERROR(in_ranges(heads, kClearTaskBuckets, [&](size_t first, size_t count) {
      std::fill_n(heads_.as<uint32_t>() + first, count, kNoRow);
    }));
    return in_ranges(rows_, kBuildTaskRows, [&](size_t first, size_t count) { Add(first, count); });
  }

  Status Match(const Chunk& keys, const uint8_t* settled, PairConsumer consume) const override {
    const Buffer hash_buffer(keys.rows * sizeof(uint64_t));
    const Buffer row_buffer(keys.rows * sizeof(uint32_t));
    const Buffer cursor_buffer(keys.rows * sizeof(uint32_t));
    auto* hashes = hash_buffer.as<uint64_t>();
    auto* rows = row_buffer.as<uint32_t>();
    auto* cursors = cursor_buffer.as<uint32_t>();
    Hash(keys.columns, 0, keys.rows, hashes);
    const auto* heads = heads_.as<uint32_t>();
    for (size_t row = 0; row < keys.rows; ++row) cursors[row] = heads[hashes[row] >> shift_];
    size_t count = 0;
    for (uint32_t row = 0; row < keys.rows; ++row) {
      const uint32_t head = cursors[row];
      rows[count] = row;
      cursors[count] = head;
      count += head != kNoRow ? 1 : 0;
    }
    if (!has_chains_) return Deliver(keys, rows, cursors, count, consume);
    return WalkChains(keys, hashes, {rows, count}, cursors, settled, consume);
  }

  bool MayFanOut() const override { return has_chains_; }

 private:
  struct Link {
    uint32_t next;
    uint32_t tag;  // The low bits of the row's hash.
  };

  // A row's bucket is its hash shifted right by `shift_`.
  void Hash(std::span<const Vector> keys, size_t first, size_t count, uint64_t* hashes) const {
    if (!dense_) return HashRows(keys, first, count, /*seed=*/0, hashes);
    const Vector flat = keys[0].Flatten();
    const uint64_t* values = flat.data<uint64_t>() + first;
    const uint64_t base = base_;
    const uint64_t empty_bucket = buckets_;
    for (size_t i = 0; i < count; ++i) hashes[i] = std::min(values[i] - base, empty_bucket);
    if (const uint8_t* nulls = flat.nulls(); nulls != nullptr) {
      for (size_t i = 0; i < count; ++i) hashes[i] = nulls[first + i] ? empty_bucket : hashes[i];
    }
  }

  void Add(size_t first, size_t count) {
    std::vector<Vector> values;
    std::vector<const uint8_t*> unmatchable;
    for (const BuildKey& key : keys_) {
      values.push_back(key.values);
      if (!key.nulls_match && key.values.nulls()) unmatchable.push_back(key.values.nulls());
    }
    std::vector<uint64_t> hashes(count);
    Hash(values, first, count, hashes.data());
    auto* heads = heads_.as<uint32_t>();
    const bool alone = count == rows_;
    bool chained = false;
    // Backwards, so that a chain ascends.
    for (size_t i = count; i-- > 0;) {
      if (i >= kPrefetchDistance) {
        __builtin_prefetch(heads + (hashes[i - kPrefetchDistance] >> shift_), 1);
      }
      const auto row = static_cast<uint32_t>(first + i);
      const auto is_null = [row](const uint8_t* nulls) { return nulls[row] != 0; };
      if (std::any_of(unmatchable.begin(), unmatchable.end(), is_null)) continue;
      uint32_t& head = heads[hashes[i] >> shift_];
      const uint32_t next =
          alone ? std::exchange(head, row) : __atomic_exchange_n(&head, row, __ATOMIC_RELAXED);
      links_.as<Link>()[row] = {next, static_cast<uint32_t>(hashes[i])};
      chained |= next != kNoRow;
    }
    if (chained) has_chains_ = true;
  }

  // Follows the chain from cursors[i] for each probe row rows[i]. Where one pair may settle a row,
  // it goes in rounds of growing length, so that a key's many duplicates are not all visited.
  Status WalkChains(const Chunk& keys, const uint64_t* hashes, std::span<uint32_t> rows,
                    uint32_t* cursors, const uint8_t* settled, PairConsumer consume) const {
    const auto* links = links_.as<Link>();
    std::array<uint32_t, kChunkRows> probe_rows;
    std::array<uint32_t, kChunkRows> build_rows;
    size_t count = 0;
    size_t steps = 0;
    const auto flush = [&] {
      steps = 0;
      return Deliver(keys, probe_rows.data(), build_rows.data(), std::exchange(count, 0), consume);
    };
    for (uint64_t quota = settled != nullptr ? 1 : kNoRow; !rows.empty(); quota *= 4) {
      size_t unfinished = 0;
      for (size_t i = 0; i < rows.size(); ++i) {
        if (i + kPrefetchDistance < rows.size()) {
          __builtin_prefetch(links + cursors[i + kPrefetchDistance]);
        }
        const uint32_t row = rows[i];
        if (settled != nullptr && settled[row] != 0) continue;
        uint32_t cursor = cursors[i];
        for (uint64_t left = quota; left > 0 && cursor != kNoRow; --left) {
          probe_rows[count] = row;
          build_rows[count] = cursor;
          count += links[cursor].tag == static_cast<uint32_t>(hashes[row]) ? 1 : 0;
          cursor = links[cursor].next;
          if (++steps == kChunkRows) STARBIT_RETURN_IF_ERROR(flush());
        }
        rows[unfinished] = row;
        cursors[unfinished] = cursor;
        unfinished += cursor != kNoRow ? 1 : 0;
      }
      STARBIT_RETURN_IF_ERROR(flush());
      rows = rows.first(unfinished);
    }
    return OkStatus();
  }

  // Passes on the candidate pairs whose keys are equal.
  Status Deliver(const Chunk& keys, uint32_t* probe_rows, uint32_t* build_rows, size_t count,
                 PairConsumer consume) const {
    if (dense_) return consume(probe_rows, build_rows, count);
    for (size_t i = 0; i < keys_.size(); ++i) {
      RejectUnequal(keys.columns[i].Take({probe_rows, count}), 0, keys_[i].values,
                    {build_rows, count});
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      probe_rows[kept] = probe_rows[i];
      build_rows[kept] = build_rows[i];
      kept += build_rows[i] != kNoRow ? 1 : 0;
    }
    return consume(probe_rows, build_rows, kept);
  }

  const std::vector<BuildKey> keys_;
  const size_t rows_;
  const bool dense_;
  uint64_t base_ = 0;
  uint64_t buckets_ = 0;
  size_t shift_ = 0;
  Buffer heads_;  // The first row of each bucket, or kNoRow.
  Buffer links_;  // By row.
  std::atomic<bool> has_chains_ = false;
};

}  // namespace

StatusOr<std::unique_ptr<JoinMatcher>> MakeHashMatcher(std::vector<BuildKey> keys,
                                                       const WorkContext& work,
                                                       MemoryReservation& memory) {
  auto matcher = std::make_unique<HashMatcher>(std::move(keys));
  STARBIT_RETURN_IF_ERROR(matcher->Build(work, memory));
  return matcher;
}

}  // namespace starbit

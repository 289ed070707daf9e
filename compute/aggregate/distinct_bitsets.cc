#include "compute/aggregate/distinct_bitsets.h"

#include <algorithm>
#include <array>

#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

constexpr uint64_t kMostBitsetCodes = uint64_t{1} << 28;
constexpr uint64_t kMostBitsetBytes = uint64_t{48} << 20;  // For each worker.
constexpr size_t kBitsetOverheadBytes = 512;
// Hashing a row costs about as much as clearing and counting so many.
constexpr double kBitsetBytesPerRow = 32;

uint64_t BitsetShare(const WorkContext& work) {
  return std::min(kMostBitsetBytes, work.memory.limit_bytes() / (16 * work.threads));
}

}  // namespace

DistinctBitsets::DistinctBitsets(std::vector<Type> keys, Aggregation& others, double expected_rows,
                                 double expected_groups, const WorkContext& work)
    : spec_{std::move(keys)},
      others_(others),
      expected_rows_(expected_rows),
      expected_groups_(expected_groups),
      work_(work) {}

void DistinctBitsets::ChooseCodes(const Vector& values) {
  std::unique_ptr<KeyPacker> coder = KeyPacker::For({&values, 1}, work_, kMostBitsetCodes);
  if (coder == nullptr || !coder->slots()) return;
  set_words_ = WordsFor(*coder->slots());
  const double bytes =
      expected_groups_ * static_cast<double>(8 * set_words_ + kBitsetOverheadBytes);
  if (bytes > static_cast<double>(BitsetShare(work_)) ||
      bytes > kBitsetBytesPerRow * (expected_rows_ + kChunkRows)) {
    return;
  }
  coder_ = std::move(coder);
  while (workers_.size() < work_.threads) {
    workers_.push_back(
        {GroupTable(spec_), {}, MemoryReservation(work_.memory, "a distinct count")});
  }
}

bool DistinctBitsets::AddSets(Worker& worker) const {
  const size_t bytes =
      worker.groups.bytes() + worker.groups.size() * (8 * set_words_ + kBitsetOverheadBytes);
  if (bytes > BitsetShare(work_) || !worker.memory.Resize(bytes).ok()) return false;
  while (worker.sets.size() < worker.groups.size()) {
    std::fill_n(worker.sets.emplace_back(8 * set_words_).as<uint64_t>(), set_words_, 0);
  }
  return true;
}

Status DistinctBitsets::Add(size_t worker, const Chunk& rows) {
  std::call_once(codes_chosen_, [&] { ChooseCodes(rows.columns.back()); });
  if (coder_ == nullptr || workers_[worker].overflowed) return others_.Add(worker, rows, {});
  Worker& own = workers_[worker];
  const Buffer buffer(rows.rows * sizeof(uint32_t));
  const RowSpan groups(buffer.as<uint32_t>(), rows.rows);
  own.groups.FindGroups(std::span(rows.columns).first(spec_.keys.size()), rows.rows,
                        buffer.as<uint32_t>());
  if (!AddSets(own)) {
    own.overflowed = true;
    STARBIT_RETURN_IF_ERROR(MoveToOthers(worker, worker));
    return others_.Add(worker, rows, {});
  }

  std::vector<uint8_t> misfits;
  const Chunk coded = coder_->Pack(worker, {{rows.columns.back()}, rows.rows}, misfits);
  const auto* codes = coded.columns[0].data<uint32_t>();
  const Buffer* sets = own.sets.data();
  if (!misfits.empty()) {
    std::vector<uint32_t> others;
    for (uint32_t row = 0; row < rows.rows; ++row) {
      misfits[row] != 0 ? others.push_back(row)
                        : SetBit(sets[groups[row]].as<uint64_t>(), codes[row]);
    }
    return others_.Add(worker, rows.Take(others), {});
  }
  if (AreAllEqual(groups)) {
    auto* set = sets[groups[0]].as<uint64_t>();
    for (const uint32_t code : RowSpan(codes, rows.rows)) SetBit(set, code);
  } else {
    for (size_t row = 0; row < groups.size(); ++row)
      SetBit(sets[groups[row]].as<uint64_t>(), codes[row]);
  }
  return OkStatus();
}

Status DistinctBitsets::MoveToOthers(size_t worker, size_t as_worker) {
  Worker& own = workers_[worker];
  const Chunk keys = {own.groups.Keys(0, own.sets.size()), own.sets.size()};
  std::vector<uint32_t> groups;
  std::vector<int64_t> codes;
  const auto flush = [&]() -> Status {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    Chunk rows = keys.Take(groups);
    Vector packed(TypeId::kBigInt, codes.size());
    std::ranges::copy(codes, packed.mutable_data<int64_t>());
    rows.columns.push_back(coder_->Unpack({{packed}, rows.rows}).columns[0]);
    groups.clear();
    codes.clear();
    return rows.rows > 0 ? others_.Add(as_worker, rows, {}) : OkStatus();
  };
  for (uint32_t group = 0; group < own.sets.size(); ++group) {
    const Buffer set = std::exchange(own.sets[group], {});
    for (size_t word = 0; word < set_words_; ++word) {
      for (uint64_t bits = set.as<uint64_t>()[word]; bits != 0; bits &= bits - 1) {
        groups.push_back(group);
        codes.push_back(static_cast<int64_t>(64 * word) + std::countr_zero(bits));
      }
      if (codes.size() >= kChunkRows) STARBIT_RETURN_IF_ERROR(flush());
    }
  }
  own.sets.clear();
  STARBIT_RETURN_IF_ERROR(own.memory.Resize(0));
  return flush();
}

Status DistinctBitsets::Finish(Aggregation::EmitChunk emit) {
  if (std::ranges::any_of(workers_, &Worker::overflowed)) {
    return work_.ParallelFor(workers_.size(), [&](size_t task, size_t worker) {
      STARBIT_RETURN_IF_ERROR(MoveToOthers(task, worker));
      return others_.EndCluster(worker, kNoIntegers, emit);
    });
  }
  if (coder_ == nullptr) return OkStatus();
  GroupTable all(spec_);
  std::vector<std::vector<uint64_t*>> sets_by_group;
  for (const Worker& worker : workers_) {
    std::vector<uint32_t> groups(worker.sets.size());
    all.FindGroups(worker.groups.Keys(0, groups.size()), groups.size(), groups.data());
    sets_by_group.resize(all.size());
    for (size_t i = 0; i < groups.size(); ++i)
      sets_by_group[groups[i]].push_back(worker.sets[i].as<uint64_t>());
  }

  std::vector<uint8_t> null_misfits;
  const Chunk null =
      coder_->Pack(0, {{Vector::Repeat(Value::Null(coder_->TypeOf(0)), 1)}, 1}, null_misfits);
  Chunk counts = {all.Keys(0, all.size()), all.size()};
  auto* out = counts.columns.emplace_back(TypeId::kBigInt, all.size()).mutable_data<int64_t>();
  STARBIT_RETURN_IF_ERROR(
      work_.ParallelForRanges(all.size(), 1 + 8192 / set_words_, [&](size_t first, size_t count) {
        for (size_t group = first; group < first + count; ++group) {
          const std::span sets = sets_by_group[group];
          out[group] = 0;
          if (sets.empty()) continue;
          for (const uint64_t* other : sets.subspan(1))
            CombineBits(BitOp::kOr, sets[0], other, set_words_);
          if (null_misfits.empty()) ClearBit(sets[0], *null.columns[0].data<uint32_t>());
          out[group] = static_cast<int64_t>(CountBits(sets[0], set_words_));
        }
        return OkStatus();
      }));
  workers_.clear();
  return counts.rows > 0 ? emit(counts) : OkStatus();
}

}  // namespace starbit

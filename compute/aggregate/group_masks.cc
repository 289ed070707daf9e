#include "compute/aggregate/group_masks.h"

#include <algorithm>
#include <bit>

#include "compute/aggregate/accumulator.h"
#include "compute/kernels/bitset.h"
#include "compute/kernels/masked.h"

namespace starbit {
namespace {

constexpr size_t kLeastMaskedRows = 128;
constexpr size_t kSampledRows = 32;

bool SampleHasAtMost(size_t most, RowSpan groups) {
  std::array<uint32_t, kSampledRows> seen;
  size_t count = 0;
  for (size_t i = 0; i < kSampledRows && count <= most; ++i) {
    const uint32_t group = groups[i * (groups.size() / kSampledRows)];
    if (std::count(seen.data(), seen.data() + count, group) == 0) seen[count++] = group;
  }
  return count <= most;
}

}  // namespace

std::optional<GroupMasks> GroupMasks::Of(RowSpan groups, int shift) {
  const size_t most = std::min(kMostGroups, MostMaskedPasses());
  if (groups.size() < kLeastMaskedRows || groups.size() > kMostMaskedRows ||
      !SampleHasAtMost(most, groups)) {
    return std::nullopt;
  }
  GroupMasks masks;
  const size_t words = masks.words_ = WordsFor(groups.size());
  masks.marks_ = Buffer((most + 1) * words * sizeof(uint64_t));
  uint64_t* covered = masks.marks_.as<uint64_t>() + most * words;
  std::fill_n(covered, words, 0);
  SetBits(covered, groups.size(), 64 * words);
  for (size_t word = 0; word < words;) {
    if (covered[word] == ~uint64_t{0}) {
      ++word;
      continue;
    }
    if (masks.size_ == most) return std::nullopt;
    const uint32_t group = groups[64 * word + std::countr_one(covered[word])];
    uint64_t* marks = masks.marks_.as<uint64_t>() + masks.size_ * words;
    std::fill_n(marks, word, 0);
    MarkEqual(groups.subspan(64 * word), group, marks + word);
    CombineBits(BitOp::kOr, covered, marks, words);
    masks.counts_[masks.size_] = static_cast<uint32_t>(CountBits(marks, words));
    masks.groups_[masks.size_++] = group << shift;
  }
  return masks;
}

void GroupMasks::ForEach(const uint8_t* nulls,
                         absl::FunctionRef<void(uint32_t, const uint64_t*, size_t)> visit) const {
  const auto* marks = marks_.as<uint64_t>();
  if (nulls == nullptr) {
    for (size_t i = 0; i < size_; ++i) visit(groups_[i], marks + i * words_, counts_[i]);
    return;
  }
  const Buffer scratch(2 * words_ * sizeof(uint64_t));
  auto* null_bits = scratch.as<uint64_t>();
  uint64_t* present = null_bits + words_;
  for (size_t word = 0; word < words_; ++word) null_bits[word] = PackNulls(nulls + 64 * word);
  for (size_t i = 0; i < size_; ++i) {
    std::copy_n(marks + i * words_, words_, present);
    CombineBits(BitOp::kAndNot, present, null_bits, words_);
    if (const size_t count = CountBits(present, words_); count > 0)
      visit(groups_[i], present, count);
  }
}

}  // namespace starbit

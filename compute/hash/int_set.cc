#include "compute/hash/int_set.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

// A bitset may span this many values, or 256 for each member: the size of a hash table.
constexpr uint64_t kSmallBitset = uint64_t{1} << 22;
constexpr uint64_t kLargestBitset = uint64_t{1} << 31;
// Binary search stays quick up to here.
constexpr size_t kMaxRanges = 1024;

constexpr int kSieveBits = 17;

size_t SieveBit(int64_t value) {
  return static_cast<uint64_t>(value) * 0x9e3779b97f4a7c15 >> (64 - kSieveBits);
}

// The first bit from `at` on that equals `value`, or the number of bits.
size_t NextBit(std::span<const uint64_t> bits, size_t at, bool value) {
  const uint64_t flip = value ? 0 : ~uint64_t{0};
  for (uint64_t mask = ~uint64_t{0} << (at % 64); at / 64 < bits.size(); mask = ~uint64_t{0}) {
    const uint64_t word = (bits[at / 64] ^ flip) & mask;
    if (word != 0) return at / 64 * 64 + std::countr_zero(word);
    at = (at / 64 + 1) * 64;
  }
  return bits.size() * 64;
}

// Sorted values share a word and would wait for each other's stores, so this takes four stretches
// at once.
void SetBitsOfValues(std::span<const int64_t> values, int64_t base, uint64_t* bits) {
  const size_t stretch = values.size() / 4;
  for (size_t i = 0; i < stretch; ++i) {
#pragma GCC unroll 4
    for (size_t at = 0; at < 4; ++at) SetBit(bits, values[at * stretch + i] - base);
  }
  for (const int64_t value : values.subspan(4 * stretch)) SetBit(bits, value - base);
}

}  // namespace

bool IntSet::SuitsBitset(IntRange bounds, uint64_t members) {
  return bounds.extent() < std::clamp(members * 256, kSmallBitset, kLargestBitset);
}

IntSet::IntSet(std::span<const IntRange> ranges) {
  for (const IntRange& range : ranges) {
    count_ += static_cast<double>(range.extent()) + 1;
    if (!ranges_.empty() && ranges_.back().high + 1 == range.low) {
      ranges_.back().high = range.high;
    } else {
      ranges_.push_back(range);
    }
  }
  if (ranges_.empty()) return;
  bounds_ = {ranges_.front().low, ranges_.back().high};
  if (is_range()) return;
  if (!SuitsBitset(bounds_, ranges_.size())) {
    if (ranges_.size() < 16 || count_ > 4.0 * kMaxRanges) return;
    sieve_.resize(WordsFor(size_t{1} << kSieveBits));
    for (const IntRange& range : ranges_) {
      for (uint64_t i = 0; i <= range.extent(); ++i)
        SetBit(sieve_.data(), SieveBit(range.low + static_cast<int64_t>(i)));
    }
    return;
  }
  bits_base_ = bounds_.low;
  bits_.resize(bounds_.extent() / 64 + 2);
  for (const IntRange& range : ranges_) {
    SetBits(bits_.data(), range.low - bits_base_, range.high - bits_base_ + 1);
  }
}

IntSet::IntSet(int64_t base, std::vector<uint64_t> bits)
    : bits_(std::move(bits)),
      bits_base_(base),
      count_(static_cast<double>(CountBits(bits_.data(), bits_.size()))) {
  while (!bits_.empty() && bits_.back() == 0) bits_.pop_back();
  if (bits_.empty()) return;
  const auto value_of = [&](size_t bit) { return base + static_cast<int64_t>(bit); };
  size_t first = NextBit(bits_, 0, true);
  bounds_ = {value_of(first), value_of(bits_.size() * 64 - 1 - std::countl_zero(bits_.back()))};
  bits_.push_back(0);
  while (first < bits_.size() * 64 && ranges_.size() <= kMaxRanges) {
    const size_t end = NextBit(bits_, first, false);
    ranges_.push_back({value_of(first), value_of(end - 1)});
    first = NextBit(bits_, end, true);
  }
  if (ranges_.size() > kMaxRanges) ranges_.clear();
}

std::shared_ptr<const IntSet> IntSet::Of(std::span<const Vector> pieces) {
  IntRange bounds{std::numeric_limits<int64_t>::max(), std::numeric_limits<int64_t>::min()};
  size_t count = 0;
  for (const Vector& piece : pieces) {
    if (piece.size() == 0) continue;
    const IntRange own = BoundsOf({piece.data<int64_t>(), piece.size()});
    bounds = {std::min(bounds.low, own.low), std::max(bounds.high, own.high)};
    count += piece.size();
  }
  if (count > 0 && SuitsBitset(bounds, count)) {
    std::vector<uint64_t> bits(bounds.extent() / 64 + 1);
    for (const Vector& piece : pieces) {
      SetBitsOfValues({piece.data<int64_t>(), piece.size()}, bounds.low, bits.data());
    }
    return std::make_shared<IntSet>(bounds.low, std::move(bits));
  }
  if (count > kMaxRanges) return nullptr;
  std::vector<int64_t> values;
  for (const Vector& piece : pieces) {
    values.insert(values.end(), piece.data<int64_t>(), piece.data<int64_t>() + piece.size());
  }
  std::sort(values.begin(), values.end());
  std::vector<IntRange> points;
  for (const int64_t value : values) {
    if (points.empty() || points.back().low != value) points.push_back({value, value});
  }
  return std::make_shared<IntSet>(points);
}

std::vector<IntRange>::const_iterator IntSet::FirstRangeReaching(int64_t value) const {
  // Without branches, which the values of a column would take at random.
  auto first = ranges_.begin();
  for (auto count = std::ssize(ranges_); count > 1; count -= count / 2) {
    first += count / 2 * int{first[count / 2 - 1].high < value};
  }
  return first + int{first->high < value};
}

std::optional<std::span<const IntRange>> IntSet::RangesMeeting(IntRange range) const {
  if (ranges_.empty()) return empty() ? std::optional(std::span(ranges_)) : std::nullopt;
  const auto first = FirstRangeReaching(range.low);
  return std::span(first, std::partition_point(first, ranges_.end(), [&](const IntRange& own) {
                     return own.low <= range.high;
                   }));
}

bool IntSet::Contains(int64_t value) const {
  if (value < bounds_.low || value > bounds_.high) return false;
  if (!bits_.empty()) return TestBit(bits_.data(), value - bits_base_);
  if (!sieve_.empty() && !TestBit(sieve_.data(), SieveBit(value))) return false;
  return FirstRangeReaching(value)->low <= value;
}

Overlap IntSet::Classify(IntRange range) const {
  if (empty() || range.high < bounds_.low || range.low > bounds_.high) return Overlap::kNone;
  if (!ranges_.empty()) {
    const IntRange& next = *FirstRangeReaching(range.low);
    if (next.low > range.high) return Overlap::kNone;
    return next.low <= range.low && next.high >= range.high ? Overlap::kAll : Overlap::kSome;
  }
  if (range.low < bounds_.low || range.high > bounds_.high) return Overlap::kSome;
  const size_t last = range.high - bits_base_;
  const bool first_belongs = Contains(range.low);
  if (NextBit(bits().first(last / 64 + 1), range.low - bits_base_, !first_belongs) <= last) {
    return Overlap::kSome;
  }
  return first_belongs ? Overlap::kAll : Overlap::kNone;
}

}  // namespace starbit

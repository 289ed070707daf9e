#include <algorithm>

#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/group_masks.h"
#include "compute/aggregate/state_array.h"
#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

// Only joins that count without making their rows, and merges of such counts, get this far.
constexpr uint64_t kOverflowedCount = uint64_t{1} << 63;

uint64_t AddCounts(uint64_t a, uint64_t b) {
  return (a | b) >= kOverflowedCount ? kOverflowedCount : a + b;
}

// A vector that has the NULL bytes of `values`, and perhaps nothing else.
Vector NullsOf(const Vector& values) {
  if (!values.is_dictionary()) return values;
  Vector marked(TypeId::kBigInt, values.size());
  marked.TakeNulls(*values.dictionary(), {values.codes(), values.size()});
  return marked;
}

class Count final : public Accumulator {
 public:
  void Grow(size_t groups) override { counts_.Resize(groups); }
  void Clear() override { counts_.Resize(0); }

  void Update(const Vector& argument, RowSpan groups) override {
    const Vector marked = NullsOf(argument);
    const uint8_t* nulls = marked.nulls();
    if (nulls == nullptr) {
      counts_.ForEachRow(groups, [](uint64_t& count, size_t /*row*/) { ++count; });
    } else {
      counts_.ForEachRow(groups, [=](uint64_t& count, size_t row) { count += 1 - nulls[row]; });
    }
  }

  bool UpdateMasked(const Vector& argument, const GroupMasks& masks) override {
    masks.ForEach(NullsOf(argument).nulls(), [&](uint32_t group, const uint64_t* /*marks*/,
                                                 size_t count) { counts_[group] += count; });
    return true;
  }

  void UpdateSingle(const Vector& argument, size_t rows, uint32_t group) override {
    counts_[group] = AddCounts(counts_[group], rows - CountNulls(NullsOf(argument)));
  }

  std::vector<Vector> Export(GroupList groups) const override {
    Vector counts(TypeId::kBigInt, groups.count);
    for (size_t i = 0; i < groups.count; ++i)
      counts.mutable_data<uint64_t>()[i] = counts_[groups[i]];
    return {std::move(counts)};
  }

  void Merge(std::span<const Vector> states, RowSpan groups) override {
    const auto* counts = states[0].data<uint64_t>();
    for (size_t row = 0; row < groups.size(); ++row) {
      counts_[groups[row]] = AddCounts(counts_[groups[row]], counts[row]);
    }
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    const auto is_overflowed = [](uint64_t value) { return value >= kOverflowedCount; };
    const std::span counts(counts_.data() + first, count);
    if (std::ranges::any_of(counts, is_overflowed))
      return OutOfRange("overflow: a count exceeds BIGINT");
    Vector result(TypeId::kBigInt, count);
    std::ranges::copy(counts, result.mutable_data<uint64_t>());
    return result;
  }

  bool MarkUsed(size_t first, std::span<uint8_t> used) const override {
    counts_.Mark(first, used, [](uint64_t count) { return count != 0; });
    return true;
  }

  size_t bytes() const override { return counts_.bytes(); }

 private:
  StateArray<uint64_t> counts_;
};

}  // namespace

AccumulatorPtr MakeCountAccumulator(Type /*argument*/) { return std::make_unique<Count>(); }

}  // namespace starbit

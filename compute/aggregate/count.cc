#include <algorithm>

#include "compute/aggregate/accumulator.h"
#include "compute/row_access.h"

namespace starbit {
namespace {

// Only joins that count without making their rows, and merges of such counts, get this far.
constexpr uint64_t kOverflowedCount = uint64_t{1} << 63;

uint64_t AddCounts(uint64_t a, uint64_t b) {
  return (a | b) >= kOverflowedCount ? kOverflowedCount : a + b;
}

class Count final : public Accumulator {
 public:
  void Grow(size_t groups) override { counts_.resize(groups); }
  void Clear() override { counts_.clear(); }

  void Update(const Vector& argument, RowSpan groups) override {
    if (EntriesOf(argument).nulls() == nullptr) {
      for (const uint32_t group : groups) ++counts_[group];
      return;
    }
    const Vector flat = argument.Flatten();
    const uint8_t* nulls = flat.nulls();
    for (size_t row = 0; row < groups.size(); ++row) {
      counts_[groups[row]] += nulls == nullptr ? 1 : 1 - nulls[row];
    }
  }

  void UpdateSingle(const Vector& argument, size_t rows) override {
    counts_[0] = AddCounts(counts_[0], rows);
    if (EntriesOf(argument).nulls() == nullptr) return;
    const Vector flat = argument.Flatten();
    if (flat.nulls() != nullptr) counts_[0] -= std::count(flat.nulls(), flat.nulls() + rows, 1);
  }

  std::vector<Vector> Export() const override { return {Counts(0, counts_.size())}; }

  void Merge(std::span<const Vector> states, RowSpan groups) override {
    const auto* counts = states[0].data<uint64_t>();
    for (size_t row = 0; row < groups.size(); ++row) {
      counts_[groups[row]] = AddCounts(counts_[groups[row]], counts[row]);
    }
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    const auto is_overflowed = [](uint64_t value) { return value >= kOverflowedCount; };
    if (std::ranges::none_of(std::span(counts_).subspan(first, count), is_overflowed)) {
      return Counts(first, count);
    }
    return OutOfRange("overflow: a count exceeds BIGINT");
  }

  size_t bytes() const override { return counts_.capacity() * sizeof(int64_t); }

 private:
  Vector Counts(size_t first, size_t count) const {
    Vector result(TypeId::kBigInt, count);
    std::copy_n(counts_.data() + first, count, result.mutable_data<uint64_t>());
    return result;
  }

  std::vector<uint64_t> counts_;
};

}  // namespace

AccumulatorPtr MakeCountAccumulator(Type /*argument*/) { return std::make_unique<Count>(); }

}  // namespace starbit

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/cancellation.h"
#include "base/status.h"
#include "base/vector.h"
#include "compute/aggregate/aggregate_kind.h"

namespace starbit {

class GroupMasks;

// Some groups: those listed, or else the first `count`.
struct GroupList {
  uint32_t operator[](size_t i) const {
    return list != nullptr ? list[i] : static_cast<uint32_t>(i);
  }

  size_t count;
  const uint32_t* list = nullptr;
};

// The states of one aggregate, for groups numbered from 0. To add an aggregate, implement this and
// give it an entry in aggregate_kind.cc. The const methods may run concurrently.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Adds groups that have seen no row, to make `groups` in all.
  virtual void Grow(size_t groups) = 0;
  // Drops all groups.
  virtual void Clear() = 0;

  // Adds each row of `argument` to its group. For COUNT(*), `argument` is a default Vector. It may
  // have any form.
  virtual void Update(const Vector& argument, RowSpan groups) = 0;
  // Adds all `rows` rows to one group.
  virtual void UpdateSingle(const Vector& argument, size_t rows, uint32_t group);
  // Does what Update would, or returns false and does nothing.
  virtual bool UpdateMasked(const Vector& /*argument*/, const GroupMasks& /*masks*/) {
    return false;
  }
  // Takes the place of these where AggregateSpec::second is set.
  virtual void UpdatePairs(const Vector& /*first*/, const Vector& /*second*/, RowSpan /*groups*/) {
    STARBIT_UNREACHABLE();
  }

  // The states of some groups as plain columns, which can be split, stored or sent like any others.
  virtual std::vector<Vector> Export(GroupList groups) const = 0;
  // Adds each row of exported states to its group.
  virtual void Merge(std::span<const Vector> states, RowSpan groups) = 0;

  // The results of `count` groups from `first`.
  virtual StatusOr<Vector> Finish(size_t first, size_t count) const = 0;

  // If the states tell which groups have had a value that is not NULL, sets the byte of each such
  // group from `first` to 1, and returns true.
  virtual bool MarkUsed(size_t /*first*/, std::span<uint8_t> /*used*/) const { return false; }

  virtual size_t bytes() const = 0;
};

using AccumulatorPtr = std::unique_ptr<Accumulator>;

// The base of the accumulators that take two values from each row.
class PairAccumulator : public Accumulator {
 public:
  void Update(const Vector& /*argument*/, RowSpan /*groups*/) final { STARBIT_UNREACHABLE(); }
};

// One aggregate, with the types that ResolveAggregate gives its arguments.
struct AggregateSpec {
  AggregateKind kind;
  Type argument;
  // Of a second argument that is no parameter. If the aggregate DependsOnOrder, of a key that
  // ascends in the order of the rows: a BIGINT that is not negative, or one from EncodeSortKeys.
  std::optional<Type> second = {};
  Value parameter = {};     // If the aggregate TakesParameter.
  bool descending = false;  // Of the order WITHIN GROUP.
  // If set, it can stop the finishing of a large group.
  const Cancellation* cancellation = nullptr;
  bool is_weighted = false;  // The second argument says how many rows a row stands for.
  bool takes_masks = true;
};

AccumulatorPtr MakeAccumulator(const AggregateSpec& spec);
inline AccumulatorPtr MakeAccumulator(AggregateKind kind, Type argument) {
  return MakeAccumulator({kind, argument});
}

AccumulatorPtr MakeCountAccumulator(Type argument);
AccumulatorPtr MakeSumAccumulator(Type argument);
AccumulatorPtr MakeAvgAccumulator(Type argument);
AccumulatorPtr MakeMinAccumulator(Type argument);
AccumulatorPtr MakeMaxAccumulator(Type argument);
AccumulatorPtr MakeIntervalSumAccumulator(const AggregateSpec& spec);
AccumulatorPtr MakeFoldAccumulator(const AggregateSpec& spec);
AccumulatorPtr MakeVarianceAccumulator(const AggregateSpec& spec);
AccumulatorPtr MakeShapeAccumulator(const AggregateSpec& spec);
AccumulatorPtr MakeCovarianceAccumulator(const AggregateSpec& spec);
AccumulatorPtr MakeQuantileAccumulator(const AggregateSpec& spec);
AccumulatorPtr MakeWeightedQuantileAccumulator(const AggregateSpec& spec);
AccumulatorPtr MakeStringAggAccumulator(const AggregateSpec& spec);
AccumulatorPtr MakeInOrderAccumulator(const AggregateSpec& spec);
AccumulatorPtr MakePickAccumulator(const AggregateSpec& spec);

// Calls `visit` with the array of a flat or narrow vector of integers.
template <typename Visitor>
auto VisitIntegers(const Vector& values, Visitor visit) {
  return values.is_narrow() ? visit(values.data<int32_t>()) : visit(values.data<int64_t>());
}

// A bit for each of 64 NULL bytes. They may reach into the padding, which spoils no other bit.
inline uint64_t PackNulls(const uint8_t* nulls) {
  constexpr uint64_t kLowBitsToTopByte = 0x0102'0408'1020'4080;
  uint64_t bits = 0;
  for (size_t at = 0; at < 64; at += 8) {
    bits |= (LoadUnaligned<uint64_t>(nulls + at) & 0x0101'0101'0101'0101) * kLowBitsToTopByte >>
            56 << at;
  }
  return bits;
}

// Requires: `values` has no codes.
inline size_t CountNulls(const Vector& values) {
  const uint8_t* nulls = values.nulls();
  if (nulls == nullptr) return 0;
  size_t count = 0;
  size_t row = 0;
  for (; row + 8 <= values.size(); row += 8) {
    count += LoadUnaligned<uint64_t>(nulls + row) * 0x0101'0101'0101'0101 >> 56;
  }
  for (; row < values.size(); ++row) count += nulls[row];
  return count;
}

// Calls `visit(row)` for each row of the flat or narrow vector `argument` that is not NULL.
template <typename Visitor>
void ForEachPresentRow(const Vector& argument, Visitor visit) {
  const size_t rows = argument.size();
  if (const uint8_t* nulls = argument.nulls(); nulls == nullptr) {
    for (size_t row = 0; row < rows; ++row) visit(row);
  } else {
    // From a bit for each row, since a test of each would be mispredicted.
    size_t first = 0;
    for (; first + 64 <= rows; first += 64) {
      for (uint64_t bits = ~PackNulls(nulls + first); bits != 0; bits &= bits - 1) {
        visit(first + std::countr_zero(bits));
      }
    }
    for (size_t row = first; row < rows; ++row) {
      if (nulls[row] == 0) visit(row);
    }
  }
}

}  // namespace starbit

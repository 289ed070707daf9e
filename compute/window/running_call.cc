#include "compute/window/running_call.h"

#include <array>
#include <vector>

#include "compute/values/exact_math.h"

namespace starbit {
namespace {

bool StartsPartition(const WindowInput& input, uint32_t row) {
  return input.layout.partitions.Around(row).begin == row;
}

}  // namespace

bool RunningCall::Serves(WindowFunction function, AggregateKind aggregate, const WindowFrame& frame,
                         Type argument) {
  using enum AggregateKind;
  if (function != WindowFunction::kAggregate) return function <= WindowFunction::kDenseRank;
  const bool adds = (aggregate == kSum || aggregate == kAvg) && argument.id != TypeId::kInterval;
  return (adds || aggregate == kCount || aggregate == kMin || aggregate == kMax) &&
         frame.exclusion == WindowFrame::Exclusion::kNoOthers &&
         frame.start.kind == FrameBound::Kind::kUnboundedPreceding &&
         frame.end.kind == FrameBound::Kind::kCurrentRow;
}

// Also counts.
Vector RunningCall::NextRanks(const WindowInput& input, RowRange rows) {
  Vector result(TypeId::kBigInt, rows.size());
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    if (StartsPartition(input, row)) count_ = rank_ = 0;
    count_ += input.arguments.empty() || !input.arguments[0].IsNull(row) ? 1 : 0;
    if (input.function == WindowFunction::kRank || input.function == WindowFunction::kDenseRank) {
      if (input.layout.peers.Around(row).begin == row) {
        rank_ = input.function == WindowFunction::kRank ? count_ : rank_ + 1;
      }
    } else {
      rank_ = count_;
    }
    result.mutable_data<int64_t>()[row - rows.begin] = rank_;
  }
  return result;
}

template <typename T>
StatusOr<Vector> RunningCall::NextSums(const WindowInput& input, RowRange rows) {
  const Vector& values = input.arguments[0];
  Vector result(*AggregateResultType(input.aggregate.kind, values.type()), rows.size());
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    if (StartsPartition(input, row)) *this = {};
    const T value = values.IsNull(row) ? 0 : values.data<T>()[row];
    count_ += values.IsNull(row) ? 0 : 1;
    if constexpr (std::is_floating_point_v<T>) {
      SetSumOrAverage(input.aggregate, floating_sum_ += value, count_, result, row - rows.begin);
    } else {
      if (__builtin_add_overflow(exact_sum_, value, &exact_sum_) ||
          Magnitude(exact_sum_) >= static_cast<UInt128>(PowerOfTen(Type::kMaxPrecision))) {
        return OutOfRange("overflow: the sum is out of range for ", result.type().ToString());
      }
      SetSumOrAverage(input.aggregate, exact_sum_, count_, result, row - rows.begin);
    }
  }
  return result;
}

Vector RunningCall::NextExtremes(const WindowInput& input, RowRange rows) {
  const Type type = input.arguments[0].type();
  const int order = input.aggregate.kind == AggregateKind::kMax ? 1 : -1;
  // The extreme so far comes first.
  const Vector values =
      Concatenate(type, std::array{Vector::Repeat(count_ > 0 ? extreme_ : Value::Null(type), 1),
                                   input.arguments[0].Slice(rows.begin, rows.size())});
  std::vector<uint32_t> bests(rows.size());
  uint32_t best = 0;
  VisitRepresentation(type, [&]<typename T>(T) {
    const T* data = values.data<T>();
    for (uint32_t i = 1; i < values.size(); ++i) {
      if (StartsPartition(input, rows.begin + i - 1) || values.IsNull(best) ||
          (!values.IsNull(i) && CompareScalars(data[i], data[best]) == order)) {
        best = i;
      }
      bests[i - 1] = best;
    }
  });
  extreme_ = values.Get(best);
  count_ = 1;
  return values.Take(bests);
}

StatusOr<Vector> RunningCall::Next(const WindowInput& input, RowRange rows) {
  const AggregateKind kind = input.aggregate.kind;
  StatusOr<Vector> by_row;
  if (input.function != WindowFunction::kAggregate || kind == AggregateKind::kCount) {
    by_row = NextRanks(input, rows);
  } else if (kind == AggregateKind::kMin || kind == AggregateKind::kMax) {
    by_row = NextExtremes(input, rows);
  } else {
    const Representation representation = input.arguments[0].type().representation();
    by_row = representation == Representation::kInt64    ? NextSums<int64_t>(input, rows)
             : representation == Representation::kInt128 ? NextSums<Int128>(input, rows)
                                                         : NextSums<double>(input, rows);
  }
  if (!by_row.ok() || !ReadsPeers(input.function, input.frame)) return by_row;
  std::vector<uint32_t> last_peers(rows.size());
  for (uint32_t i = 0; i < rows.size(); ++i) {
    last_peers[i] = input.layout.peers.Around(rows.begin + i).end - 1 - rows.begin;
  }
  return by_row->Take(last_peers);
}

}  // namespace starbit

#include "compute/window/window_column.h"

#include "compute/values/exact_math.h"

namespace starbit {
namespace {

bool StartsWithPartition(const WindowFrame& frame) {
  return frame.exclusion == WindowFrame::Exclusion::kNoOthers &&
         frame.start.kind == FrameBound::Kind::kUnboundedPreceding;
}

bool SpansPartition(const WindowFrame& frame, const WindowLayout& layout) {
  const bool all_are_peers = layout.peers.count() == layout.partitions.count();
  return StartsWithPartition(frame) && (frame.end.kind == FrameBound::Kind::kUnboundedFollowing ||
                                        (all_are_peers && frame.unit != WindowFrame::Unit::kRows &&
                                         frame.end.kind == FrameBound::Kind::kCurrentRow));
}

StatusOr<WindowColumn> PrepareAggregate(const WindowInput& input) {
  using enum AggregateKind;
  const AggregateKind kind = input.aggregate.kind;
  if (SpansPartition(input.frame, input.layout)) return PreparePartitionAggregate(input);
  if (input.distinct || CollectsValues(kind)) {
    return PrepareSlidingCounts(input);
  }
  const bool is_running = StartsWithPartition(input.frame);
  if (is_running && (kind == kMin || kind == kMax)) return PrepareRunningExtreme(input);
  if (kind == kCount) return PreparePrefixSums(input);
  if (kind == kSum || kind == kAvg) {
    // A difference of floating sums would lose digits.
    const Vector& values = input.arguments[0];
    if (values.type().is_floating() ? is_running : SumsCannotOverflow(values)) {
      return PreparePrefixSums(input);
    }
  }
  return PrepareStateTree(input);
}

}  // namespace

StatusOr<WindowColumn> PrepareWindowColumn(const WindowInput& input) {
  if (input.function == WindowFunction::kAggregate) return PrepareAggregate(input);
  if (input.function <= WindowFunction::kNtile) return PrepareRanking(input);
  return PrepareNavigation(input);
}

bool SumsCannotOverflow(const Vector& values) {
  if (values.type().representation() == Representation::kInt64) return true;
  if (values.type().id == TypeId::kInterval) return false;
  UInt128 bits = 0;
  ForEachPresentRow(values, [&](size_t row) { bits |= Magnitude(values.data<Int128>()[row]); });
  return bits < static_cast<UInt128>(PowerOfTen(Type::kMaxPrecision)) / values.size();
}

void SetSumOrAverage(const AggregateSpec& spec, Int128 sum, size_t count, Vector& result,
                     size_t row) {
  if (count == 0) result.mutable_nulls()[row] = 1;
  if (spec.kind == AggregateKind::kSum) {
    result.mutable_data<Int128>()[row] = sum;
    return;
  }
  const auto divisor = static_cast<long double>(PowerOfTen(spec.argument.scale)) * count;
  result.mutable_data<double>()[row] = static_cast<double>(static_cast<long double>(sum) / divisor);
}

void SetSumOrAverage(const AggregateSpec& spec, double sum, size_t count, Vector& result,
                     size_t row) {
  if (count == 0) result.mutable_nulls()[row] = 1;
  result.mutable_data<double>()[row] =
      spec.kind == AggregateKind::kSum ? sum : sum / static_cast<double>(count);
}

}  // namespace starbit

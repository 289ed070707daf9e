// Medians, percentiles and the mode, all exact.

#include "compute/aggregate/quantile.h"

#include <array>

#include <absl/container/flat_hash_map.h>

#include "base/bytes.h"
#include "compute/aggregate/collector.h"
#include "compute/aggregate/group_masks.h"
#include "compute/kernels/bitset.h"
#include "compute/values/interval.h"

namespace starbit {
namespace {

template <typename T>
class Quantile final : public Collector<Accumulator> {
 public:
  using Collector::Collector;

  void Update(const Vector& argument, RowSpan groups) override {
    const Vector flat = argument.Flatten();
    ForEachPresentRow(flat, [&, values = flat.data<T>()](size_t row) {
      if constexpr (kIsString) {
        AppendSized(groups[row], values[row]);
      } else {
        AppendFixed(groups[row], Canonical(values[row]));
      }
    });
  }

  bool UpdateMasked(const Vector& argument, const GroupMasks& masks) override {
    if (kIsString) return false;
    const Vector flat = argument.Flatten();
    const Buffer rows(flat.size() * sizeof(uint32_t));
    const Buffer taken(flat.size() * sizeof(T));
    masks.ForEach(flat.nulls(), [&](uint32_t group, const uint64_t* marks, size_t count) {
      BitsToRows(marks, WordsFor(flat.size()), 0, rows.as<uint32_t>());
      std::transform(rows.as<uint32_t>(), rows.as<uint32_t>() + count, taken.as<T>(),
                     [values = flat.data<T>()](uint32_t row) { return Canonical(values[row]); });
      Append(group, {taken.as<char>(), count * sizeof(T)});
    });
    return true;
  }

  StatusOr<Vector> Finish(size_t first, size_t count) const override {
    Vector result(spec().argument, count);
    T* out = result.mutable_data<T>();
    auto strings = std::make_shared<StringArena>();
    std::vector<T> values;
    for (size_t row = 0; row < count; ++row) {
      if constexpr (!kIsString) {
        STARBIT_ASSIGN_OR_RETURN(const std::optional<T> found,
                                 PercentileOfMany(state(first + row), values));
        if (found) {
          out[row] = *found;
          continue;
        }
      }
      STARBIT_RETURN_IF_ERROR(Decode(state(first + row), values));
      if (values.empty()) {
        out[row] = T{};
        result.mutable_nulls()[row] = 1;
        continue;
      }
      if (spec().kind == AggregateKind::kMad) STARBIT_RETURN_IF_ERROR(ToDeviations(values));
      STARBIT_ASSIGN_OR_RETURN(out[row],
                               spec().kind == AggregateKind::kMode
                                   ? Mode(values)
                                   : ValueAt(PlaceQuantile(spec(), values.size()), values));
      if constexpr (kIsString) out[row] = strings->Copy(out[row]);
    }
    if constexpr (kIsString) result.Retain(std::move(strings));
    return result;
  }

 private:
  static constexpr bool kIsString = std::is_same_v<T, std::string_view>;
  static constexpr auto kLess = [](const T& a, const T& b) { return CompareScalars(a, b) < 0; };

  Status Decode(std::string_view bytes, std::vector<T>& values) const {
    values.clear();
    if constexpr (!kIsString) values.reserve(bytes.size() / sizeof(T));
    for (ByteReader in(bytes); !in.rest().empty();) {
      if (values.size() % kItemsPerCheck == 0) STARBIT_RETURN_IF_ERROR(CheckRunning());
      if constexpr (kIsString) {
        values.push_back(in.String());
      } else {
        values.push_back(in.Fixed<T>());
      }
    }
    return OkStatus();
  }

  // Copies only the values between two of a sample that enclose the percentile. Nullopt if the
  // values are few, or the sample has misled.
  StatusOr<std::optional<T>> PercentileOfMany(std::string_view bytes, std::vector<T>& band) const {
    constexpr size_t kSampled = 4096;
    constexpr size_t kMargin = 128;  // Four standard deviations.
    const size_t count = bytes.size() / sizeof(T);
    if (count < 16 * kSampled || spec().kind == AggregateKind::kMode ||
        spec().kind == AggregateKind::kMad) {
      return std::nullopt;
    }
    const auto value_at = [&](size_t i) { return LoadUnaligned<T>(&bytes[i * sizeof(T)]); };
    band.resize(kSampled);
    for (size_t i = 0; i < kSampled; ++i) band[i] = value_at(i * count / kSampled);
    std::ranges::sort(band, kLess);
    QuantilePlace place = PlaceQuantile(spec(), count);
    const size_t near = place.rank * kSampled / count;
    const T low = band[std::max(near, kMargin) - kMargin];
    const T high = band[std::min(near + kMargin, kSampled - 1)];

    size_t below = 0;
    size_t kept = 0;
    for (size_t first = 0; first < count; first += kItemsPerCheck) {
      STARBIT_RETURN_IF_ERROR(CheckRunning());
      band.resize(kept + kItemsPerCheck);
      for (size_t i = first; i < std::min(count, first + kItemsPerCheck); ++i) {
        const T value = band[kept] = value_at(i);
        const size_t is_below = kLess(value, low);
        below += is_below;
        kept += 1 - is_below - size_t{kLess(high, value)};
      }
    }
    if (place.rank < below || place.rank + 1 >= below + kept) return std::nullopt;
    place.rank -= below;
    return ValueAt(place, {band.data(), kept});
  }

  // Replaces each value by its distance from the median.
  Status ToDeviations(std::span<T> values) const {
    if constexpr (!kIsString) {
      STARBIT_ASSIGN_OR_RETURN(const T median,
                               ValueAt(PlaceQuantile(spec(), values.size()), values));
      for (T& value : values) {
        if constexpr (std::is_integral_v<T>) {
          if (__builtin_sub_overflow(std::max(value, median), std::min(value, median), &value))
            return OutOfRange("overflow: a deviation is out of range");
        } else {
          value = std::abs(value - median);
        }
      }
    }
    return OkStatus();
  }

  StatusOr<T> ValueAt(QuantilePlace place, std::span<T> values) const {
    const auto [rank, weight] = place;
    STARBIT_RETURN_IF_ERROR(MoveToRank(values, rank));
    if (weight == 0) return values[rank];
    STARBIT_RETURN_IF_ERROR(MoveToRank(values.subspan(rank + 1), 0));
    return Interpolate(values[rank], values[rank + 1], weight, spec().argument);
  }

  // As std::nth_element, which cannot be stopped, and so gets only the last step.
  Status MoveToRank(std::span<T> values, size_t rank) const {
    while (values.size() > kItemsPerCheck) {
      std::array<T, 1024> sample;
      for (size_t i = 0; i < sample.size(); ++i)
        sample[i] = values[i * values.size() / sample.size()];
      std::sort(sample.begin(), sample.end(), kLess);
      // Just beyond the rank on the side that has more values, so that most of those go.
      const size_t near = rank * sample.size() / values.size();
      const T pivot = sample[near < sample.size() / 2 ? near + 32 : near - 32];
      STARBIT_ASSIGN_OR_RETURN(const size_t less, MoveToFront(values, pivot, 0));
      if (rank < less) {
        values = values.first(less);
        continue;
      }
      STARBIT_ASSIGN_OR_RETURN(const size_t equal, MoveToFront(values.subspan(less), pivot, 1));
      if (rank < less + equal) return OkStatus();
      values = values.subspan(less + equal);
      rank -= less + equal;
    }
    std::nth_element(values.begin(), values.begin() + rank, values.end(), kLess);
    return OkStatus();
  }

  // Moves the values whose order against `pivot` is below `order`, and returns their count.
  StatusOr<size_t> MoveToFront(std::span<T> values, T pivot, int order) const {
    size_t front = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      if (i % kItemsPerCheck == 0) STARBIT_RETURN_IF_ERROR(CheckRunning());
      std::swap(values[i], values[front]);
      front += CompareScalars(values[front], pivot) < order ? 1 : 0;
    }
    return front;
  }

  // Of equally frequent values, the first in order.
  StatusOr<T> Mode(std::span<const T> values) const {
    absl::flat_hash_map<std::string_view, size_t> counts;
    T best = values[0];
    size_t best_count = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      if (i % kItemsPerCheck == 0) STARBIT_RETURN_IF_ERROR(CheckRunning());
      std::string_view bytes(reinterpret_cast<const char*>(&values[i]), sizeof(T));
      if constexpr (kIsString) bytes = values[i];
      const size_t count = ++counts[bytes];
      const bool is_earlier = CompareScalars(values[i], best) == (spec().descending ? 1 : -1);
      if (count < best_count || (count == best_count && !is_earlier)) continue;
      best = values[i];
      best_count = count;
    }
    return best;
  }
};

}  // namespace

QuantilePlace PlaceQuantile(const AggregateSpec& spec, size_t count) {
  const bool is_median = spec.kind == AggregateKind::kMedian || spec.kind == AggregateKind::kMad;
  const double fraction = is_median ? 0.5 : spec.parameter.As<double>();
  const bool descending = spec.descending && !is_median;
  if (spec.kind != AggregateKind::kPercentileDisc && Interpolates(spec.argument)) {
    const double place = (descending ? 1 - fraction : fraction) * static_cast<double>(count - 1);
    return {static_cast<size_t>(place), place - std::floor(place)};
  }
  // The first value with at least that fraction at or before it. The margin undoes the rounding
  // of a decimal fraction.
  const double wanted = std::ceil(fraction * static_cast<double>(count) * (1 - 0x1p-50));
  const size_t rank = std::max<size_t>(static_cast<size_t>(wanted), 1) - 1;
  return {descending ? count - 1 - rank : rank, 0};
}

Int128 InterpolateIntervals(Int128 low, Int128 high, double weight) {
  const int64_t length =
      Interpolate(IntervalLength(low), IntervalLength(high), weight, TypeId::kTimestamp);
  const int64_t days = length / kMicrosPerDay;
  return Interval{days / Interval::kDaysPerMonth, days % Interval::kDaysPerMonth,
                  length % kMicrosPerDay}
      .ToStored()
      .value_or(low);
}

AccumulatorPtr MakeQuantileAccumulator(const AggregateSpec& spec) {
  return VisitRepresentation(spec.argument, [&]<typename T>(T) -> AccumulatorPtr {
    return std::make_unique<Quantile<T>>(spec);
  });
}

}  // namespace starbit

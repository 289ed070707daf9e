#include "compute/window/frames.h"

#include <algorithm>
#include <limits>

#include "compute/values/interval.h"
#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

using BoundKind = FrameBound::Kind;

// One end of the frames of consecutive rows.
class BoundFinder {
 public:
  BoundFinder(const FrameBound& bound, bool is_end, const WindowLayout& layout, size_t first)
      : bound_(bound), is_end_(is_end), layout_(layout), first_(first) {}

  std::vector<uint32_t> Find(WindowFrame::Unit unit, size_t count) const {
    std::vector<uint32_t> places(count);
    const auto fill = [&](auto place_of) {
      for (size_t i = 0; i < count; ++i) places[i] = place_of(first_ + i);
    };
    if (bound_.kind == BoundKind::kUnboundedPreceding ||
        bound_.kind == BoundKind::kUnboundedFollowing) {
      fill([&](size_t row) { return SideOf(layout_.partitions.Around(row)); });
    } else if (unit == WindowFrame::Unit::kRows) {
      fill([&](size_t row) { return Step(row, layout_.partitions.Around(row)); });
    } else if (unit == WindowFrame::Unit::kGroups || bound_.kind == BoundKind::kCurrentRow) {
      fill([&, &peers = layout_.peers](size_t row) {
        const RowRange rows = layout_.partitions.Around(row);
        const RowRange groups = {peers.run_of[rows.begin], peers.run_of[rows.end - 1] + 1};
        return peers.starts[Step(peers.run_of[row], groups)];
      });
    } else {
      FindByDistance(places);
    }
    return places;
  }

 private:
  uint32_t SideOf(RowRange range) const { return is_end_ ? range.end : range.begin; }

  // Moves from a row or a group of peers by the offset, but not out of `range`.
  uint32_t Step(size_t from, RowRange range) const {
    const int64_t steps = std::min<int64_t>(bound_.offset.As<int64_t>(), kNoRow);
    const int64_t place = static_cast<int64_t>(from) + (is_end_ ? 1 : 0) +
                          (bound_.kind == BoundKind::kPreceding ? -steps : steps);
    return static_cast<uint32_t>(std::clamp<int64_t>(place, range.begin, range.end));
  }

  void FindByDistance(std::span<uint32_t> places) const {
    const int sign =
        (bound_.kind == BoundKind::kFollowing) != layout_.direction.descending ? 1 : -1;
    const Value& offset = bound_.offset;
    const TypeId key_type = layout_.order_key.type().id;
    const Vector& entries = EntriesOf(layout_.order_key);
    const auto entry = [&key = layout_.order_key](size_t row) {
      return key.is_dictionary() ? key.codes()[row] : row;
    };
    if (entries.type().is_floating()) {
      return Search(
          places, [&](size_t row) { return entries.data<double>()[entry(row)]; },
          [&](double key) { return key + sign * offset.As<double>(); });
    }
    const bool by_interval = offset.type().id == TypeId::kInterval;
    const Interval interval = Interval::FromStored(by_interval ? offset.As<Int128>() : 0);
    const auto key_of = [&](size_t row) -> Int128 {
      if (entries.type().representation() == Representation::kInt64) {
        const int64_t key = entries.data<int64_t>()[entry(row)];
        return by_interval && key_type == TypeId::kDate ? key * kMicrosPerDay : key;
      }
      return entries.data<Int128>()[entry(row)];
    };
    Search(places, key_of, [&](Int128 key) {
      if (by_interval) {
        return AddToTimestamp(
            static_cast<int64_t>(key),
            {sign * interval.months, sign * interval.days, sign * interval.micros});
      }
      const bool overflows = __builtin_add_overflow(key, sign * offset.As<Int128>(), &key);
      return overflows ? sign * std::numeric_limits<Int128>::max() : key;
    });
  }

  // A row's place lies near that of the row before it. It may be earlier, as months differ in
  // length.
  template <typename KeyOf, typename Shift>
  void Search(std::span<uint32_t> places, KeyOf key_of, Shift shift) const {
    const SortDirection direction = layout_.direction;
    for (size_t i = 0; i < places.size(); ++i) {
      const size_t row = first_ + i;
      if (layout_.order_key.IsNull(row)) {
        places[i] = SideOf(layout_.peers.Around(row));
        continue;
      }
      const auto is_past = [&, limit = shift(key_of(row))](size_t other) {
        if (layout_.order_key.IsNull(other)) return !direction.nulls_first;
        const int order = CompareScalars(key_of(other), limit) * (direction.descending ? -1 : 1);
        return is_end_ ? order > 0 : order >= 0;
      };
      const RowRange rows = layout_.partitions.Around(row);
      size_t place = i == 0 || row == rows.begin ? FirstRowWhere(rows.begin, rows.end, is_past)
                                                 : places[i - 1];
      while (place < rows.end && !is_past(place)) ++place;
      while (place > rows.begin && is_past(place - 1)) --place;
      places[i] = static_cast<uint32_t>(place);
    }
  }

  const FrameBound& bound_;
  const bool is_end_;
  const WindowLayout& layout_;
  const size_t first_;
};

}  // namespace

Frames::Frames(const WindowFrame& frame, const WindowLayout& layout, size_t first, size_t count)
    : ranges_per_row_(frame.exclusion == WindowFrame::Exclusion::kNoOthers ? 1 : 3) {
  const auto begins = BoundFinder(frame.start, false, layout, first).Find(frame.unit, count);
  const auto ends = BoundFinder(frame.end, true, layout, first).Find(frame.unit, count);
  ranges_.reserve(count * ranges_per_row_);
  for (size_t i = 0; i < count; ++i) {
    const RowRange all = {begins[i], std::max(begins[i], ends[i])};
    if (ranges_per_row_ == 1) {
      ranges_.push_back(all);
      continue;
    }
    const auto within = [&](uint32_t place) { return std::clamp(place, all.begin, all.end); };
    const auto row = static_cast<uint32_t>(first + i);
    const RowRange gap = frame.exclusion == WindowFrame::Exclusion::kCurrentRow
                             ? RowRange{row, row + 1}
                             : layout.peers.Around(row);
    const bool keeps_row = frame.exclusion == WindowFrame::Exclusion::kTies;
    ranges_.push_back({all.begin, within(gap.begin)});
    ranges_.push_back({within(row), within(keeps_row ? row + 1 : row)});
    ranges_.push_back({within(gap.end), all.end});
  }
}

}  // namespace starbit

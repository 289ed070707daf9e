// The window functions that return the value of another row.

#include <algorithm>
#include <array>

#include "compute/values/exact_math.h"
#include "compute/window/frames.h"
#include "compute/window/present_rows.h"
#include "compute/window/window_column.h"

namespace starbit {
namespace {

// The row after `skipped` others from the start of the ranges, or from their end. Or kNoRow.
uint32_t NthRow(std::span<const RowRange> ranges, const PresentRows& present, uint64_t skipped,
                bool from_end) {
  for (size_t i = 0; i < ranges.size(); ++i) {
    const RowRange numbers = present.Within(ranges[from_end ? ranges.size() - 1 - i : i]);
    if (skipped < numbers.size()) {
      return present.Row(from_end ? numbers.end - 1 - skipped : numbers.begin + skipped);
    }
    skipped -= numbers.size();
  }
  return kNoRow;
}

Vector ValuesInFrames(const WindowInput& input, const PresentRows& present, size_t first,
                      size_t count) {
  const Frames frames(input.frame, input.layout, first, count);
  const bool from_end = input.function == WindowFunction::kLastValue;
  const Vector* positions = input.arguments.size() == 2 ? &input.arguments[1] : nullptr;
  std::vector<uint32_t> rows(count, kNoRow);
  for (size_t i = 0; i < count; ++i) {
    if (positions != nullptr && positions->IsNull(first + i)) continue;
    const int64_t position = positions != nullptr ? positions->data<int64_t>()[first + i] : 1;
    if (position >= 1) rows[i] = NthRow(frames[i], present, position - 1, from_end);
  }
  return input.arguments[0].TakeOrNull(rows);
}

Vector ValuesAtOffsets(const WindowInput& input, const PresentRows& present, size_t first,
                       size_t count) {
  const Vector* offsets = input.arguments.size() >= 2 ? &input.arguments[1] : nullptr;
  std::vector<uint32_t> rows(count, kNoRow);
  std::vector<uint32_t> choices(count);  // Among the values found and then the defaults.
  for (size_t i = 0; i < count; ++i) {
    const auto row = static_cast<uint32_t>(first + i);
    choices[i] = static_cast<uint32_t>(i);
    if (offsets != nullptr && offsets->IsNull(row)) continue;
    const int64_t offset = offsets != nullptr ? offsets->data<int64_t>()[row] : 1;
    const bool backwards = (offset > 0) == (input.function == WindowFunction::kLag);
    const RowRange all = input.layout.partitions.Around(row);
    const RowRange side = backwards ? RowRange{all.begin, row} : RowRange{row + 1, all.end};
    rows[i] = offset == 0 ? row : NthRow({&side, 1}, present, Magnitude(offset) - 1, backwards);
    if (rows[i] == kNoRow) choices[i] += count;
  }
  Vector found = input.arguments[0].TakeOrNull(rows);
  if (input.arguments.size() < 3) return found;
  return Concatenate(found.type(), std::array{found, input.arguments[2].Slice(first, count)})
      .Take(choices);
}

}  // namespace

StatusOr<WindowColumn> PrepareNavigation(const WindowInput& input) {
  PresentRows present;
  if (input.ignore_nulls) {
    STARBIT_ASSIGN_OR_RETURN(present, PresentRows::Of(input.arguments[0], input.work));
  }
  const bool by_offset =
      input.function == WindowFunction::kLag || input.function == WindowFunction::kLead;
  return WindowColumn(
      [&input, by_offset, present = std::move(present)](size_t first, size_t count) {
        return (by_offset ? ValuesAtOffsets : ValuesInFrames)(input, present, first, count);
      });
}

}  // namespace starbit

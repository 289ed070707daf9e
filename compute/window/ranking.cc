// The window functions that depend only on a row's place.

#include "compute/window/window_column.h"

namespace starbit {
namespace {

template <typename ValueOf>
WindowColumn ByPlace(const WindowLayout& layout, ValueOf value_of) {
  return [&layout, value_of](size_t first, size_t count) -> StatusOr<Vector> {
    using T = decltype(value_of(0, RowRange(), RowRange()));
    Vector result(std::is_integral_v<T> ? TypeId::kBigInt : TypeId::kDouble, count);
    for (size_t i = 0; i < count; ++i) {
      const auto row = static_cast<uint32_t>(first + i);
      result.mutable_data<T>()[i] =
          value_of(row, layout.partitions.Around(row), layout.peers.Around(row));
    }
    return result;
  };
}

// The first tiles take one row more than the others.
StatusOr<Vector> Tiles(const WindowLayout& layout, const Vector& tiles, size_t first,
                       size_t count) {
  Vector result = Vector::Repeat(Value::BigInt(0), count);
  for (size_t i = 0; i < count; ++i) {
    if (tiles.IsNull(first + i)) {
      result.mutable_nulls()[i] = 1;
      continue;
    }
    const int64_t wanted = tiles.data<int64_t>()[first + i];
    if (wanted < 1) return InvalidArgument("ntile needs a positive number of tiles, not ", wanted);
    const RowRange rows = layout.partitions.Around(first + i);
    const auto place = static_cast<int64_t>(first + i - rows.begin);
    const int64_t size = rows.size() / wanted;
    const int64_t larger = rows.size() % wanted;
    result.mutable_data<int64_t>()[i] =
        1 + (place < larger * (size + 1) ? place / (size + 1) : (place - larger) / size);
  }
  return result;
}

}  // namespace

WindowColumn PrepareRanking(const WindowInput& input) {
  const WindowLayout& layout = input.layout;
  switch (input.function) {
    case WindowFunction::kRowNumber:
      return ByPlace(layout, [](uint32_t row, RowRange rows, RowRange /*peers*/) -> int64_t {
        return row - rows.begin + 1;
      });
    case WindowFunction::kRank:
      return ByPlace(layout, [](uint32_t /*row*/, RowRange rows, RowRange peers) -> int64_t {
        return peers.begin - rows.begin + 1;
      });
    case WindowFunction::kDenseRank:
      return ByPlace(layout, [&layout](uint32_t row, RowRange rows, RowRange /*peers*/) -> int64_t {
        return layout.peers.run_of[row] - layout.peers.run_of[rows.begin] + 1;
      });
    case WindowFunction::kPercentRank:
      return ByPlace(layout, [](uint32_t /*row*/, RowRange rows, RowRange peers) {
        return rows.size() == 1 ? 0
                                : static_cast<double>(peers.begin - rows.begin) / (rows.size() - 1);
      });
    case WindowFunction::kCumeDist:
      return ByPlace(layout, [](uint32_t /*row*/, RowRange rows, RowRange peers) {
        return static_cast<double>(peers.end - rows.begin) / rows.size();
      });
    default:
      return [&input](size_t first, size_t count) {
        return Tiles(input.layout, input.arguments[0], first, count);
      };
  }
}

}  // namespace starbit

// The aggregates over frames that one pass can prepare, and that then take constant time a row.

#include <algorithm>
#include <numeric>

#include "compute/hash/key_table.h"
#include "compute/vectors/concatenate_chunks.h"
#include "compute/window/frames.h"
#include "compute/window/present_rows.h"
#include "compute/window/window_column.h"

namespace starbit {
namespace {

// Keeps the rows whose partition and arguments are new to `seen`.
void KeepNewRows(size_t argument_count, KeyTable& seen, Chunk& arguments,
                 std::vector<uint32_t>& partitions) {
  std::vector<Vector> keys(arguments.columns.data(), arguments.columns.data() + argument_count);
  Vector& numbers = keys.emplace_back(TypeId::kBigInt, partitions.size());
  std::copy(partitions.begin(), partitions.end(), numbers.mutable_data<int64_t>());
  std::vector<uint32_t> ids(partitions.size());
  const size_t known = seen.size();
  seen.Insert(keys, ids.data());
  std::vector<uint32_t> kept;
  for (uint32_t row = 0; row < ids.size(); ++row) {
    if (ids[row] != known + kept.size()) continue;
    partitions[kept.size()] = partitions[row];
    kept.push_back(row);
  }
  partitions.resize(kept.size());
  arguments = arguments.Take(kept);
}

// sums[row] is the sum of the rows of its partition up to it.
template <typename T>
StatusOr<WindowColumn> PrepareSums(const WindowInput& input, PresentRows present) {
  using Sum = std::conditional_t<std::is_integral_v<T>, Int128, double>;
  const Vector& values = input.arguments[0];
  const KeyRuns& partitions = input.layout.partitions;
  std::vector<Sum> sums;
  sums.reserve(values.size());
  STARBIT_RETURN_IF_ERROR(ForEachBlock(values.size(), input.work, [&](size_t first, size_t count) {
    for (size_t row = first; row < first + count; ++row) {
      const Sum before = row == partitions.Around(row).begin ? 0 : sums.back();
      sums.push_back(values.IsNull(row) ? before : before + values.data<T>()[row]);
    }
  }));
  const Type type = *AggregateResultType(input.aggregate.kind, values.type());
  return WindowColumn([&input, type, sums = std::move(sums), present = std::move(present)](
                          size_t first, size_t count) {
    const Frames frames(input.frame, input.layout, first, count);
    Vector result(type, count);
    for (size_t i = 0; i < count; ++i) {
      const uint32_t start = input.layout.partitions.Around(first + i).begin;
      const auto sum_before = [&](uint32_t row) { return row == start ? 0 : sums[row - 1]; };
      Sum sum = 0;
      size_t rows = 0;
      for (const RowRange range : frames[i]) {
        sum += sum_before(range.end) - sum_before(range.begin);
        rows += present.Within(range).size();
      }
      SetSumOrAverage(input.aggregate, sum, rows, result, i);
    }
    return result;
  });
}

}  // namespace

StatusOr<WindowColumn> PreparePartitionAggregate(const WindowInput& input) {
  const KeyRuns& partitions = input.layout.partitions;
  const AccumulatorPtr accumulator = MakeAccumulator(input.aggregate);
  const size_t argument_count = DependsOnOrder(input.aggregate.kind) ? 1 : input.arguments.size();
  std::vector<Type> seen_types(argument_count + 1, TypeId::kBigInt);
  for (size_t i = 0; i < argument_count; ++i) seen_types[i] = input.arguments[i].type();
  KeyTable seen(std::move(seen_types));
  const Chunk all{input.arguments, input.layout.rows()};
  STARBIT_RETURN_IF_ERROR(ForEachBlock(all.rows, input.work, [&](size_t first, size_t count) {
    Chunk arguments = all.Slice(first, count);
    std::vector<uint32_t> groups(&partitions.run_of[first], &partitions.run_of[first] + count);
    accumulator->Grow(groups.back() + 1);
    if (input.distinct) KeepNewRows(argument_count, seen, arguments, groups);
    if (arguments.columns.size() == 2) {
      accumulator->UpdatePairs(arguments.columns[0], arguments.columns[1], groups);
    } else {
      accumulator->Update(arguments.columns.empty() ? Vector() : arguments.columns[0], groups);
    }
  }));
  std::vector<Chunk> pieces;
  for (size_t first = 0; first < partitions.count(); first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(input.work.cancellation.Check());
    const size_t count = std::min(kChunkRows, partitions.count() - first);
    STARBIT_ASSIGN_OR_RETURN(Vector piece, accumulator->Finish(first, count));
    pieces.push_back({{std::move(piece)}, count});
  }
  STARBIT_ASSIGN_OR_RETURN(const Chunk results, ConcatenateChunks(pieces, input.work));
  return WindowColumn([&partitions, results = results.columns[0]](size_t first, size_t count) {
    return results.Take({&partitions.run_of[first], count});
  });
}

StatusOr<WindowColumn> PrepareRunningExtreme(const WindowInput& input) {
  const Vector& values = input.arguments[0];
  const int order = input.aggregate.kind == AggregateKind::kMax ? 1 : -1;
  std::vector<uint32_t> best_so_far;
  best_so_far.reserve(values.size());
  STARBIT_RETURN_IF_ERROR(ForEachBlock(values.size(), input.work, [&](size_t first, size_t count) {
    VisitRepresentation(values.type(), [&]<typename T>(T) {
      const T* data = values.data<T>();
      for (auto row = static_cast<uint32_t>(first); row < first + count; ++row) {
        const uint32_t best =
            row == input.layout.partitions.Around(row).begin ? kNoRow : best_so_far.back();
        const bool wins = !values.IsNull(row) &&
                          (best == kNoRow || CompareScalars(data[row], data[best]) == order);
        best_so_far.push_back(wins ? row : best);
      }
    });
  }));
  return WindowColumn([&input, best_so_far = std::move(best_so_far)](size_t first, size_t count) {
    const Frames frames(input.frame, input.layout, first, count);
    std::vector<uint32_t> rows(count);
    for (size_t i = 0; i < count; ++i) {
      rows[i] = frames[i][0].size() == 0 ? kNoRow : best_so_far[frames[i][0].end - 1];
    }
    return input.arguments[0].TakeOrNull(rows);
  });
}

StatusOr<WindowColumn> PreparePrefixSums(const WindowInput& input) {
  PresentRows present;
  if (!input.arguments.empty()) {
    STARBIT_ASSIGN_OR_RETURN(present, PresentRows::Of(input.arguments[0], input.work));
  }
  if (input.aggregate.kind != AggregateKind::kCount) {
    const Representation representation = input.arguments[0].type().representation();
    const auto prepare = representation == Representation::kInt64    ? PrepareSums<int64_t>
                         : representation == Representation::kInt128 ? PrepareSums<Int128>
                                                                     : PrepareSums<double>;
    return prepare(input, std::move(present));
  }
  return WindowColumn([&input, present = std::move(present)](size_t first, size_t count) {
    const Frames frames(input.frame, input.layout, first, count);
    Vector result = Vector::Repeat(Value::BigInt(0), count);
    for (size_t i = 0; i < count; ++i) {
      for (const RowRange range : frames[i]) {
        result.mutable_data<int64_t>()[i] += present.Within(range).size();
      }
    }
    return result;
  });
}

}  // namespace starbit

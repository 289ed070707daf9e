// Any aggregate whose states merge, over any frame, by a segment tree: level k holds the state of
// each aligned run of 2^k rows, and a frame is made of at most two runs from each level.

#include <algorithm>
#include <numeric>

#include "compute/vectors/concatenate_chunks.h"
#include "compute/window/frames.h"
#include "compute/window/window_column.h"

namespace starbit {
namespace {

// Makes the states of `size` groups, a block at a time. `add(accumulator, first, count)` fills one.
template <typename Add>
StatusOr<Chunk> BuildLevel(const WindowInput& input, size_t size, MemoryReservation& memory,
                           Add add) {
  std::vector<Chunk> blocks;
  for (size_t first = 0; first < size; first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(input.work.cancellation.Check());
    const size_t count = std::min(kChunkRows, size - first);
    const AccumulatorPtr accumulator = MakeAccumulator(input.aggregate);
    accumulator->Grow(count);
    add(*accumulator, first, count);
    blocks.push_back({accumulator->Export({count}), count});
    STARBIT_RETURN_IF_ERROR(memory.Grow(blocks.back().bytes()));
  }
  return ConcatenateChunks(blocks, input.work);
}

class StateTree {
 public:
  explicit StateTree(const WindowInput& input)
      : input_(input), memory_(input.work.memory, "a window") {}

  Status Build() {
    const size_t rows = input_.layout.rows();
    uint32_t longest = 0;
    STARBIT_RETURN_IF_ERROR(ForEachBlock(rows, input_.work, [&](size_t first, size_t count) {
      const Frames frames(input_.frame, input_.layout, first, count);
      for (size_t i = 0; i < count; ++i) {
        for (const RowRange range : frames[i]) longest = std::max(longest, range.size());
      }
    }));
    std::vector<uint32_t> groups(2 * kChunkRows);
    std::iota(groups.begin(), groups.end(), 0);
    const auto add_rows = [&](Accumulator& accumulator, size_t first, size_t count) {
      const Chunk block = Chunk{input_.arguments, rows}.Slice(first, count);
      if (block.columns.size() == 1)
        return accumulator.Update(block.columns[0], {groups.data(), count});
      accumulator.UpdatePairs(block.columns[0], block.columns[1], {groups.data(), count});
    };
    STARBIT_ASSIGN_OR_RETURN(Chunk level, BuildLevel(input_, rows, memory_, add_rows));
    for (uint32_t& group : groups) group /= 2;
    const auto add_pairs = [&](Accumulator& accumulator, size_t first, size_t count) {
      accumulator.Merge(levels_.back().Slice(2 * first, 2 * count).columns,
                        {groups.data(), 2 * count});
    };
    for (levels_.push_back(level); longest >> levels_.size() > 0; levels_.push_back(level)) {
      STARBIT_ASSIGN_OR_RETURN(level, BuildLevel(input_, level.rows / 2, memory_, add_pairs));
    }
    return OkStatus();
  }

  StatusOr<Vector> Evaluate(size_t first, size_t count) const {
    const Frames frames(input_.frame, input_.layout, first, count);
    std::vector<std::pair<uint32_t, RowRange>> open;  // What each row still needs, in nodes.
    for (uint32_t i = 0; i < count; ++i) {
      for (const RowRange range : frames[i]) open.emplace_back(i, range);
    }
    const AccumulatorPtr accumulator = MakeAccumulator(input_.aggregate);
    accumulator->Grow(count);
    MemoryReservation memory(input_.work.memory, "a window");
    std::vector<uint32_t> nodes(2 * open.size());
    std::vector<uint32_t> groups(2 * open.size());
    for (const Chunk& level : levels_) {
      size_t taken = 0;
      for (auto& [group, range] : open) {
        if (range.begin >= range.end) continue;
        nodes[taken] = range.begin;
        groups[taken] = group;
        taken += range.begin % 2;
        nodes[taken] = range.end - 1;
        groups[taken] = group;
        taken += range.end % 2;
        range = {(range.begin + 1) / 2, range.end / 2};
      }
      const Chunk states = level.Take({nodes.data(), taken});
      STARBIT_RETURN_IF_ERROR(input_.work.cancellation.Check());
      STARBIT_RETURN_IF_ERROR(memory.Resize(accumulator->bytes() + states.bytes()));
      accumulator->Merge(states.columns, {groups.data(), taken});
    }
    return accumulator->Finish(0, count);
  }

 private:
  const WindowInput& input_;
  MemoryReservation memory_;
  std::vector<Chunk> levels_;
};

}  // namespace

StatusOr<WindowColumn> PrepareStateTree(const WindowInput& input) {
  const auto tree = std::make_shared<StateTree>(input);
  STARBIT_RETURN_IF_ERROR(tree->Build());
  return WindowColumn([tree](size_t first, size_t count) { return tree->Evaluate(first, count); });
}

}  // namespace starbit

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/join/block_filter.h"
#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"
#include "query/exec/join/matcher.h"
#include "query/exec/join/tile_condition.h"

namespace starbit {
namespace {

constexpr size_t kProbeSide = 0;
constexpr size_t kBuildSide = 1;

// Takes a row of one side at a time, with the rows of a block of the other side that it meets.
class PartnerSink {
 public:
  virtual ~PartnerSink() = default;

  // Room for the rows of a block, to be taken by the next Add.
  virtual uint32_t* NextRows(size_t side) = 0;
  virtual Status Add(size_t outer_side, uint32_t outer_row, size_t count) = 0;
  virtual Status Flush() = 0;
};

// Emits the join's columns with no pairs listed: the outer row's values are repeated beside those
// of its partners. A block that many rows meet whole is gathered once.
class RunEmitter final : public PartnerSink {
 public:
  RunEmitter(const Chunk& probe, const PairColumns& columns, const ExecContext& context, Emit emit)
      : probe_(probe), columns_(columns), context_(context), emit_(emit) {}

  uint32_t* NextRows(size_t /*side*/) override { return rows_.as<uint32_t>() + count_; }

  Status Add(size_t outer_side, uint32_t outer_row, size_t count) override {
    if (count == 0) return OkStatus();
    const RowSpan partners(NextRows(1 - outer_side), count);
    const OuterRun run = {outer_row, static_cast<uint32_t>(count)};
    if (count >= PairBlock::kMaxRows / 4 && partners.back() - partners.front() == count - 1) {
      STARBIT_RETURN_IF_ERROR(Flush());
      const std::array<size_t, 3> block = {outer_side, partners[0], count};
      if (std::exchange(block_, block) != block) block_chunk_ = {};
      columns_.GatherRuns(probe_, outer_side, {&run, 1}, partners, block_chunk_);
      return emit_(block_chunk_);
    }
    if (outer_side != outer_side_) {
      STARBIT_RETURN_IF_ERROR(Flush());
      std::memmove(rows_.as<uint32_t>(), partners.data(), partners.size_bytes());
      outer_side_ = outer_side;
    }
    runs_.push_back(run);
    count_ += count;
    return count_ >= kChunkRows ? Flush() : OkStatus();
  }

  Status Flush() override {
    STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
    if (count_ == 0) return OkStatus();
    Chunk chunk;
    columns_.GatherRuns(probe_, outer_side_, runs_,
                        {rows_.as<uint32_t>(), std::exchange(count_, 0)}, chunk);
    runs_.clear();
    return emit_(chunk);
  }

 private:
  const Chunk& probe_;
  const PairColumns& columns_;
  const ExecContext& context_;
  const Emit emit_;
  size_t outer_side_ = kProbeSide;
  std::vector<OuterRun> runs_;
  const Buffer rows_{(kChunkRows + PairBlock::kMaxRows) * sizeof(uint32_t)};
  size_t count_ = 0;
  std::array<size_t, 3> block_{};  // Which one `block_chunk_` has.
  Chunk block_chunk_;
};

// Collects pairs, and passes on full batches of those that meet a condition.
class PairBatch final : public PartnerSink {
 public:
  PairBatch(const Chunk& probe, const std::optional<PairExpr>& condition,
            const ExecContext& context, JoinMatcher::PairConsumer consume)
      : probe_(probe), condition_(condition), context_(context), consume_(consume) {}

  // This, or `runs` if there is one and no condition is left to test.
  PartnerSink& Or(RunEmitter* runs) {
    if (runs != nullptr && !condition_.has_value()) return *runs;
    return *this;
  }

  uint32_t* NextRows(size_t side) override { return rows_[side].as<uint32_t>() + count_; }

  Status Add(size_t outer_side, uint32_t outer_row, size_t count) override {
    std::fill_n(NextRows(outer_side), count, outer_row);
    count_ += count;
    return count_ + PairBlock::kMaxRows > kChunkRows ? Flush() : OkStatus();
  }

  Status Flush() override {
    STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
    Pairs pairs{rows_[kProbeSide].as<uint32_t>(), rows_[kBuildSide].as<uint32_t>(),
                std::exchange(count_, 0)};
    if (condition_.has_value()) STARBIT_RETURN_IF_ERROR(condition_->Select(probe_, pairs));
    return pairs.count == 0 ? OkStatus() : consume_(pairs);
  }

 private:
  const Chunk& probe_;
  const std::optional<PairExpr>& condition_;
  const ExecContext& context_;
  const JoinMatcher::PairConsumer consume_;
  std::array<Buffer, 2> rows_ = {Buffer(kChunkRows * sizeof(uint32_t)),
                                 Buffer(kChunkRows * sizeof(uint32_t))};
  size_t count_ = 0;
};

// Cuts both sides into blocks that stay in the cache. For each two, a row of the smaller meets all
// rows of the larger at once, in SIMD lanes. Only the pairs that pass there are listed, to face the
// conjuncts that lanes cannot test. Where lanes test nothing or might fail, the evaluator takes
// their place.
class NestedLoopMatcher final : public JoinMatcher {
 public:
  NestedLoopMatcher(const JoinLayout& layout, const Chunk& build, const ExecContext& context)
      : context_(context),
        build_(build),
        build_rows_(build.rows),
        program_(PairProgram::Compile(layout.node.conditions, layout.probe.columns())),
        whole_condition_(PairExpr::AllOf(layout.node.conditions, layout, build)),
        other_conjuncts_(PairExpr::AllOf(program_.other_conjuncts, layout, build)) {
    const std::array<std::span<const ColumnId>, 3> layouts = {layout.probe.columns(),
                                                              layout.build.columns()};
    if (whole_condition_.has_value())
      tile_condition_.emplace(MakeAnd(layout.node.conditions), layout);
    for (size_t side = 0; side < layouts.size(); ++side) {
      for (const ExprPtr& input : program_.inputs[side]) {
        inputs_[side].emplace_back(input, layouts[side]);
      }
    }
  }

  Status Build(const Chunk& build, MemoryReservation& memory) {
    if (program_.root.parts.empty()) return OkStatus();
    constants_ = PairBlock::Make(inputs_[PairProgram::kConstantSide], {.rows = 1});
    build_blocks_.resize((build.rows + kBlockRows - 1) / kBlockRows);
    std::mutex mutex;
    return context_.work.ParallelForRanges(build.rows, kBlockRows, [&](size_t first, size_t count) {
      std::optional<PairBlock>& block = build_blocks_[first / kBlockRows];
      block = PairBlock::Make(inputs_[kBuildSide], build.Slice(first, count));
      const std::lock_guard lock(mutex);
      return memory.Grow(block.has_value() ? block->bytes() : 0);
    });
  }

  Status Match(const Chunk& probe, const MatchState* states, PairConsumer consume) const override {
    return Run(probe, states, consume, nullptr);
  }

  Status EmitMatches(const Chunk& probe, const PairColumns& columns, Emit emit) const override {
    RunEmitter runs(probe, columns, context_, emit);
    const auto gather = [&](Pairs pairs) { return emit(columns.Gather(probe, pairs)); };
    return Run(probe, nullptr, gather, nullptr, &runs);
  }

  StatusOr<uint64_t> Count(const Chunk& probe) const override {
    uint64_t count = 0;
    const auto count_pairs = [&](Pairs pairs) {
      count += pairs.count;
      return OkStatus();
    };
    STARBIT_RETURN_IF_ERROR(Run(probe, nullptr, count_pairs, &count));
    return count;
  }

  size_t MaxFanOut() const override { return build_rows_; }

 private:
  static constexpr size_t kBlockRows = PairBlock::kMaxRows;
  // Fewer do not repay a call of the evaluator.
  static constexpr size_t kLeastEvaluatedRows = 128;

  // The pairs of one block from each side.
  struct Tile {
    size_t outer_side() const {
      return rows[kProbeSide] <= rows[kBuildSide] ? kProbeSide : kBuildSide;
    }

    std::array<uint32_t, 2> first;
    std::array<size_t, 2> rows;
  };

  // If `count` is not null, pairs that need no further test may be added to it instead of listed.
  Status Run(const Chunk& probe, const MatchState* states, PairConsumer consume, uint64_t* count,
             RunEmitter* runs = nullptr) const {
    const std::optional<PairExpr> no_condition;
    std::array batches = {PairBatch(probe, other_conjuncts_, context_, consume),
                          PairBatch(probe, whole_condition_, context_, consume),
                          PairBatch(probe, no_condition, context_, consume)};
    PartnerSink& passed = batches[0].Or(runs);
    PartnerSink& untested = batches[1].Or(runs);
    PartnerSink& evaluated = batches[2].Or(runs);
    for (uint32_t first = 0; first < probe.rows; first += kBlockRows) {
      const size_t rows = std::min(kBlockRows, probe.rows - first);
      std::optional<PairBlock> block;
      if (constants_.has_value()) {
        block = PairBlock::Make(inputs_[kProbeSide], probe.Slice(first, rows));
      }
      for (size_t build_first = 0; build_first < build_rows_; build_first += kBlockRows) {
        STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
        const auto is_settled = [](MatchState state) { return state == MatchState::kSettled; };
        if (states != nullptr && std::all_of(states + first, states + first + rows, is_settled)) {
          break;
        }
        const Tile tile{{first, static_cast<uint32_t>(build_first)},
                        {rows, std::min(kBlockRows, build_rows_ - build_first)}};
        std::optional<BlockFilter> filter = BindFilter(block, tile);
        if (filter.has_value()) {
          STARBIT_RETURN_IF_ERROR(
              RunTile(tile, &*filter, states, passed, other_conjuncts_ ? nullptr : count));
        } else if (tile_condition_.has_value() &&
                   tile.rows[1 - tile.outer_side()] >= kLeastEvaluatedRows) {
          STARBIT_RETURN_IF_ERROR(EvaluateTile(probe, tile, states, evaluated, count));
        } else {
          STARBIT_RETURN_IF_ERROR(RunTile(tile, nullptr, states, untested, nullptr));
        }
        // A LIMIT above may be waiting for just these few.
        if (build_first / kBlockRows % 8 == 7) STARBIT_RETURN_IF_ERROR(passed.Flush());
      }
    }
    STARBIT_RETURN_IF_ERROR(passed.Flush());
    return untested.Flush();
  }

  std::optional<BlockFilter> BindFilter(const std::optional<PairBlock>& probe,
                                        const Tile& tile) const {
    if (!probe.has_value() || !constants_.has_value()) return std::nullopt;
    const std::optional<PairBlock>& build = build_blocks_[tile.first[kBuildSide] / kBlockRows];
    if (!build.has_value()) return std::nullopt;
    return BlockFilter::Bind(program_, {&*probe, &*build, &*constants_}, tile.outer_side());
  }

  Status RunTile(const Tile& tile, BlockFilter* filter, const MatchState* states,
                 PartnerSink& batch, uint64_t* count) const {
    const size_t outer = tile.outer_side();
    const size_t inner = 1 - outer;
    PairBlock::Bits bits{};
    for (uint32_t i = 0; i < tile.rows[outer]; ++i) {
      const uint32_t row = tile.first[outer] + i;
      if (i % 32 == 31 && filter != nullptr) STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      if (outer == kProbeSide && states != nullptr && states[row] == MatchState::kSettled) continue;
      uint32_t* partners = batch.NextRows(inner);
      size_t found = tile.rows[inner];
      if (filter == nullptr) {
        ListRange(tile.first[inner], found, partners);
      } else {
        filter->Test(i, bits);
        if (count != nullptr) *count += CountBits(bits.data(), bits.size());
        if (count != nullptr || bits == PairBlock::Bits{}) continue;
        found = BitsToRows(bits.data(), bits.size(), tile.first[inner], partners);
      }
      STARBIT_RETURN_IF_ERROR(batch.Add(outer, row, found));
    }
    return OkStatus();
  }

  Status EvaluateTile(const Chunk& probe, const Tile& tile, const MatchState* states,
                      PartnerSink& batch, uint64_t* count) const {
    TileCondition::Tile inputs;
    for (const size_t side : {kProbeSide, kBuildSide}) {
      const Chunk rows =
          (side == kProbeSide ? probe : build_).Slice(tile.first[side], tile.rows[side]);
      STARBIT_ASSIGN_OR_RETURN(inputs[side], tile_condition_->InputsOf(side, rows));
    }
    const size_t outer = tile.outer_side();
    const size_t inner = 1 - outer;
    for (uint32_t i = 0; i < tile.rows[outer]; ++i) {
      const uint32_t row = tile.first[outer] + i;
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      if (outer == kProbeSide && states != nullptr && states[row] == MatchState::kSettled) continue;
      uint32_t* partners = batch.NextRows(inner);
      STARBIT_ASSIGN_OR_RETURN(const size_t found,
                               tile_condition_->Select(inputs, outer, i, partners));
      if (count != nullptr) {
        *count += found;
        continue;
      }
      for (size_t k = 0; k < found; ++k) partners[k] += tile.first[inner];
      STARBIT_RETURN_IF_ERROR(batch.Add(outer, row, found));
      // The sooner a row is settled, the fewer of its pairs are evaluated.
      if (states != nullptr && found > 0) STARBIT_RETURN_IF_ERROR(batch.Flush());
    }
    return batch.Flush();
  }

  const ExecContext& context_;
  const Chunk build_;
  const size_t build_rows_;
  const PairProgram program_;
  const std::optional<PairExpr> whole_condition_;
  const std::optional<PairExpr> other_conjuncts_;
  std::optional<TileCondition> tile_condition_;
  std::array<std::vector<Evaluator>, 3> inputs_;  // By side.
  std::optional<PairBlock> constants_;            // Nullopt if lanes are not used.
  std::vector<std::optional<PairBlock>> build_blocks_;
};

}  // namespace

StatusOr<std::unique_ptr<JoinMatcher>> MakeNestedLoopMatcher(const JoinLayout& layout,
                                                             const Chunk& build,
                                                             const ExecContext& context,
                                                             MemoryReservation& memory) {
  auto matcher = std::make_unique<NestedLoopMatcher>(layout, build, context);
  STARBIT_RETURN_IF_ERROR(matcher->Build(build, memory));
  return matcher;
}

}  // namespace starbit

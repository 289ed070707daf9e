#include "compute/join/block_filter.h"

#include <algorithm>

#include "compute/expr/bounds.h"
#include "compute/kernels/bitset.h"

namespace starbit {
namespace {

using TestKind = PairProgram::Test::Kind;

// Bounds on `a op b`, or nullopt if lanes cannot compute it. Requires: both fit 64 bits.
std::optional<IntegerBounds> BoundsOfResult(LaneOp op, IntegerBounds a, IntegerBounds b) {
  const Int128 a_size = std::max(-a.min, a.max);
  switch (op) {
    case LaneOp::kAdd:
      return BoundsOfArithmetic(ArithmeticOp::kAdd, a, b);
    case LaneOp::kSubtract:
      return BoundsOfArithmetic(ArithmeticOp::kSubtract, a, b);
    case LaneOp::kMultiply:
      return BoundsOfArithmetic(ArithmeticOp::kMultiply, a, b);
    case LaneOp::kAbs:
      return IntegerBounds{0, a_size};
    case LaneOp::kGreatest:
      return IntegerBounds{std::max(a.min, b.min), std::max(a.max, b.max)};
    case LaneOp::kLeast:
      return IntegerBounds{std::min(a.min, b.min), std::min(a.max, b.max)};
    case LaneOp::kDivide:
    case LaneOp::kModulo:
      break;
  }
  if (std::max({a_size, -b.min, b.max}) >= Int128{1} << 53) return std::nullopt;
  return BoundsOfArithmetic(op == LaneOp::kDivide ? ArithmeticOp::kDivide : ArithmeticOp::kModulo,
                            a, b);
}

}  // namespace

BlockFilter::BlockFilter(const Blocks& blocks, size_t outer_side)
    : blocks_(blocks), outer_side_(outer_side), inner_rows_(blocks[1 - outer_side]->rows) {}

std::optional<BlockFilter> BlockFilter::Bind(const PairProgram& program, const Blocks& blocks,
                                             size_t outer_side) {
  BlockFilter filter(blocks, outer_side);
  if (!filter.BindTest(program.root, filter.root_)) return std::nullopt;
  return filter;
}

bool BlockFilter::BindTest(const PairProgram::Test& test, BoundTest& bound) const {
  if (test.parts.size() == 1) return BindTest(test.parts[0], bound);
  bound.test = &test;
  bound.outer_mask.fill(~uint64_t{0});
  bound.inner_mask.fill(0);
  SetBits(bound.inner_mask.data(), 0, inner_rows_);
  for (const PairProgram::Test& part : test.parts) {
    if (!BindTest(part, bound.parts.emplace_back())) return false;
  }
  if (test.kind == TestKind::kInput) Require(test.input.side, ColumnOf(test.input).truths, bound);
  if (test.kind != TestKind::kComparison) return true;

  const std::optional<LaneType> lane_type = ChooseLanes(test);
  if (!lane_type.has_value()) return false;
  bound.lane_type = *lane_type;
  const bool is_narrow = lane_type == LaneType::kInt32;
  const size_t lane_bytes = is_narrow ? sizeof(int32_t) : sizeof(int64_t);
  for (const PairProgram::Step& step : test.steps) {
    BoundStep& bound_step = bound.steps.emplace_back();
    if (!step.is_input) {
      bound_step.result = Buffer(PairBlock::kMaxRows * lane_bytes);
      bound_step.values = bound_step.result.as<char>();
      continue;
    }
    const PairBlock::Column& column = ColumnOf(step.input);
    if (test.passes_over_nulls &&
        CountBits(column.present.data(), column.present.size()) < blocks_[step.input.side]->rows)
      return false;
    Require(step.input.side, column.present, bound);
    bound_step.values = (is_narrow ? column.narrow : column.wide).as<char>();
    bound_step.is_scalar = step.input.side != 1 - outer_side_;
    if (step.input.side == outer_side_) bound_step.outer_stride = lane_bytes;
  }
  return true;
}

std::optional<LaneType> BlockFilter::ChooseLanes(const PairProgram::Test& comparison) const {
  if (comparison.steps[0].type.is_floating()) return LaneType::kDouble;
  std::vector<IntegerBounds> bounds;
  for (const PairProgram::Step& step : comparison.steps) {
    if (step.is_input) {
      bounds.push_back(ColumnOf(step.input).bounds);
      continue;
    }
    const auto result = BoundsOfResult(step.op, bounds[step.a], bounds[step.b]);
    if (!result.has_value() || !Encloses(BoundsOf(step.type), *result) ||
        !Encloses({-INT64_MAX, INT64_MAX}, *result)) {
      return std::nullopt;
    }
    bounds.push_back(*result);
  }
  return std::all_of(bounds.begin(), bounds.end(), FitsNarrowLanes) ? LaneType::kInt32
                                                                    : LaneType::kInt64;
}

void BlockFilter::Require(size_t side, const Bits& rows, BoundTest& bound) const {
  if (side == PairProgram::kConstantSide) {
    if (!TestBit(rows.data(), 0)) bound.outer_mask.fill(0);
    return;
  }
  Bits& mask = side == outer_side_ ? bound.outer_mask : bound.inner_mask;
  for (size_t i = 0; i < mask.size(); ++i) mask[i] &= rows[i];
}

void BlockFilter::Run(const BoundTest& bound, size_t outer_row, Bits& bits) const {
  const TestKind kind = bound.test->kind;
  if (!TestBit(bound.outer_mask.data(), outer_row)) return bits.fill(0);
  if (kind == TestKind::kComparison) return Compare(bound, outer_row, bits);
  if (bound.parts.empty()) {
    bits = bound.inner_mask;
    return;
  }
  Run(bound.parts[0], outer_row, bits);
  Bits more{};
  for (const BoundTest& part : std::span(bound.parts).subspan(1)) {
    if (kind == TestKind::kAll && bits == Bits{}) return;
    Run(part, outer_row, more);
    for (size_t i = 0; i < bits.size(); ++i) {
      bits[i] = kind == TestKind::kAll ? bits[i] & more[i] : bits[i] | more[i];
    }
  }
}

void BlockFilter::Compare(const BoundTest& bound, size_t outer_row, Bits& bits) const {
  const PairProgram::Test& test = *bound.test;
  const size_t lanes = WordsFor(inner_rows_) * 64;
  const auto operand = [&](size_t index) {
    const BoundStep& step = bound.steps[index];
    return LaneOperand{step.values + outer_row * step.outer_stride, step.is_scalar};
  };
  for (size_t i = 0; i < test.steps.size(); ++i) {
    const PairProgram::Step& step = test.steps[i];
    if (step.is_input) continue;
    ComputeLanes(step.op, bound.lane_type, operand(step.a), operand(step.b), lanes,
                 bound.steps[i].result.as<void>());
  }
  CompareLanes(test.lane_test, bound.lane_type, operand(test.a), operand(test.b), lanes,
               bits.data());
  const uint64_t flip = test.negated ? ~uint64_t{0} : 0;
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = (bits[i] ^ flip) & bound.inner_mask[i];
}

}  // namespace starbit

#include "compute/join/pair_program.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/functions/function.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

std::optional<LaneOp> LaneOpOf(const Expr& call) {
  const std::string_view name = call.function->name;
  const bool is_real = call.type.is_floating();
  if (is_real && (call.type.id != TypeId::kDouble || NodeCanFail(call))) return std::nullopt;
  if (name == "abs") return LaneOp::kAbs;
  if (name == "greatest") return LaneOp::kGreatest;
  if (name == "least") return LaneOp::kLeast;
  if (call.args.size() != 2) return std::nullopt;
  if (name == "+") return LaneOp::kAdd;
  if (name == "-") return LaneOp::kSubtract;
  if (name == "*") return LaneOp::kMultiply;
  if (is_real ? name == "/" : name == "//" && call.type.scale == 0) return LaneOp::kDivide;
  if (name == "%" && !is_real) return LaneOp::kModulo;
  return std::nullopt;
}

bool IsExtreme(LaneOp op) { return op == LaneOp::kGreatest || op == LaneOp::kLeast; }

// The operand in the units in which `call` computes. Null if it is not a plain number or date.
ExprPtr InUnitsOf(const Expr& call, LaneOp op, const ExprPtr& operand) {
  const Type type = operand->type;
  const auto is_countable = [](Type t) { return IsExactNumber(t) || t.id == TypeId::kDate; };
  if (call.type.is_floating()) {
    return type.is_numeric() ? MakeCast(operand, call.type).value_or(nullptr) : nullptr;
  }
  if (IsExtreme(op)) return type == call.type && type.id != TypeId::kInterval ? operand : nullptr;
  if (!is_countable(type) || !is_countable(call.type)) return nullptr;
  if (op == LaneOp::kMultiply || type.scale == call.type.scale) return operand;
  return MakeCast(operand, Type::Decimal(Type::kMaxPrecision, call.type.scale)).value_or(nullptr);
}

class PairCompiler {
 public:
  using Test = PairProgram::Test;

  PairCompiler(PairProgram& program, std::span<const ColumnId> left_layout)
      : program_(program), left_layout_(left_layout) {}

  // Tests that `expr` is true, or with `negated` that it is false.
  std::optional<Test> CompileTest(const ExprPtr& expr, bool negated) {
    if (SideOf(*expr).has_value()) {
      return Test{.kind = Test::Kind::kInput, .input = AddInput(negated ? MakeNot(expr) : expr)};
    }
    if (expr->kind == ExprKind::kNot) return CompileTest(expr->args[0], !negated);
    if (expr->kind == ExprKind::kCompare) return CompileComparison(*expr, negated);
    if (expr->kind != ExprKind::kAnd && expr->kind != ExprKind::kOr) return std::nullopt;
    Test test{(expr->kind == ExprKind::kAnd) != negated ? Test::Kind::kAll : Test::Kind::kAny};
    for (const ExprPtr& arg : expr->args) {
      std::optional<Test> part = CompileTest(arg, negated);
      if (!part.has_value()) return std::nullopt;
      test.parts.push_back(*std::move(part));
    }
    return test;
  }

 private:
  static constexpr size_t kBothSides = PairProgram::kConstantSide + 1;

  // Nullopt if `expr` reads both sides.
  std::optional<size_t> SideOf(const Expr& expr) const {
    const std::vector<ColumnId> columns = ColumnsOf(expr);
    const size_t left = std::count_if(columns.begin(), columns.end(), [&](ColumnId id) {
      return std::find(left_layout_.begin(), left_layout_.end(), id) != left_layout_.end();
    });
    if (columns.empty()) return PairProgram::kConstantSide;
    if (left > 0 && left < columns.size()) return std::nullopt;
    return left > 0 ? 0 : 1;
  }

  PairProgram::Input AddInput(const ExprPtr& expr) {
    const size_t side = SideOf(*expr).value_or(0);
    std::vector<ExprPtr>& inputs = program_.inputs[side];
    const auto same = [&](const ExprPtr& input) { return SameExpr(*input, *expr); };
    const size_t index = std::find_if(inputs.begin(), inputs.end(), same) - inputs.begin();
    if (index == inputs.size()) inputs.push_back(expr);
    return {side, index};
  }

  std::optional<Test> CompileComparison(const Expr& comparison, bool negated) {
    using Op = CompareOp;
    const Op op = comparison.op;
    if (op == Op::kDistinct || op == Op::kNotDistinct) return std::nullopt;
    Test test{Test::Kind::kComparison};
    const std::optional<size_t> a = CompileValue(comparison.args[0], test.steps);
    const std::optional<size_t> b = CompileValue(comparison.args[1], test.steps);
    if (!a.has_value() || !b.has_value()) return std::nullopt;
    const bool swapped = op == Op::kGreater || op == Op::kLessEqual;
    test.a = swapped ? *b : *a;
    test.b = swapped ? *a : *b;
    test.passes_over_nulls = std::any_of(
        test.steps.begin(), test.steps.end(),
        [](const PairProgram::Step& step) { return !step.is_input && IsExtreme(step.op); });
    test.lane_test = op == Op::kEqual || op == Op::kNotEqual ? LaneTest::kEqual : LaneTest::kLess;
    test.negated =
        negated != (op == Op::kNotEqual || op == Op::kLessEqual || op == Op::kGreaterEqual);
    return test;
  }

  // Returns the step that has the value.
  std::optional<size_t> CompileValue(const ExprPtr& cast, std::vector<PairProgram::Step>& steps) {
    const ExprPtr& expr = SkipKeyCasts(cast);
    if (expr->type.representation() == Representation::kString) return std::nullopt;
    if (SideOf(*expr).has_value()) {
      steps.push_back({.is_input = true, .input = AddInput(expr), .type = expr->type});
      return steps.size() - 1;
    }
    const std::optional<LaneOp> op = expr->kind == ExprKind::kCall ? LaneOpOf(*expr) : std::nullopt;
    if (!op.has_value()) return std::nullopt;
    std::vector<size_t> operands;
    for (const ExprPtr& arg : expr->args) {
      const ExprPtr operand = InUnitsOf(*expr, *op, arg);
      const std::optional<size_t> step = operand ? CompileValue(operand, steps) : std::nullopt;
      if (!step.has_value()) return std::nullopt;
      operands.push_back(*step);
    }
    if (!IsExtreme(*op)) {
      steps.push_back({.op = *op, .a = operands.front(), .b = operands.back(), .type = expr->type});
      return steps.size() - 1;
    }
    // At most one operand of a step may be a scalar, so each further one meets a result of both
    // sides.
    if (operands.size() > 2) {
      const auto side_of = [&](size_t i) {
        return steps[i].is_input ? steps[i].input.side : kBothSides;
      };
      const auto reads_sides = [&](size_t i) { return side_of(i) != PairProgram::kConstantSide; };
      std::stable_partition(operands.begin(), operands.end(), reads_sides);
      const auto other = std::find_if(operands.begin() + 1, operands.end(), [&](size_t i) {
        return side_of(i) != side_of(operands[0]) || side_of(i) == kBothSides;
      });
      std::iter_swap(operands.begin() + 1, other);
    }
    size_t result = operands[0];
    for (const size_t operand : std::span(operands).subspan(1)) {
      steps.push_back({.op = *op, .a = result, .b = operand, .type = expr->type});
      result = steps.size() - 1;
    }
    return result;
  }

  PairProgram& program_;
  const std::span<const ColumnId> left_layout_;
};

}  // namespace

PairProgram PairProgram::Compile(std::span<const ExprPtr> conjuncts,
                                 std::span<const ColumnId> left_layout) {
  PairProgram program;
  for (const ExprPtr& conjunct : conjuncts) {
    auto inputs_before = program.inputs;
    if (auto test = PairCompiler(program, left_layout).CompileTest(conjunct, false)) {
      program.root.parts.push_back(*std::move(test));
    } else {
      program.inputs = std::move(inputs_before);
      program.other_conjuncts.push_back(conjunct);
    }
  }
  return program;
}

}  // namespace starbit

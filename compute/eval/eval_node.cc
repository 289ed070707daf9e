#include "compute/eval/eval_node.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <absl/container/inlined_vector.h>

#include "compute/eval/cast.h"
#include "compute/eval/compare.h"
#include "compute/eval/date_shapes.h"
#include "compute/eval/in_list.h"
#include "compute/eval/lanes.h"
#include "compute/eval/value_results.h"
#include "compute/functions/function.h"
#include "compute/kernels/lists.h"
#include "compute/vectors/runs.h"

namespace starbit {
namespace {

// Makes `result` NULL wherever an argument is. Requires: no argument is a constant NULL.
void PropagateNulls(std::span<const Operand> args, Vector& result) {
  for (const Operand& arg : args) {
    const uint8_t* nulls = arg.values.nulls();
    if (arg.is_constant || nulls == nullptr) continue;
    if (result.nulls() == nullptr) {
      result.ShareNulls(arg.values);
      continue;
    }
    Vector merged(result.type(), result.size());
    const uint8_t* earlier = result.nulls();
    uint8_t* __restrict out = merged.mutable_nulls();
    for (size_t i = 0, size = result.size(); i < size; ++i) out[i] = earlier[i] | nulls[i];
    const std::optional<IntRange> bounds = result.bounds();
    result.ShareNulls(merged);
    result.set_bounds(bounds);
  }
}

Truths GatherTruths(const Truths& by_entry, const Vector& rows) {
  Truths result(rows.size());
  GatherBytes(by_entry.data(), {rows.codes(), rows.size()}, result.data());
  return result;
}

// The operator of a call on two numbers, or on dates and days.
std::optional<ArithmeticOp> OperatorOf(const Expr& call) {
  const Notation notation = call.function->notation;
  if ((notation != Notation::kSum && notation != Notation::kProduct) || call.args.size() != 2 ||
      IsIntervalArithmetic(call.args[0]->type, call.args[1]->type)) {
    return std::nullopt;
  }
  switch (call.function->name[0]) {
    case '+':
      return ArithmeticOp::kAdd;
    case '-':
      return ArithmeticOp::kSubtract;
    case '*':
      return ArithmeticOp::kMultiply;
    case '/':
      return ArithmeticOp::kDivide;
    default:
      return ArithmeticOp::kModulo;
  }
}

bool HoldsIntegers(const Vector& column) {
  return column.is_dictionary() || column.type().representation() == Representation::kInt64;
}

// Whether the node, apart from its operands, costs more than SIMD lanes do.
bool NodeIsCostly(const Expr& node) {
  if (node.kind == ExprKind::kCall) return !OperatorOf(node);
  if (node.kind != ExprKind::kCast) return false;
  return !node.type.is_numeric() || !node.args[0]->type.is_numeric();
}

// As repeat(text, n) can, which must not be asked for a length that no row has.
bool CanBuildLongText(const Expr& node) {
  const auto is_length = [](const ExprPtr& arg) {
    return arg->kind != ExprKind::kConstant && arg->type.is_numeric();
  };
  return node.kind == ExprKind::kCall && node.type.is_string() && NodeCanFail(node) &&
         std::ranges::any_of(node.args, is_length);
}

}  // namespace

EvalNode::EvalNode(const Expr& expr, std::span<const ColumnId> layout, MemoryBudget* memory)
    : expr_(expr), can_fail_(NodeCanFail(expr)) {
  if (expr.kind == ExprKind::kColumn) {
    position_ = std::find(layout.begin(), layout.end(), expr.column) - layout.begin();
    STARBIT_ASSERT(position_ < layout.size());
  } else if (expr.kind == ExprKind::kConstant) {
    constant_ = ConstantOperand(expr.value);
  } else if (expr.kind == ExprKind::kIn) {
    in_list_ = std::make_unique<InList>(expr.list);
  }
  args_.reserve(expr.args.size());
  for (const ExprPtr& arg : expr.args) args_.emplace_back(*arg, layout, memory);
  Summarize();
  if (expr.kind == ExprKind::kCase && expr.type.id == TypeId::kVarchar) CodeLabels();
  if (position_ >= kManyColumns || args_.empty()) return;
  by_value_ = std::make_unique<ValueResults>(is_costly_ ? grain_ : 0, memory);
  uses_runs_ = is_costly_ && memory != nullptr;
}

EvalNode::EvalNode(EvalNode&&) noexcept = default;
EvalNode::~EvalNode() = default;

void EvalNode::Summarize() {
  if (args_.empty()) return;
  is_costly_ = NodeIsCostly(expr_);
  bool has_grain = !CanBuildLongText(expr_);
  grain_ = 0;
  for (const EvalNode& arg : args_) {
    can_fail_ |= arg.can_fail_;
    is_costly_ |= arg.is_costly_;
    if (arg.position_ == kNoColumn) continue;
    const bool is_time = arg.args_.empty() && arg.expr_.type.id == TypeId::kTimestamp;
    has_grain &= arg.grain_ != 0;
    grain_ = std::gcd(grain_, is_time ? TimeGrainOf(expr_) : arg.grain_);
    position_ = position_ == kNoColumn || position_ == arg.position_ ? arg.position_ : kManyColumns;
  }
  if (!has_grain) grain_ = 0;
}

std::optional<CodedRows> EvalNode::ResultsByValue(const EvalRows& rows) const {
  if (by_value_ == nullptr) return std::nullopt;
  const Vector& column = rows.column(position_);
  if (!column.is_dictionary() && !(uses_runs_ && HoldsIntegers(column))) return std::nullopt;
  return by_value_->Find(SelectedRows(rows), [&](const Vector& entries) -> std::optional<Vector> {
    const StatusOr<Operand> results = EvaluateRows({.columns = {&entries, 1},
                                                    .count = entries.size(),
                                                    .first_position = position_,
                                                    .repeats = false});
    if (!results.ok() || results->is_constant) return std::nullopt;
    return results->values.Flatten();
  });
}

std::optional<StatusOr<Operand>> EvalNode::EvaluateRuns(const EvalRows& rows) const {
  if (!uses_runs_ || !HoldsIntegers(rows.column(position_))) return std::nullopt;
  const Vector column = SelectedRows(rows);
  if (!HasRuns({&column, 1})) return std::nullopt;
  const Buffer run_of(rows.count * sizeof(uint32_t));
  const Buffer firsts(rows.count * sizeof(uint32_t));
  const size_t runs = NumberRuns({&column, 1}, run_of.as<uint32_t>(), firsts.as<uint32_t>());
  StatusOr<Operand> result =
      EvaluateRows({{&column, 1}, runs, firsts.as<uint32_t>(), position_, false});
  if (result.ok() && !result->is_constant) {
    result->values = result->values.Take({run_of.as<uint32_t>(), rows.count});
  }
  return result;
}

Vector EvalNode::SelectedRows(const EvalRows& rows) const {
  const Vector& column = rows.column(position_);
  return rows.selection == nullptr ? column.Slice(0, rows.count)
                                   : column.Take({rows.selection, rows.count});
}

StatusOr<Operand> EvalNode::Evaluate(const EvalRows& rows) const {
  StatusOr<Operand> result = EvaluateAsCodes(rows);
  if (result.ok() && (result->values.is_dictionary() || result->values.is_narrow())) {
    result->values = result->values.Flatten();
  }
  return result;
}

StatusOr<Operand> EvalNode::EvaluateNarrow(const EvalRows& rows) const {
  StatusOr<Operand> result = EvaluateAsCodes(rows);
  if (result.ok() && result->values.is_dictionary()) result->values = DecodeNarrow(result->values);
  return result;
}

StatusOr<Operand> EvalNode::EvaluateAsCodes(const EvalRows& rows) const {
  if (!rows.repeats) return EvaluateRows(rows);
  if (const std::optional<CodedRows> coded = ResultsByValue(rows)) {
    const EntryResults& results = *coded->results;
    return Operand{results.truths ? GatherTruths(*results.truths, coded->codes).ToBooleans()
                                  : coded->codes.WithDictionary(results.values)};
  }
  std::optional<StatusOr<Operand>> by_run = EvaluateRuns(rows);
  return by_run ? *std::move(by_run) : EvaluateRows(rows);
}

StatusOr<Truths> EvalNode::Test(const EvalRows& rows) const {
  const std::optional<CodedRows> coded = rows.repeats ? ResultsByValue(rows) : std::nullopt;
  if (!coded || !coded->results->truths) return TestRows(rows);
  return GatherTruths(*coded->results->truths, coded->codes);
}

StatusOr<Operand> EvalNode::EvaluateRows(const EvalRows& rows) const {
  switch (expr_.kind) {
    case ExprKind::kColumn:
      return Operand{SelectedRows(rows)};
    case ExprKind::kConstant:
      return constant_;
    case ExprKind::kCast: {
      STARBIT_ASSIGN_OR_RETURN(const Operand input, args_[0].EvaluateNarrow(rows));
      return CastNarrow(input, expr_.type);
    }
    case ExprKind::kCall:
      return EvaluateCall(rows);
    case ExprKind::kCase:
      return EvaluateCase(rows);
    case ExprKind::kCoalesce:
      return EvaluateCoalesce(rows);
    default: {
      STARBIT_ASSIGN_OR_RETURN(const Truths truths, TestRows(rows));
      return Operand{truths.ToBooleans()};
    }
  }
}

StatusOr<Operand> EvalNode::EvaluateCall(const EvalRows& rows) const {
  const Function& function = *expr_.function;
  absl::InlinedVector<Operand, 3> args;
  const std::optional<ArithmeticOp> op = OperatorOf(expr_);
  bool is_constant = true;
  for (const EvalNode& node : args_) {
    STARBIT_ASSIGN_OR_RETURN(Operand arg, op ? node.EvaluateNarrow(rows) : node.Evaluate(rows));
    if (!function.sees_nulls && arg.is_null_constant()) {
      return ConstantOperand(Value::Null(expr_.type));
    }
    is_constant &= arg.is_constant;
    args.push_back(std::move(arg));
  }
  if (op) {
    if (std::optional<Vector> result = TryBoundedArithmetic(*op, args[0], args[1], expr_.type)) {
      PropagateNulls(args, *result);
      return Operand{*std::move(result)};
    }
    for (Operand& arg : args) {
      // An error shows the operands as they were.
      const bool converts = expr_.type.id == TypeId::kDouble && !NodeCanFail(expr_);
      STARBIT_ASSIGN_OR_RETURN(arg, CastOperand(arg, converts ? expr_.type : arg.type()));
    }
  }
  Vector result(expr_.type, is_constant ? 1 : rows.count);
  if (!function.sees_nulls) PropagateNulls(args, result);
  STARBIT_RETURN_IF_ERROR(function.kernel(args, result));
  return Operand{std::move(result), is_constant};
}

StatusOr<Truths> EvalNode::TestRows(const EvalRows& rows) const {
  switch (expr_.kind) {
    case ExprKind::kAnd:
    case ExprKind::kOr:
      return TestAndOr(rows);
    case ExprKind::kNot: {
      StatusOr<Truths> truths = args_[0].Test(rows);
      if (truths.ok()) truths->Negate();
      return truths;
    }
    case ExprKind::kCompare:
    case ExprKind::kIsNull:
    case ExprKind::kIn: {
      STARBIT_ASSIGN_OR_RETURN(Operand left, args_[0].EvaluateNarrow(rows));
      if (expr_.kind == ExprKind::kIsNull) return Truths::FromNulls(left, rows.count);
      if (expr_.kind == ExprKind::kIn)
        return in_list_->Test({left.values.Widen(), left.is_constant}, rows.count);
      STARBIT_ASSIGN_OR_RETURN(Operand right, args_[1].EvaluateNarrow(rows));
      MatchWidths(left, right);
      return CompareOperands(expr_.op, left, right, rows.count);
    }
    default: {
      STARBIT_ASSIGN_OR_RETURN(const Operand booleans, EvaluateRows(rows));
      return Truths::FromBooleans({booleans.values.Flatten(), booleans.is_constant}, rows.count);
    }
  }
}

}  // namespace starbit

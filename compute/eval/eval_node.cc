#include "compute/eval/eval_node.h"

#include <algorithm>
#include <utility>

#include <absl/container/inlined_vector.h>

#include "compute/eval/cast.h"
#include "compute/eval/compare.h"
#include "compute/eval/dictionary_results.h"
#include "compute/eval/in_list.h"
#include "compute/functions/function.h"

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
    uint8_t* out = merged.mutable_nulls();
    for (size_t i = 0, size = result.size(); i < size; ++i) out[i] = earlier[i] | nulls[i];
    result = std::move(merged);
  }
}

Truths GatherTruths(const Truths& by_entry, const Vector& rows) {
  const uint32_t* codes = rows.codes();
  const uint8_t* in = by_entry.data();
  Truths result(rows.size());
  uint8_t* out = result.data();
  for (size_t i = 0, size = rows.size(); i < size; ++i) out[i] = in[codes[i]];
  return result;
}

}  // namespace

EvalNode::EvalNode(const Expr& expr, std::span<const ColumnId> layout)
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
  for (const ExprPtr& arg_expr : expr.args) {
    const EvalNode& arg = args_.emplace_back(*arg_expr, layout);
    can_fail_ |= arg.can_fail_;
    if (arg.position_ == kNoColumn || arg.position_ == position_) continue;
    position_ = position_ == kNoColumn ? arg.position_ : kManyColumns;
  }
  if (position_ < kManyColumns && !args_.empty())
    by_dictionary_ = std::make_unique<DictionaryResults>();
}

EvalNode::EvalNode(EvalNode&&) noexcept = default;
EvalNode::~EvalNode() = default;

std::shared_ptr<const EntryResults> EvalNode::ResultsByEntry(const EvalRows& rows) const {
  if (by_dictionary_ == nullptr || !rows.column(position_).is_dictionary()) return nullptr;
  const std::shared_ptr<const Vector>& dictionary = rows.column(position_).dictionary();
  return by_dictionary_->Find(dictionary, rows.count, [&]() -> EntryResults {
    const EvalRows entries = {
        .columns = {dictionary.get(), 1}, .count = dictionary->size(), .first_position = position_};
    if (expr_.type.id == TypeId::kBoolean) {
      StatusOr<Truths> truths = TestRows(entries);
      return truths.ok() ? EntryResults{.truths = *std::move(truths)} : EntryResults();
    }
    const StatusOr<Operand> values = EvaluateRows(entries);
    if (!values.ok() || values->is_constant) return {};
    return {std::make_shared<const Vector>(values->values)};
  });
}

Vector EvalNode::SelectedRows(const EvalRows& rows) const {
  const Vector& column = rows.column(position_);
  return rows.selection == nullptr ? column.Slice(0, rows.count)
                                   : column.Take({rows.selection, rows.count});
}

StatusOr<Operand> EvalNode::Evaluate(const EvalRows& rows) const {
  StatusOr<Operand> result = EvaluateAsCodes(rows);
  if (result.ok() && result->values.is_dictionary()) result->values = result->values.Flatten();
  return result;
}

StatusOr<Operand> EvalNode::EvaluateAsCodes(const EvalRows& rows) const {
  const std::shared_ptr<const EntryResults> entries = ResultsByEntry(rows);
  if (entries != nullptr && entries->truths.has_value()) {
    return Operand{GatherTruths(*entries->truths, SelectedRows(rows)).ToBooleans()};
  }
  if (entries == nullptr || entries->values == nullptr) return EvaluateRows(rows);
  Vector result(entries->values, rows.count);
  std::copy_n(SelectedRows(rows).codes(), rows.count, result.mutable_codes());
  return Operand{std::move(result)};
}

StatusOr<Truths> EvalNode::Test(const EvalRows& rows) const {
  const std::shared_ptr<const EntryResults> entries = ResultsByEntry(rows);
  if (entries == nullptr || !entries->truths.has_value()) return TestRows(rows);
  return GatherTruths(*entries->truths, SelectedRows(rows));
}

StatusOr<Operand> EvalNode::EvaluateRows(const EvalRows& rows) const {
  switch (expr_.kind) {
    case ExprKind::kColumn:
      return Operand{SelectedRows(rows).Flatten()};
    case ExprKind::kConstant:
      return constant_;
    case ExprKind::kCast: {
      STARBIT_ASSIGN_OR_RETURN(const Operand input, args_[0].Evaluate(rows));
      return CastOperand(input, expr_.type);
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
  bool is_constant = true;
  for (const EvalNode& node : args_) {
    STARBIT_ASSIGN_OR_RETURN(Operand arg, node.Evaluate(rows));
    if (!function.sees_nulls && arg.is_null_constant()) {
      return ConstantOperand(Value::Null(expr_.type));
    }
    is_constant &= arg.is_constant;
    args.push_back(std::move(arg));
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
      STARBIT_ASSIGN_OR_RETURN(const Operand left, args_[0].Evaluate(rows));
      if (expr_.kind == ExprKind::kIsNull) return Truths::FromNulls(left, rows.count);
      if (expr_.kind == ExprKind::kIn) return in_list_->Test(left, rows.count);
      STARBIT_ASSIGN_OR_RETURN(const Operand right, args_[1].Evaluate(rows));
      return CompareOperands(expr_.op, left, right, rows.count);
    }
    default: {
      STARBIT_ASSIGN_OR_RETURN(const Operand booleans, EvaluateRows(rows));
      return Truths::FromBooleans(booleans, rows.count);
    }
  }
}

}  // namespace starbit

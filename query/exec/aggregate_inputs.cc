#include "query/exec/aggregate_inputs.h"

#include <algorithm>

#include "compute/expr/expr_builder.h"
#include "compute/sort/sort_key_encoding.h"
#include "compute/vectors/row_sequence.h"

namespace starbit {

namespace {

const ExprPtr& SkipCast(const ExprPtr& expr) {
  return expr->kind == ExprKind::kCast ? SkipCast(expr->args[0]) : expr;
}

}  // namespace

size_t AddExpr(std::vector<ExprPtr>& exprs, const ExprPtr& expr) {
  for (size_t i = 0; i < exprs.size(); ++i) {
    if (SameExpr(*exprs[i], *expr)) return i;
  }
  exprs.push_back(expr);
  return exprs.size() - 1;
}

AggregateInputs::AggregateInputs(const AggregateNode& node, const ExecContext& context) {
  if (node.phase != AggregatePhase::kWhole)
    range_start_ = context.range.value_or(MorselRange()).begin;
  const std::vector<AggregateCall>& calls = node.aggregates;
  std::vector<ExprPtr> exprs;
  for (const AggregateCall& call : calls) AddCall(call, exprs, context.work);
  for (AggregateSpec& spec : specs_) spec.takes_masks = context.settings.Allows("mask_groups");
  if (node.phase != AggregatePhase::kFinal) {
    projection_.emplace(exprs, node.inputs[0]->Outputs(), context.EvaluationMemory());
  }
  for (size_t call = 0; call < calls.size(); ++call) {
    if (!calls[call].distinct || IgnoresDuplicates(calls[call].kind)) continue;
    auto same = std::find_if(distinct_.begin(), distinct_.end(), [&](const auto& others) {
      return sources_[others[0]] == sources_[call];
    });
    if (same == distinct_.end()) same = distinct_.emplace(same);
    same->push_back(call);
    keeps_codes_ = true;
  }
}

void AggregateInputs::AddCall(const AggregateCall& call, std::vector<ExprPtr>& exprs,
                              const WorkContext& work) {
  const auto add = [&](const ExprPtr& expr) {
    return AddExpr(exprs, WhereTrue(call.filter, expr));
  };
  const ExprPtr present = MakeConstant(Value::Boolean(true));
  AggregateSpec& spec = specs_.emplace_back();
  Sources& sources = sources_.emplace_back();
  spec.kind = call.kind;
  spec.cancellation = &work.cancellation;
  if (call.argument != nullptr || call.filter != nullptr) {
    sources.first = add(call.argument != nullptr ? call.argument : present);
    spec.argument = exprs[*sources.first]->type;
  }
  spec.is_weighted = call.is_weighted;
  if (TakesParameter(call.kind)) spec.parameter = call.more_arguments[0]->value;
  if (call.more_arguments.size() > (TakesParameter(call.kind) ? 1 : 0)) {
    sources.second = add(call.more_arguments.back());
    spec.second = call.more_arguments.back()->type;
  }
  spec.descending = !call.order_by.empty() && call.order_by[0].direction.descending &&
                    call.argument != nullptr &&
                    SameExpr(*SkipCast(call.order_by[0].expr), *SkipCast(call.argument));
  if (!DependsOnOrder(call.kind)) return;
  sources.has_order_key = true;
  if (call.filter != nullptr && !IgnoresNulls(call.kind)) sources.second = add(present);
  for (const OrderedExpr& key : call.order_by) {
    sources.order_by.push_back(add(key.expr));
    sources.directions.push_back(key.direction);
  }
  if (range_start_) sources.directions.emplace_back();
  sources.directions.emplace_back();  // Of the row's number.
  spec.second = sources.directions.size() == 1 ? TypeId::kBigInt : TypeId::kVarchar;
}

StatusOr<AggregateInputs::Values> AggregateInputs::Evaluate(const Chunk& chunk,
                                                            int64_t first_row) const {
  static const Vector kStar;
  Values values;
  STARBIT_ASSIGN_OR_RETURN(values.columns, projection_->EvaluateEncoded(chunk, keeps_codes_));
  std::vector<Vector>& columns = values.columns.columns;
  columns.reserve(columns.size() + sources_.size());
  values.inputs.reserve(sources_.size());
  for (const Sources& sources : sources_) {
    AggregateInput& input = values.inputs.emplace_back();
    input.first = sources.first.has_value() ? &columns[*sources.first] : &kStar;
    if (sources.has_order_key) {
      input.second = &columns.emplace_back(OrderKey(sources, values.columns, first_row));
    } else if (sources.second.has_value()) {
      input.second = &columns[*sources.second];
    }
  }
  return values;
}

Vector AggregateInputs::OrderKey(const Sources& sources, const Chunk& columns,
                                 int64_t first_row) const {
  Vector key = CountingVector(first_row, columns.rows);
  if (sources.directions.size() > 1) {
    std::vector<Vector> keys;
    for (const size_t column : sources.order_by) keys.push_back(columns.columns[column].Widen());
    if (range_start_) keys.push_back(Vector::Repeat(Value::BigInt(*range_start_), columns.rows));
    keys.push_back(std::move(key));
    key = EncodeSortKeys(keys, sources.directions);
  }
  if (sources.second.has_value()) key.ShareNulls(columns.columns[*sources.second].Flatten());
  return key;
}

}  // namespace starbit

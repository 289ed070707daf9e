#include "compute/expr/expr_builder.h"

#include <algorithm>
#include <utility>

#include "compute/eval/cast.h"
#include "compute/eval/evaluator.h"
#include "compute/expr/instants.h"
#include "compute/expr/type_rules.h"
#include "compute/functions/function.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

ExprPtr MakeNode(ExprKind kind, Type type, std::vector<ExprPtr> args) {
  return std::make_shared<Expr>(Expr{.kind = kind, .type = type, .args = std::move(args)});
}

ExprPtr MakeConstantNode(Value value, bool is_literal) {
  const Type type = value.type();
  return std::make_shared<Expr>(Expr{.kind = ExprKind::kConstant,
                                     .type = type,
                                     .value = std::move(value),
                                     .is_literal = is_literal});
}

ExprPtr MakeAndOr(ExprKind kind, std::vector<ExprPtr> args) {
  std::vector<ExprPtr> flat;
  flat.reserve(args.size());
  for (ExprPtr& arg : args) {
    if (arg->kind == kind) {
      flat.insert(flat.end(), arg->args.begin(), arg->args.end());
    } else {
      flat.push_back(std::move(arg));
    }
  }
  if (flat.empty()) return MakeTypedConstant(Value::Boolean(kind == ExprKind::kAnd));
  return flat.size() == 1 ? flat[0] : MakeNode(kind, TypeId::kBoolean, std::move(flat));
}

}  // namespace

ExprPtr MakeColumn(ColumnId column, Type type) {
  return std::make_shared<Expr>(Expr{.kind = ExprKind::kColumn, .type = type, .column = column});
}

ExprPtr MakeConstant(Value value) {
  const bool is_literal =
      !value.is_null() && (value.type().id == TypeId::kVarchar ||
                           value.type() == TypeOfIntegerLiteral(value.As<Int128>()));
  return MakeConstantNode(std::move(value), is_literal);
}

ExprPtr MakeTypedConstant(Value value) { return MakeConstantNode(std::move(value), false); }

ExprPtr FoldIfConstant(ExprPtr expr) {
  const auto is_constant = [](const ExprPtr& arg) { return arg->kind == ExprKind::kConstant; };
  const bool is_leaf = expr->args.empty() && expr->kind != ExprKind::kCall;
  if (is_leaf || !std::all_of(expr->args.begin(), expr->args.end(), is_constant)) {
    return expr;
  }
  StatusOr<Value> value = EvaluateConstant(expr);
  return value.ok() ? MakeTypedConstant(*std::move(value)) : expr;
}

StatusOr<ExprPtr> MakeCast(ExprPtr input, Type type) {
  if (input->type == type) return input->is_literal ? MakeTypedConstant(input->value) : input;
  if (!CastExists(input->type, type)) {
    return InvalidArgument("cannot cast ", input->type.ToString(), " to ", type.ToString());
  }
  if (auto zoned = CastInScopedZone(input, type, false); !zoned.ok() || *zoned != nullptr)
    return zoned;
  if (input->kind != ExprKind::kConstant) {
    return MakeNode(ExprKind::kCast, type, {std::move(input)});
  }
  STARBIT_ASSIGN_OR_RETURN(const Operand cast, CastOperand(ConstantOperand(input->value), type));
  return MakeTypedConstant(cast.Get(0));
}

StatusOr<ExprPtr> MakeTryCast(ExprPtr input, Type type) {
  if (!CastExists(input->type, type) || !CastCanFail(input->type, type)) {
    return MakeCast(std::move(input), type);
  }
  if (auto zoned = CastInScopedZone(input, type, true); !zoned.ok() || *zoned != nullptr)
    return zoned;
  STARBIT_ASSIGN_OR_RETURN(ExprPtr call,
                           BindCall(*FindFunction(kTryCastFunction),
                                    {std::move(input), MakeTypedConstant(Value::Null(type))}));
  return FoldIfConstant(std::move(call));
}

StatusOr<ExprPtr> MakeCase(std::vector<ExprPtr> args) {
  STARBIT_ASSERT(args.size() % 2 == 1);
  std::vector<ExprPtr> results = {args.back()};
  for (size_t then = 1; then < args.size(); then += 2) results.push_back(args[then]);
  STARBIT_ASSIGN_OR_RETURN(const Type type, UnifyTypes(results));
  args.back() = std::move(results[0]);
  for (size_t then = 1; then < args.size(); then += 2) {
    STARBIT_ASSIGN_OR_RETURN(args[then - 1], MakeCast(args[then - 1], TypeId::kBoolean));
    args[then] = std::move(results[then / 2 + 1]);
  }
  return FoldIfConstant(MakeNode(ExprKind::kCase, type, std::move(args)));
}

StatusOr<ExprPtr> MakeCoalesce(std::vector<ExprPtr> args) {
  if (args.empty()) return InvalidArgument("COALESCE needs at least one argument");
  STARBIT_ASSIGN_OR_RETURN(const Type type, UnifyTypes(args));
  if (args.size() == 1) return args[0];
  return FoldIfConstant(MakeNode(ExprKind::kCoalesce, type, std::move(args)));
}

StatusOr<ExprPtr> MakeCall(std::string_view name, std::vector<ExprPtr> args) {
  const Function* function = FindFunction(name);
  if (function == nullptr || name.starts_with('$')) {
    return absl::NotFoundError(StrCat("there is no function ", QuoteName(name)));
  }
  if (name == "-" && args.size() == 1 && args[0]->is_literal && IsExactNumber(args[0]->type)) {
    const Int128 negated = -args[0]->value.As<Int128>();
    return MakeConstant(Value::Of(TypeOfIntegerLiteral(negated), negated));
  }
  STARBIT_ASSIGN_OR_RETURN(ExprPtr call, CallWithInstants(*function, args));
  if (call != nullptr) return call;
  STARBIT_ASSIGN_OR_RETURN(call, BindCall(*function, std::move(args)));
  return FoldIfConstant(std::move(call));
}

ExprPtr MakeAnd(std::vector<ExprPtr> args) { return MakeAndOr(ExprKind::kAnd, std::move(args)); }

ExprPtr MakeOr(std::vector<ExprPtr> args) { return MakeAndOr(ExprKind::kOr, std::move(args)); }

ExprPtr MakeNot(ExprPtr input) {
  return FoldIfConstant(MakeNode(ExprKind::kNot, TypeId::kBoolean, {std::move(input)}));
}

ExprPtr MakeIsNull(ExprPtr input) {
  return FoldIfConstant(MakeNode(ExprKind::kIsNull, TypeId::kBoolean, {std::move(input)}));
}

ExprPtr WhereTrue(const ExprPtr& filter, const ExprPtr& value) {
  if (filter == nullptr || value->type.id == TypeId::kNull) return value;
  return *MakeCase({filter, value, MakeConstant(Value::Null(value->type))});
}

}  // namespace starbit

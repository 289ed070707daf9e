#include "query/bind/apply_operator.h"

#include <utility>

#include "compute/expr_builder.h"
#include "query/bind/nearest_name.h"

namespace starbit {
namespace {

using Kind = ast::ExprKind;

StatusOr<ExprPtr> ApplyLogic(Kind kind, std::vector<ExprPtr> args) {
  for (ExprPtr& arg : args) {
    STARBIT_ASSIGN_OR_RETURN(arg, MakeCast(std::move(arg), TypeId::kBoolean));
  }
  if (kind == Kind::kNot) return MakeNot(std::move(args[0]));
  return kind == Kind::kAnd ? MakeAnd(std::move(args)) : MakeOr(std::move(args));
}

StatusOr<ExprPtr> ApplyBetween(const ExprPtr& value, const ExprPtr& low, const ExprPtr& high) {
  std::vector<ExprPtr> bounds(2);
  STARBIT_ASSIGN_OR_RETURN(bounds[0], MakeCompare(CompareOp::kGreaterEqual, value, low));
  STARBIT_ASSIGN_OR_RETURN(bounds[1], MakeCompare(CompareOp::kLessEqual, value, high));
  return MakeAnd(std::move(bounds));
}

// `subject` is null for a CASE that has none.
StatusOr<ExprPtr> ApplyCase(const ExprPtr& subject, std::vector<ExprPtr> args) {
  for (size_t i = 0; i + 1 < args.size(); i += 2) {
    STARBIT_ASSIGN_OR_RETURN(args[i], subject == nullptr
                                          ? MakeCast(args[i], TypeId::kBoolean)
                                          : MakeCompare(CompareOp::kEqual, subject, args[i]));
  }
  return MakeCase(std::move(args));
}

ExprPtr TakeFirst(std::vector<ExprPtr>& args) {
  ExprPtr first = std::move(args[0]);
  args.erase(args.begin());
  return first;
}

StatusOr<ExprPtr> ApplyFunction(const ast::Expr& call, std::vector<ExprPtr> args) {
  StatusOr<ExprPtr> result = SameName(call.text, "coalesce") && !args.empty()
                                 ? MakeCoalesce(std::move(args))
                                 : MakeCall(call.text, std::move(args));
  if (absl::IsNotFound(result.status())) return CheckFunctionExists(call.text);
  if (call.distinct) return InvalidArgument("DISTINCT needs an aggregate function");
  return result;
}

}  // namespace

Status CheckFunctionExists(std::string_view name) {
  if (!absl::IsNotFound(MakeCall(name, {}).status())) return OkStatus();
  std::vector<std::string_view> names = FunctionNames();
  names.insert(names.end(), {"coalesce", "count", "sum", "min", "max", "avg"});
  return InvalidArgument("there is no function ", QuoteName(name), SuggestNearest(name, names));
}

StatusOr<ExprPtr> ApplyOperator(const ast::Expr& expr, std::vector<ExprPtr> args) {
  switch (expr.kind) {
    case Kind::kCast:
      return MakeCast(std::move(args[0]), expr.type);
    case Kind::kCompare:
      return MakeCompare(expr.op, std::move(args[0]), std::move(args[1]));
    case Kind::kAnd:
    case Kind::kOr:
    case Kind::kNot:
      return ApplyLogic(expr.kind, std::move(args));
    case Kind::kIsNull:
      return MakeIsNull(std::move(args[0]));
    case Kind::kIn: {
      ExprPtr input = TakeFirst(args);
      return MakeIn(std::move(input), std::move(args));
    }
    case Kind::kBetween:
      return ApplyBetween(args[0], args[1], args[2]);
    case Kind::kCase:
      return ApplyCase(nullptr, std::move(args));
    case Kind::kSimpleCase: {
      const ExprPtr subject = TakeFirst(args);
      return ApplyCase(subject, std::move(args));
    }
    case Kind::kExtract:
      return MakeExtract(expr.text, std::move(args[0]));
    case Kind::kCall:
      return ApplyFunction(expr, std::move(args));
    default:
      STARBIT_UNREACHABLE();
  }
}

}  // namespace starbit

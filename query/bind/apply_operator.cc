#include "query/bind/apply_operator.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compute/expr/expr_builder.h"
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

// The functions that are a CASE or a COALESCE, and so evaluate only what a row needs.
constexpr auto kCoalesceNames = std::to_array<std::string_view>({"coalesce", "ifnull", "nvl"});
constexpr auto kCaseNames = std::to_array<std::string_view>({"if", "iif"});

bool IsAmong(std::string_view name, std::span<const std::string_view> names) {
  return std::any_of(names.begin(), names.end(),
                     [&](std::string_view other) { return SameName(name, other); });
}

bool NeedsNestedTypes(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"list", "unnest", "split", "string_split", "str_split", "string_to_array", "histogram",
       "regexp_split_to_array", "regexp_extract_all", "json_keys", "json_each", "from_json",
       "json_transform", "row_to_json", "flatten", "map", "range", "generate_series"});
  return IsAmong(name, kNames) ||
         IsAmong(name.substr(0, name.find('_')),
                 std::to_array<std::string_view>({"list", "array", "struct", "map"}));
}

StatusOr<ExprPtr> ApplyFunction(std::string_view name, std::vector<ExprPtr> args) {
  if (IsAmong(name, kCoalesceNames)) return MakeCoalesce(std::move(args));
  if (SameName(name, "typeof") && args.size() == 1) {
    return MakeCast(MakeConstant(Value::Varchar(args[0]->type.ToString())), TypeId::kVarchar);
  }
  if (!IsAmong(name, kCaseNames)) return MakeCall(name, std::move(args));
  if (args.size() != 3) return InvalidArgument(name, " takes 3 arguments, not ", args.size());
  return ApplyCase(nullptr, std::move(args));
}

}  // namespace

Status CheckFunctionExists(std::string_view name) {
  if (!absl::IsNotFound(ApplyFunction(name, {}).status())) return OkStatus();
  if (NeedsNestedTypes(name))
    return InvalidArgument(name, " is not supported, since lists, structs and maps are not");
  if (SameName(name, "columns")) return InvalidArgument("COLUMNS is not supported, but in UNPIVOT");
  if (SameName(name, "rand"))
    return InvalidArgument("there is no function rand", Remedy("did you mean random?"));
  std::vector<std::string_view> names = FunctionNames();
  for (const auto& more : {AggregateNames(), WindowFunctionNames()}) {
    names.insert(names.begin(), more.begin(), more.end());
  }
  names.insert(names.end(), kCoalesceNames.begin(), kCoalesceNames.end());
  names.insert(names.end(), {"random", "uuid", "nextval", "currval", "version"});
  // Among so many names, one is always somewhat like it.
  return InvalidArgument("there is no function ", QuoteName(name),
                         SuggestNearest(name, names, /*letters_per_typo=*/name.size() < 4 ? 3 : 4));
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
      if (args.empty()) return MakeConstant(Value::Boolean(false));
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
    case Kind::kTryCast:
      return MakeTryCast(std::move(args[0]), expr.type);
    case Kind::kInterval:
      return MakeInterval(std::move(args[0]), expr.text);
    case Kind::kCall: {
      StatusOr<ExprPtr> call = ApplyFunction(expr.text, std::move(args));
      if (absl::IsNotFound(call.status())) return CheckFunctionExists(expr.text);
      return call;
    }
    default:
      STARBIT_UNREACHABLE();
  }
}

}  // namespace starbit

#include "compute/functions/function.h"

#include <algorithm>
#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include "base/fork.h"
#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"

namespace starbit {
namespace {

using FunctionsByName = absl::flat_hash_map<std::string_view, const Function*>;

FunctionsByName ListFunctions() {
  FunctionsByName registry;
  for (const auto family :
       {ArithmeticFunctions(), ByteFunctions(), ChoiceFunctions(), DateFunctions(),
        DateFormatFunctions(), DateMathFunctions(), IntegerFunctions(), IntervalFunctions(),
        JsonFunctions(), LikeFunctions(), MathFunctions(), RealFunctions(), RegexpFunctions(),
        SimilarityFunctions(), StringFunctions(), StringEditFunctions(), TextFormatFunctions(),
        ZoneFunctions()}) {
    for (const Function& function : family) {
      registry.emplace(function.name, &function);
      for (const std::string_view alias : function.aliases) {
        if (!alias.empty()) registry.emplace(alias, &function);
      }
    }
  }
  return registry;
}

const FunctionsByName& Registry() { return MadeOnce<ListFunctions>(); }

bool IsImplicitCast(const Expr& expr, Type to) {
  const Type from = expr.type;
  if (from == to || from.id == TypeId::kNull || IsStringLiteral(expr)) return true;
  if (to.is_integer()) return from.is_integer() || from == kWideInteger;
  if (to.id == TypeId::kDouble) return from.is_numeric();
  if (from.id == TypeId::kJson) return to.id == TypeId::kVarchar;
  return IsPointInTime(from) && IsPointInTime(to) && to.id != TypeId::kDate;
}

Status WrongArgumentCount(const Function& function, size_t count) {
  std::string wanted = StrCat(function.min_args);
  if (function.max_args == Function::kAnyCount) {
    wanted += " or more";
  } else if (function.max_args > function.min_args) {
    wanted += StrCat(" to ", function.max_args);
  }
  return InvalidArgument(function.name, " takes ", wanted,
                         function.max_args == 1 ? " argument" : " arguments", ", not ", count);
}

}  // namespace

Status Arguments::Cast(size_t position, Type type) {
  STARBIT_ASSIGN_OR_RETURN(args_[position], MakeCast(args_[position], type));
  return OkStatus();
}

Status Arguments::Coerce(size_t position, Type type) {
  return IsImplicitCast(*args_[position], type) ? Cast(position, type) : Mismatch();
}

Status Arguments::CoerceAll(std::span<const TypeId> parameters) {
  // Check first, so that an error shows the types as they were written.
  for (size_t i = 0; i < size(); ++i) {
    if (!IsImplicitCast(*args_[i], parameters[i])) return Mismatch();
  }
  for (size_t i = 0; i < size(); ++i) STARBIT_RETURN_IF_ERROR(Cast(i, parameters[i]));
  return OkStatus();
}

Status Arguments::Mismatch() const {
  std::string types;
  for (const ExprPtr& arg : args_) types += StrCat(types.empty() ? "" : ", ", arg->type.ToString());
  return InvalidArgument(function_.notation == Notation::kFunction ? "function " : "operator ",
                         function_.name, " does not take (", types, ")");
}

const Function* FindFunction(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(ToAbsl(name));
  const auto found = Registry().find(lower);
  return found == Registry().end() ? nullptr : found->second;
}

std::vector<std::string_view> FunctionNames() {
  std::vector<std::string_view> names;
  for (const auto& [name, function] : Registry()) {
    if (function->notation == Notation::kFunction && name[0] != '$') names.push_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

StatusOr<ExprPtr> BindCall(const Function& function, std::vector<ExprPtr> args) {
  if (args.size() < function.min_args || args.size() > function.max_args) {
    return WrongArgumentCount(function, args.size());
  }
  if (function.expand != nullptr) return function.expand(std::move(args));
  Arguments arguments(function, args);
  STARBIT_ASSIGN_OR_RETURN(const Type type, function.bind(arguments));
  return std::make_shared<const Expr>(
      Expr{.kind = ExprKind::kCall, .type = type, .args = std::move(args), .function = &function});
}

}  // namespace starbit

// Functions that return one of their arguments, and have their own rules for NULL.

#include <algorithm>
#include <memory>
#include <utility>

#include "compute/eval/cast.h"
#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "compute/functions/function.h"

namespace starbit {
namespace {

StatusOr<Type> BindExtreme(Arguments& args) { return UnifyTypes(args.all()); }

// kOrder is -1 for the least and 1 for the greatest.
template <int kOrder>
void ExtremeOfIntegers(Operands args, std::span<int64_t> best) {
  std::fill(best.begin(), best.end(), kOrder > 0 ? INT64_MIN : INT64_MAX);
  for (const Operand& arg : args) {
    const OperandReader<int64_t> values(arg);
    for (size_t i = 0; i < best.size(); ++i) {
      best[i] = kOrder > 0 ? std::max(best[i], values[i]) : std::min(best[i], values[i]);
    }
  }
}

// NULL arguments are passed over.
template <int kOrder>
Status Extreme(Operands args, Vector& result) {
  const size_t size = result.size();
  const auto has_nulls = [](const Operand& arg) { return arg.values.nulls() != nullptr; };
  if (result.type().representation() == Representation::kInt64 &&
      std::none_of(args.begin(), args.end(), has_nulls)) {
    ExtremeOfIntegers<kOrder>(args, {result.mutable_data<int64_t>(), size});
    return OkStatus();
  }
  uint8_t* nulls = result.mutable_nulls();
  std::fill_n(nulls, size, 1);
  VisitRepresentation(result.type(), [&]<typename T>(T) {
    T* best = result.mutable_data<T>();
    std::fill_n(best, size, T{});
    for (const Operand& arg : args) {
      const OperandReader<T> values(arg);
      for (size_t i = 0; i < size; ++i) {
        if (arg.IsNull(i)) continue;
        best[i] =
            nulls[i] != 0 || CompareScalars(values[i], best[i]) == kOrder ? values[i] : best[i];
        nulls[i] = 0;
      }
    }
  });
  if (result.type().is_string()) {
    result.Retain(std::make_shared<std::vector<Operand>>(args.begin(), args.end()));
  }
  return OkStatus();
}

StatusOr<ExprPtr> MakeEquality(Type a, Type b) {
  return MakeCompare(CompareOp::kEqual, MakeColumn(0, a), MakeColumn(1, b));
}

StatusOr<Type> BindNullIf(Arguments& args) {
  if (IsStringLiteral(args[1]) && args.type(0).id != TypeId::kNull) {
    STARBIT_RETURN_IF_ERROR(args.Cast(1, args.type(0)));
  }
  STARBIT_RETURN_IF_ERROR(MakeEquality(args.type(0), args.type(1)).status());
  return args.type(0);
}

// Not a CASE, which would repeat its first argument, and so double in size with each nesting.
Status NullIf(Operands args, Vector& result) {
  const size_t size = result.size();
  Chunk pair{.rows = size};
  for (const Operand& arg : args) {
    pair.columns.push_back(arg.is_constant ? Vector::Repeat(arg.Get(0), size) : arg.values);
  }
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr equality, MakeEquality(args[0].type(), args[1].type()));
  const Buffer equal_rows(size * sizeof(uint32_t));
  STARBIT_ASSIGN_OR_RETURN(
      const size_t count,
      Evaluator(equality, std::array<ColumnId, 2>{0, 1}).Select(pair, equal_rows.as<uint32_t>()));
  const Vector& first = pair.columns[0];
  if (count > 0) {
    uint8_t* nulls = result.mutable_nulls();
    if (first.nulls() != nullptr) std::copy_n(first.nulls(), size, nulls);
    for (const uint32_t row : RowSpan(equal_rows.as<uint32_t>(), count)) nulls[row] = 1;
    pair.columns[0].ShareNulls(result);
  }
  result = first;
  return OkStatus();
}

bool NullIfCanFail(const Expr& call) {
  return CanFail(**MakeEquality(call.args[0]->type, call.args[1]->type));
}

StatusOr<Type> BindTryCast(Arguments& args) {
  if (!CastExists(args.type(0), args.type(1))) return args.Mismatch();
  return args.type(1);
}

Status TryCast(Operands args, Vector& result) {
  STARBIT_ASSIGN_OR_RETURN(const Operand cast,
                           CastOperand(args[0], result.type(), OnFailure::kNull));
  result = cast.is_constant ? Vector::Repeat(cast.Get(0), result.size()) : cast.values;
  return OkStatus();
}

constexpr auto kChoiceFunctions = std::to_array<Function>({
    {kTryCastFunction, 2, 2, BindTryCast, TryCast, nullptr, true, Notation::kTryCast},
    {.name = "greatest",
     .min_args = 1,
     .max_args = Function::kAnyCount,
     .bind = BindExtreme,
     .kernel = Extreme<1>,
     .sees_nulls = true},
    {.name = "least",
     .min_args = 1,
     .max_args = Function::kAnyCount,
     .bind = BindExtreme,
     .kernel = Extreme<-1>,
     .sees_nulls = true},
    {.name = "nullif",
     .min_args = 2,
     .max_args = 2,
     .bind = BindNullIf,
     .kernel = NullIf,
     .can_fail = NullIfCanFail,
     .sees_nulls = true},
});

}  // namespace

std::span<const Function> ChoiceFunctions() { return kChoiceFunctions; }

}  // namespace starbit

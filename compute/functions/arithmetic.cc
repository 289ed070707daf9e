// The operators +, -, *, /, // and %. A call keeps its operands' own types; the kernel converts.

#include <algorithm>
#include <cmath>

#include "compute/eval/cast.h"
#include "compute/eval/simd_loops.h"
#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "compute/functions/fill_rows.h"
#include "compute/functions/function.h"
#include "compute/text/text.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

using Op = ArithmeticOp;

// Gives a NULL or an integer literal the type of the other operand.
Status AdaptLiterals(Arguments& args) {
  if (args[0].is_literal && args[1].is_literal) return OkStatus();
  for (const size_t side : {0, 1}) {
    const Type other = args.type(1 - side);
    if (args.type(side).id == TypeId::kNull) {
      STARBIT_RETURN_IF_ERROR(args.Cast(side, other.is_numeric() ? other : TypeId::kBigInt));
    } else if (IsIntegerLiteralWithin(args[side], other)) {
      return args.Cast(side, other);
    }
  }
  return OkStatus();
}

StatusOr<Type> DateResultType(Op op, const Arguments& args) {
  const Type a = args.type(0);
  const Type b = args.type(1);
  const auto is_days = [](Type type) { return type.is_integer() && type.id != TypeId::kUBigInt; };
  if (op == Op::kSubtract && a == b) return Type(TypeId::kBigInt);
  if ((op == Op::kSubtract && is_days(b)) || (op == Op::kAdd && (is_days(a) || is_days(b)))) {
    return Type(TypeId::kDate);
  }
  return args.Mismatch();
}

StatusOr<Type> DecimalProductType(Type a, Type b) {
  const int scale = a.scale + b.scale;
  if (scale > Type::kMaxPrecision) {
    return OutOfRange("the product of ", a.ToString(), " and ", b.ToString(), " needs ", scale,
                      " digits after the point, and a DECIMAL has at most 38");
  }
  // A product of 64-bit values stays in 64 bits, and is checked for overflow.
  constexpr int kNarrow = Type::kMaxInt64Precision;
  const int a_digits = WholeDigits(a) + a.scale;
  const int b_digits = WholeDigits(b) + b.scale;
  const bool narrow = std::max(a_digits, b_digits) <= kNarrow && scale < kNarrow;
  return Type::Decimal(std::min(a_digits + b_digits, narrow ? kNarrow : Type::kMaxPrecision),
                       scale);
}

StatusOr<Type> NumericResultType(Op op, Type a, Type b) {
  STARBIT_ASSIGN_OR_RETURN(const Type common, CommonType(a, b));
  if (common.is_floating()) return common;
  if (a.is_integer() && b.is_integer()) {
    return common == a || common == b || common == kWideInteger ? common : TypeId::kBigInt;
  }
  if (op == Op::kMultiply) return DecimalProductType(a, b);
  if (op == Op::kModulo) return common;
  if (op == Op::kDivide) return common == kWideInteger ? common : TypeId::kDouble;
  return DecimalWith(WholeDigits(common) + 1, common.scale);
}

template <Op kOp>
StatusOr<Type> BindArithmetic(Arguments& args) {
  if (IsIntervalArithmetic(args.type(0), args.type(args.size() - 1))) {
    return BindIntervalArithmetic(kOp, args);
  }
  if (args.size() == 1) {
    if (args.type(0).id == TypeId::kNull) STARBIT_RETURN_IF_ERROR(args.Cast(0, TypeId::kBigInt));
    if (!args.type(0).is_numeric()) return args.Mismatch();
    return args.type(0);
  }
  STARBIT_RETURN_IF_ERROR(AdaptLiterals(args));
  const Type a = args.type(0);
  const Type b = args.type(1);
  if (a.id == TypeId::kDate || b.id == TypeId::kDate) return DateResultType(kOp, args);
  if (!a.is_numeric() || !b.is_numeric()) return args.Mismatch();
  return NumericResultType(kOp, a, b);
}

StatusOr<Type> BindRealDivision(Arguments& args) {
  STARBIT_ASSIGN_OR_RETURN(const Type type, BindArithmetic<Op::kDivide>(args));
  return type.is_floating() || type.id == TypeId::kInterval ? type : TypeId::kDouble;
}

bool ArithmeticCanFail(Op op, const Expr& call) {
  const Type type = call.type;
  if (!type.is_numeric()) return true;
  if (type.is_floating() && op != Op::kDivide) return false;
  if (op == Op::kDivide || op == Op::kModulo) {
    const Value& divisor = call.args[1]->value;  // Reads as zero unless it is a constant.
    const bool positive = divisor.As<Int128>() > 0 || divisor.As<double>() > 0;
    return !positive || (type.precision == Type::kMaxPrecision && type.scale > 0);
  }
  if (type.id != TypeId::kDecimal) return true;
  if (call.args.size() == 1) return false;
  const int a = WholeDigits(call.args[0]->type);
  const int b = WholeDigits(call.args[1]->type);
  return WholeDigits(type) < (op == Op::kMultiply ? a + b : std::max(a, b) + 1);
}

// The type in which an operand enters an operation whose result has type `result`.
Type WorkingType(Op op, Type operand, Type result) {
  if (result.is_floating()) return result;
  const int scale = op == Op::kMultiply ? operand.scale : result.scale;
  if (scale == operand.scale && operand.representation() == result.representation()) return operand;
  return op == Op::kMultiply ? Type::Decimal(Type::kMaxPrecision, scale) : result;
}

Status RowError(Op op, Operands args, size_t row, Type type) {
  constexpr std::array kSymbols = {" + ", " - ", " * ", " // ", " % "};
  const Value right = args[1].Get(row);
  const std::string operation = StrCat(ToSqlLiteral(args[0].Get(row)),
                                       kSymbols[static_cast<size_t>(op)], ToSqlLiteral(right));
  if (op >= Op::kDivide && (type.is_floating() || right.As<Int128>() == 0)) {
    return InvalidArgument("division by zero: ", operation);
  }
  return OutOfRange("overflow: ", operation, " is out of range for ", type.ToString());
}

void FillReals(Op op, const Operand& a, const Operand& b, Vector& result) {
  auto* out = result.mutable_data<double>();
  const size_t size = result.size();
  if (op == Op::kModulo) {
    const OperandReader<double> left(a);
    const OperandReader<double> right(b);
    for (size_t i = 0; i < size; ++i) out[i] = std::fmod(left[i], right[i]);
  } else {
    FillRealArithmetic(op, a, b, result);
  }
  if (result.type().id != TypeId::kFloat) return;
  for (size_t i = 0; i < size; ++i) out[i] = static_cast<float>(out[i]);
}

// These two return the first row that fails, or kNoRow.
size_t ComputeReals(Op op, const Operand& a, const Operand& b, Vector& result) {
  if (op == Op::kDivide) {
    const OperandReader<double> divisors(b);
    for (size_t i = 0; i < result.size(); ++i) {
      if (divisors[i] == 0 && !result.IsNull(i)) return i;
    }
  }
  FillReals(op, a, b, result);
  return kNoRow;
}

template <typename T>
size_t ComputeExact(Op op, const Operand& a, const Operand& b, Vector& result) {
  const auto fill = [&](auto operation) {
    return FillRowsChecked<T>(
        result, [=, x = OperandReader<T>(a), y = OperandReader<T>(b)](size_t i, Int128& out) {
          return operation(x[i], y[i], out);
        });
  };
  switch (op) {
    case Op::kAdd:
      return fill(
          [](Int128 x, Int128 y, Int128& out) { return !__builtin_add_overflow(x, y, &out); });
    case Op::kSubtract:
      return fill(
          [](Int128 x, Int128 y, Int128& out) { return !__builtin_sub_overflow(x, y, &out); });
    case Op::kMultiply:
      return fill([](T x, T y, Int128& out) { return TryMultiply(x, y, out); });
    // The processor traps on the least value divided by -1.
    case Op::kDivide:
      return fill([](T x, T y, Int128& out) {
        if (y != 0) out = y == -1 ? -Int128{x} : x / y;
        return y != 0;
      });
    case Op::kModulo:
      return fill([](T x, T y, Int128& out) {
        if (y != 0) out = y == -1 ? 0 : x % y;
        return y != 0;
      });
  }
  STARBIT_UNREACHABLE();
}

Status ComputeBinary(Op op, Operands args, Vector& result) {
  const Type type = result.type();
  STARBIT_ASSIGN_OR_RETURN(const Operand a,
                           CastOperand(args[0], WorkingType(op, args[0].type(), type)));
  STARBIT_ASSIGN_OR_RETURN(const Operand b,
                           CastOperand(args[1], WorkingType(op, args[1].type(), type)));
  size_t failed = kNoRow;
  if (type.is_floating()) {
    failed = ComputeReals(op, a, b, result);
  } else if (type.representation() == Representation::kInt128) {
    failed = ComputeExact<Int128>(op, a, b, result);
  } else if (!TryInt64Arithmetic(op, a, b, result)) {
    failed = ComputeExact<int64_t>(op, a, b, result);
  }
  return failed == kNoRow ? OkStatus() : RowError(op, args, failed, type);
}

Status ComputeSign(Op op, const Operand& input, Vector& result) {
  const Type type = result.type();
  if (op == Op::kAdd) {
    result = input.values;
    return OkStatus();
  }
  // Subtracting from -0 negates a floating zero too.
  const Value zero = type.is_floating() ? Value::Of(type, -0.0) : Value::Of(type, 0);
  return ComputeBinary(Op::kSubtract, std::array{ConstantOperand(zero), input}, result);
}

Status DivideReals(Operands args, Vector& result) {
  if (!result.type().is_floating()) return ComputeIntervalArithmetic(Op::kDivide, args, result);
  STARBIT_ASSIGN_OR_RETURN(const Operand a, CastOperand(args[0], result.type()));
  STARBIT_ASSIGN_OR_RETURN(const Operand b, CastOperand(args[1], result.type()));
  FillReals(Op::kDivide, a, b, result);
  return OkStatus();
}

template <Op kOp>
constexpr Function Operator(std::string_view symbol) {
  const bool is_sum = kOp == Op::kAdd || kOp == Op::kSubtract;
  return {.name = symbol,
          .min_args = is_sum ? 1U : 2U,
          .max_args = 2,
          .bind = BindArithmetic<kOp>,
          .kernel =
              [](Operands args, Vector& result) {
                if (IsIntervalArithmetic(args[0].type(), args.back().type())) {
                  return ComputeIntervalArithmetic(kOp, args, result);
                }
                return args.size() == 1 ? ComputeSign(kOp, args[0], result)
                                        : ComputeBinary(kOp, args, result);
              },
          .can_fail = [](const Expr& call) { return ArithmeticCanFail(kOp, call); },
          .notation = is_sum ? Notation::kSum : Notation::kProduct};
}

constexpr auto kArithmeticFunctions = std::to_array<Function>({
    Operator<Op::kAdd>("+"),
    Operator<Op::kSubtract>("-"),
    Operator<Op::kMultiply>("*"),
    Operator<Op::kDivide>("//"),
    Operator<Op::kModulo>("%"),
    {"/", 2, 2, BindRealDivision, DivideReals,
     [](const Expr& call) { return !call.type.is_floating(); }, false, Notation::kProduct},
});

}  // namespace

std::span<const Function> ArithmeticFunctions() { return kArithmeticFunctions; }

}  // namespace starbit

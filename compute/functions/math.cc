#include <algorithm>
#include <cmath>

#include "compute/eval/cast.h"
#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "compute/functions/fill_rows.h"
#include "compute/functions/function.h"
#include "compute/text/text.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

template <typename Map>
Status MapReals(const Operand& input, Vector& result, Map map) {
  FillRows<double>(result, [=, in = OperandReader<double>(input), type = result.type()](size_t i) {
    return RoundToType(map(in[i], i), type);
  });
  return OkStatus();
}

// `map(value, row, out)` returns false on overflow. Requires: one representation for both.
template <typename Map>
Status MapExact(std::string_view name, const Operand& input, Vector& result, Map map) {
  const size_t failed = VisitIntegerRepresentation(result.type(), [&]<typename T>(T) {
    return FillRowsChecked<T>(result, [=, in = OperandReader<T>(input)](size_t i, Int128& out) {
      return map(in[i], i, out);
    });
  });
  if (failed == kNoRow) return OkStatus();
  return OutOfRange("overflow: ", name, " of ", ToText(input.Get(failed)), " is out of range for ",
                    result.type().ToString());
}

StatusOr<Type> BindNumber(Arguments& args) {
  if (args.type(0).id == TypeId::kNull) STARBIT_RETURN_IF_ERROR(args.Cast(0, TypeId::kBigInt));
  if (!args.type(0).is_numeric()) return args.Mismatch();
  return args.type(0);
}

Status Abs(Operands args, Vector& result) {
  if (result.type().is_floating()) {
    return MapReals(args[0], result, [](double x, size_t) { return std::abs(x); });
  }
  return MapExact("abs", args[0], result, [](Int128 x, size_t, Int128& out) {
    out = x < 0 ? -x : x;
    return true;
  });
}

bool AbsCanFail(const Expr& call) { return call.type.is_integer(); }

StatusOr<Type> BindFloorOrCeil(Arguments& args) {
  STARBIT_ASSIGN_OR_RETURN(const Type type, BindNumber(args));
  if (type.id == TypeId::kDecimal) return Type::Decimal(type.precision, 0);
  if (type.is_integer()) STARBIT_RETURN_IF_ERROR(args.Cast(0, TypeId::kDouble));
  return args.type(0);
}

template <bool kUp>
Status FloorOrCeil(Operands args, Vector& result) {
  if (result.type().is_floating()) {
    return MapReals(args[0], result,
                    [](double x, size_t) { return kUp ? std::ceil(x) : std::floor(x); });
  }
  const Int128 unit = PowerOfTen(args[0].type().scale);
  return MapExact(
      kUp ? "ceil" : "floor", args[0], result, [=]<typename T>(T x, size_t, Int128& out) {
        out = kUp ? DivideUp(x, static_cast<T>(unit)) : DivideDown(x, static_cast<T>(unit));
        return true;
      });
}

StatusOr<Type> BindRound(Arguments& args) {
  STARBIT_ASSIGN_OR_RETURN(Type type, BindNumber(args));
  if (args.size() == 2) STARBIT_RETURN_IF_ERROR(args.Coerce(1, TypeId::kBigInt));
  if (type.is_integer() && BoundsOf(type).min == 0) {
    type = type.id == TypeId::kUBigInt ? kWideInteger : TypeId::kBigInt;
    STARBIT_RETURN_IF_ERROR(args.Cast(0, type));
  }
  if (type.id != TypeId::kDecimal) return type;
  if (args.size() == 1) return Type::Decimal(type.precision, 0);
  if (args[1].kind != ExprKind::kConstant) {
    if (type == kWideInteger) return type;
    return InvalidArgument("rounding a DECIMAL needs a constant number of digits");
  }
  const auto digits = args[1].value.As<int64_t>();
  if (digits < 0 && type.scale == 0) return DecimalWith(type.precision + 1, 0);
  return Type::Decimal(type.precision,
                       static_cast<int>(std::clamp<int64_t>(digits, 0, type.scale)));
}

enum class Rounding : bool { kNearest, kTowardsZero };

// As std::round and std::trunc, which are calls of the C library. Without branches, it vectorizes.
template <Rounding kRounding>
double WholeOf(double value) {
  constexpr double kNudge = kRounding == Rounding::kNearest ? 0x1.fffffffffffffp-2 : 0;
  constexpr double kLeastWithoutFraction = 0x1p52;
  const double nudged = std::abs(value) + kNudge;
  const double nearest = nudged + kLeastWithoutFraction - kLeastWithoutFraction;
  const double whole = std::copysign(nearest - (nearest > nudged ? 1.0 : 0.0), value);
  return std::abs(value) < kLeastWithoutFraction ? whole : value;
}

template <Rounding kRounding>
double RoundReal(double value, int64_t digits) {
  const auto whole = [](double x) { return WholeOf<kRounding>(x); };
  if (digits == 0 || !std::isfinite(value)) return whole(value);
  const double unit = std::pow(10.0, std::abs(static_cast<double>(digits)));
  const double rounded = digits > 0 ? whole(value * unit) / unit : whole(value / unit) * unit;
  if (std::isfinite(rounded)) return rounded;
  return digits > 0 ? value : 0;
}

template <Rounding kRounding>
bool RoundExact(Int128 value, int scale, int64_t digits, Int128& out) {
  if (digits >= scale || digits < scale - Type::kMaxPrecision) {
    out = digits >= scale ? value : 0;
    return true;
  }
  const Int128 unit = PowerOfTen(scale - static_cast<int>(digits));
  out = kRounding == Rounding::kNearest ? DivideNearest(value, unit) : value / unit;
  return digits >= 0 || TryMultiply(out, PowerOfTen(-static_cast<int>(digits)), out);
}

template <Rounding kRounding>
Status Round(Operands args, Vector& result) {
  const Operand digits_operand = args.size() == 2 ? args[1] : ConstantOperand(Value::BigInt(0));
  const OperandReader<int64_t> digits(digits_operand);
  if (result.type().is_floating() && args.size() == 1) {
    return MapReals(args[0], result, [](double x, size_t) { return WholeOf<kRounding>(x); });
  }
  if (result.type().is_floating()) {
    return MapReals(args[0], result,
                    [=](double x, size_t i) { return RoundReal<kRounding>(x, digits[i]); });
  }
  const int scale = args[0].type().scale;
  STARBIT_ASSIGN_OR_RETURN(const Operand input,
                           CastOperand(args[0], scale == 0 ? result.type() : args[0].type()));
  return MapExact("round", input, result, [=](Int128 x, size_t i, Int128& out) {
    return RoundExact<kRounding>(x, scale, digits[i], out);
  });
}

// Only rounding to tens or more can carry a value out of its type.
bool RoundCanFail(const Expr& call) {
  if (call.type.is_floating() || call.args.size() == 1) return false;
  return call.args[1]->kind != ExprKind::kConstant || call.args[1]->value.As<int64_t>() < 0;
}

StatusOr<Type> BindSign(Arguments& args) {
  STARBIT_RETURN_IF_ERROR(BindNumber(args).status());
  return Type(TypeId::kTinyInt);
}

Status Sign(Operands args, Vector& result) {
  VisitRepresentation(args[0].type(), [&]<typename T>(T zero) {
    FillRows<int64_t>(result, [=, in = OperandReader<T>(args[0])](size_t i) {
      return int{in[i] > zero} - int{in[i] < zero};
    });
  });
  return OkStatus();
}

StatusOr<ExprPtr> ExpandModulo(std::vector<ExprPtr> args) { return MakeCall("%", std::move(args)); }

StatusOr<Type> BindRescale(Arguments& args) {
  const auto scale = args[1].value.As<int64_t>();
  if (!IsExactNumber(args.type(0)) || scale <= args.type(0).scale || scale > Type::kMaxPrecision) {
    return args.Mismatch();
  }
  STARBIT_RETURN_IF_ERROR(args.Cast(0, Type::Decimal(Type::kMaxPrecision, args.type(0).scale)));
  return Type::Decimal(Type::kMaxPrecision, static_cast<int>(scale));
}

Status Rescale(Operands args, Vector& result) {
  const int digits = result.type().scale - args[0].type().scale;
  FillRows<Int128>(result, [=, in = OperandReader<Int128>(args[0])](size_t i) {
    return ScaleUpSaturating(in[i], digits);
  });
  return OkStatus();
}

StatusOr<Type> BindAverage(Arguments& args) {
  if (!IsExactNumber(args.type(0))) return args.Mismatch();
  STARBIT_RETURN_IF_ERROR(args.Cast(0, Type::Decimal(Type::kMaxPrecision, args.type(0).scale)));
  STARBIT_RETURN_IF_ERROR(args.Cast(1, TypeId::kBigInt));
  return Type(TypeId::kDouble);
}

Status Average(Operands args, Vector& result) {
  const OperandReader<Int128> sums(args[0]);
  const OperandReader<int64_t> counts(args[1]);
  FillRows<double>(result, [=, scale = args[0].type().scale](size_t i) {
    return ExactAverage(static_cast<long double>(sums[i]), scale, counts[i]);
  });
  return OkStatus();
}

constexpr auto kMathFunctions = std::to_array<Function>({
    {"abs", 1, 1, BindNumber, Abs, AbsCanFail},
    {.name = "ceil",
     .min_args = 1,
     .max_args = 1,
     .bind = BindFloorOrCeil,
     .kernel = FloorOrCeil<true>,
     .aliases = {"ceiling"}},
    {"floor", 1, 1, BindFloorOrCeil, FloorOrCeil<false>},
    {"round", 1, 2, BindRound, Round<Rounding::kNearest>, RoundCanFail},
    {"trunc", 1, 2, BindRound, Round<Rounding::kTowardsZero>},
    {"sign", 1, 1, BindSign, Sign},
    {.name = "mod", .min_args = 2, .max_args = 2, .expand = ExpandModulo},
    {kAverageFunction, 2, 2, BindAverage, Average, nullptr, false, Notation::kImplicit},
    {.name = kRescaleFunction,
     .min_args = 2,
     .max_args = 2,
     .bind = BindRescale,
     .kernel = Rescale,
     .notation = Notation::kImplicit},
});

}  // namespace

std::span<const Function> MathFunctions() { return kMathFunctions; }

}  // namespace starbit

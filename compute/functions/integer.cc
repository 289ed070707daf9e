// Functions of integers and their bits.

#include <array>
#include <bit>
#include <functional>
#include <numeric>

#include "compute/expr/type_rules.h"
#include "compute/functions/fill_rows.h"
#include "compute/functions/map_rows.h"
#include "compute/text/text.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

StatusOr<Type> BindIntegers(Arguments& args) {
  for (size_t i = 0; i < args.size(); ++i) {
    if (args.type(i).id == TypeId::kNull) STARBIT_RETURN_IF_ERROR(args.Cast(i, TypeId::kBigInt));
    if (!args.type(i).is_integer()) return args.Mismatch();
  }
  STARBIT_ASSIGN_OR_RETURN(const Type type, UnifyTypes(args.all()));
  if (!type.is_integer()) return args.Mismatch();
  return type;
}

StatusOr<Type> BindBitCount(Arguments& args) {
  STARBIT_RETURN_IF_ERROR(BindIntegers(args).status());
  return Type(TypeId::kTinyInt);
}

template <typename Combine>
Status CombineBits(Operands args, Vector& result) {
  VisitIntegerRepresentation(result.type(), [&]<typename T>(T) {
    FillRows<T>(result, [a = OperandReader<T>(args[0]), b = OperandReader<T>(args[1])](size_t i) {
      return Combine()(a[i], b[i]);
    });
  });
  return OkStatus();
}

Status InvertBits(Operands args, Vector& result) {
  const IntegerBounds bounds = BoundsOf(result.type());
  const Operand ones = ConstantOperand(Value::Of(result.type(), bounds.min + bounds.max));
  return CombineBits<std::bit_xor<>>(std::array{args[0], ones}, result);
}

Status CountBits(Operands args, Vector& result) {
  const IntegerBounds bounds = BoundsOf(args[0].type());
  const auto mask = static_cast<uint64_t>(bounds.max - bounds.min);
  VisitIntegerRepresentation(args[0].type(), [&]<typename T>(T) {
    FillRows<int64_t>(result, [mask, in = OperandReader<T>(args[0])](size_t i) {
      return std::popcount(static_cast<uint64_t>(in[i]) & mask);
    });
  });
  return OkStatus();
}

Status ShiftRight(Operands args, Vector& result) {
  const IntegerBounds bounds = BoundsOf(result.type());
  const int width = std::popcount(static_cast<uint64_t>(bounds.max - bounds.min));
  VisitIntegerRepresentation(result.type(), [&]<typename T>(T) {
    FillRows<T>(result, [=, a = OperandReader<T>(args[0]), b = OperandReader<T>(args[1])](
                            size_t i) { return b[i] < 0 || b[i] >= width ? 0 : a[i] >> b[i]; });
  });
  return OkStatus();
}

Status ShiftLeft(Operands args, Vector& result) {
  const size_t failed = VisitIntegerRepresentation(result.type(), [&]<typename T>(T) {
    return FillRowsChecked<T>(result, [a = OperandReader<T>(args[0]),
                                       b = OperandReader<T>(args[1])](size_t i, Int128& out) {
      if (a[i] < 0 || b[i] < 0 || b[i] >= 64) return a[i] == 0 && b[i] >= 0;
      out = Int128{a[i]} << b[i];
      return true;
    });
  });
  if (failed == kNoRow) return OkStatus();
  return OutOfRange("overflow: ", ToText(args[0].Get(failed)), " << ", ToText(args[1].Get(failed)),
                    " is out of range for ", result.type().ToString());
}

template <bool kMultiple>
StatusOr<int64_t> CommonDivisorOrMultiple(int64_t a, int64_t b) {
  const uint64_t divisor =
      std::gcd(static_cast<uint64_t>(Magnitude(a)), static_cast<uint64_t>(Magnitude(b)));
  const UInt128 result =
      kMultiple && divisor != 0 ? Magnitude(a) / divisor * Magnitude(b) : divisor;
  if (result <= INT64_MAX) return static_cast<int64_t>(result);
  return OutOfRange("overflow: the ", kMultiple ? "lcm" : "gcd", " of ", a, " and ", b,
                    " is out of range for BIGINT");
}

constexpr Function BitOperator(std::string_view symbol, size_t operands,
                               decltype(Function::kernel) kernel,
                               decltype(Function::can_fail) can_fail = nullptr) {
  return {symbol, operands, operands, BindIntegers, kernel, can_fail, false, Notation::kBitwise};
}

constexpr TypeId kWhole = TypeId::kBigInt;

constexpr auto kIntegerFunctions = std::to_array<Function>({
    BitOperator("&", 2, CombineBits<std::bit_and<>>),
    BitOperator("|", 2, CombineBits<std::bit_or<>>),
    BitOperator("~", 1, InvertBits),
    BitOperator("<<", 2, ShiftLeft, AlwaysCanFail),
    BitOperator(">>", 2, ShiftRight),
    {"xor", 2, 2, BindIntegers, CombineBits<std::bit_xor<>>},
    {"bit_count", 1, 1, BindBitCount, CountBits},
    RowByRow<CommonDivisorOrMultiple<false>, kWhole, kWhole, kWhole>("gcd"),
    RowByRow<CommonDivisorOrMultiple<true>, kWhole, kWhole, kWhole>("lcm"),
});

}  // namespace

std::span<const Function> IntegerFunctions() { return kIntegerFunctions; }

}  // namespace starbit

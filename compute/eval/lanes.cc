#include "compute/eval/lanes.h"

#include <algorithm>
#include <array>

#include "compute/kernels/lists.h"
#include "compute/kernels/reals.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

bool IsInt64(Type type) { return type.representation() == Representation::kInt64; }

std::optional<IntRange> BoundsOfOperand(const Operand& operand) {
  if (!operand.is_constant || operand.values.is_narrow()) return operand.values.bounds();
  if (!IsInt64(operand.type()) || operand.IsNull(0)) return std::nullopt;
  return IntRange{*operand.values.data<int64_t>(), *operand.values.data<int64_t>()};
}

// For the caller to fill. Nullopt if `type` cannot hold all within the bounds.
std::optional<Vector> VectorWithin(Type type, size_t size, std::optional<IntegerBounds> wide) {
  if (!wide || !Encloses(BoundsOf(type), *wide)) return std::nullopt;
  const IntRange bounds = {static_cast<int64_t>(wide->min), static_cast<int64_t>(wide->max)};
  if (bounds.FitsInt32()) return Vector::Narrow(type, size, bounds);
  Vector result(type, size);
  result.set_bounds(bounds);
  return result;
}

// Works on the stored values, whatever their scales.
std::optional<Vector> TryStoredArithmetic(ArithmeticOp op, const Operand& a, const Operand& b,
                                          Type type) {
  const std::optional<IntRange> x = BoundsOfOperand(a);
  const std::optional<IntRange> y = BoundsOfOperand(b);
  if (!x || !y || (a.is_constant && b.is_constant)) return std::nullopt;
  const size_t size = a.is_constant ? b.values.size() : a.values.size();
  const bool divides = op == ArithmeticOp::kDivide || op == ArithmeticOp::kModulo;
  if (divides && !(a.values.is_narrow() && b.is_constant && y->low > 0 && y->FitsInt32())) {
    return std::nullopt;
  }
  std::optional<Vector> result =
      VectorWithin(type, size, BoundsOfArithmetic(op, Widen(*x), Widen(*y)));
  if (result) FillArithmetic(op, a, b, *result);
  return result;
}

std::optional<Operand> TryScaleUp(const Operand& input, Type type) {
  const int shift = type.scale - input.type().scale;
  if (shift <= 0) return shift == 0 ? std::optional(input) : std::nullopt;
  const Value factor = Value::BigInt(static_cast<int64_t>(PowerOfTen(shift)));
  // A constant is multiplied as a vector of one row.
  Operand rows = {input.values};
  rows.values.set_bounds(BoundsOfOperand(input));
  std::optional<Vector> scaled =
      TryStoredArithmetic(ArithmeticOp::kMultiply, rows, ConstantOperand(factor), type);
  if (!scaled) return std::nullopt;
  scaled->ShareNulls(input.values);
  return Operand{input.is_constant ? scaled->Widen() : *std::move(scaled), input.is_constant};
}

void NarrowConstant(Operand& constant, IntRange bounds) {
  Vector narrow = Vector::Narrow(constant.type(), 1, bounds);
  *narrow.mutable_data<int32_t>() = static_cast<int32_t>(bounds.low);
  narrow.ShareNulls(constant.values);
  constant.values = std::move(narrow);
}

}  // namespace

Vector DecodeNarrow(const Vector& values) {
  if (!values.is_dictionary()) return values;
  const Vector& entries = *values.dictionary();
  if (!entries.bounds() || !entries.bounds()->FitsInt32()) return values.Flatten();
  const RowSpan codes(values.codes(), values.size());
  Vector result = Vector::Narrow(values.type(), values.size(), *entries.bounds());
  GatherCodes(entries.data<int64_t>(), codes, result.mutable_data<uint32_t>());
  result.TakeNulls(entries, codes);
  return result;
}

std::optional<Vector> TryBoundedArithmetic(ArithmeticOp op, const Operand& a, const Operand& b,
                                           Type type) {
  if (!IsInt64(type) || !IsInt64(a.type()) || !IsInt64(b.type())) return std::nullopt;
  if (op == ArithmeticOp::kMultiply) return TryStoredArithmetic(op, a, b, type);
  const std::optional<Operand> left = TryScaleUp(a, type);
  const std::optional<Operand> right = left ? TryScaleUp(b, type) : std::nullopt;
  return right ? TryStoredArithmetic(op, *left, *right, type) : std::nullopt;
}

std::optional<Vector> TryBoundedCast(const Operand& input, Type type) {
  const Vector& values = input.values;
  if (input.is_constant || !values.bounds() || !values.type().is_numeric()) return std::nullopt;
  const IntRange bounds = *values.bounds();
  if (type.id == TypeId::kDouble) {
    // One division then gives the nearest double.
    constexpr int64_t kMostExact = int64_t{1} << 53;
    if (!IntRange{-kMostExact, kMostExact}.Contains(bounds)) return std::nullopt;
    const auto divisor = static_cast<double>(PowerOfTen(values.type().scale));
    Vector reals(type, values.size());
    if (values.is_narrow()) {
      DivideToReals({values.data<int32_t>(), values.size()}, divisor, reals.mutable_data<double>());
    } else {
      DivideToReals({values.data<int64_t>(), values.size()}, divisor, reals.mutable_data<double>());
    }
    reals.ShareNulls(values);
    return reals;
  }
  if (!type.is_numeric() || !IsInt64(type)) return std::nullopt;
  const std::optional<Operand> scaled = TryScaleUp(input, type);
  if (!scaled || !IsWithin(bounds.low, BoundsOf(type)) || !IsWithin(bounds.high, BoundsOf(type))) {
    return std::nullopt;
  }
  return scaled->values.Retyped(type);
}

void MatchWidths(Operand& a, Operand& b) {
  if (a.values.is_narrow() == b.values.is_narrow()) return;
  Operand& narrow = a.values.is_narrow() ? a : b;
  Operand& other = a.values.is_narrow() ? b : a;
  const std::optional<IntRange> bounds =
      other.is_null_constant() ? narrow.values.bounds() : BoundsOfOperand(other);
  if (other.is_constant && bounds && bounds->FitsInt32()) return NarrowConstant(other, *bounds);
  narrow.values = narrow.values.Widen();
}

Operand Blend(const Truths& truths, Operand then, Operand otherwise) {
  const size_t size = truths.size();
  const Type type = then.type();
  // A NULL takes the bounds of the other side.
  const auto first = BoundsOfOperand(then.is_null_constant() ? otherwise : then);
  const auto second = BoundsOfOperand(otherwise.is_null_constant() ? then : otherwise);
  const auto bounds = first && second ? std::optional(first->Hull(*second)) : std::nullopt;
  if (then.is_constant && !then.values.is_narrow() && otherwise.is_constant && bounds &&
      bounds->FitsInt32()) {
    NarrowConstant(then, *first);
  }
  MatchWidths(then, otherwise);

  Vector result;
  if (otherwise.is_null_constant() && !then.is_constant) {
    result = then.values;
    result.ShareNulls(Vector());
  } else if (ValueBytes(type) == sizeof(int64_t)) {
    result = then.values.is_narrow() ? Vector::Narrow(type, size, *bounds) : Vector(type, size);
    FillBlend(truths, then, otherwise, result);
  } else {
    result = Vector(type, size);
    VisitRepresentation(type, [&]<typename T>(T) {
      const std::array sides = {OperandReader<T>(otherwise), OperandReader<T>(then)};
      const uint8_t* truth = truths.data();
      T* __restrict out = result.mutable_data<T>();
      for (size_t i = 0; i < size; ++i) out[i] = sides[truth[i] / Truths::kTrue][i];
    });
    result.RetainStringsOf(then.values);
    result.RetainStringsOf(otherwise.values);
  }
  result.set_bounds(bounds);
  if (then.values.nulls() == nullptr && otherwise.values.nulls() == nullptr) return {result};
  const Truths then_null = Truths::FromNulls(then, size);
  const Truths otherwise_null = Truths::FromNulls(otherwise, size);
  const uint8_t* truth = truths.data();
  const uint8_t* if_true = then_null.data();
  const uint8_t* if_not = otherwise_null.data();
  uint8_t* __restrict nulls = result.mutable_nulls();
  for (size_t i = 0; i < size; ++i) {
    nulls[i] = ((truth[i] & if_true[i]) | (~truth[i] & if_not[i])) / Truths::kTrue;
  }
  return {std::move(result)};
}

}  // namespace starbit

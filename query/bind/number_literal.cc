#include "query/bind/number_literal.h"

#include <algorithm>

#include "compute/text/text.h"

namespace starbit {
namespace {

StatusOr<Value> ReadDouble(std::string_view token, bool negative) {
  double value = 0;
  if (ParseText(token, TypeId::kDouble, value) != ParseOutcome::kExact) {
    return OutOfRange("this number is out of the range of DOUBLE");
  }
  return Value::Of(TypeId::kDouble, negative ? -value : value);
}

Type IntegerTypeOf(Int128 value) {
  for (const Type type : {TypeId::kInteger, TypeId::kBigInt}) {
    const IntegerBounds bounds = BoundsOf(type);
    if (value >= bounds.min && value <= bounds.max) return type;
  }
  return Type::Decimal(Type::kMaxPrecision, 0);
}

}  // namespace

StatusOr<Value> ReadNumberLiteral(std::string_view token, bool negative) {
  if (token.find('_') != std::string_view::npos) {
    std::string digits(token);
    std::erase(digits, '_');
    return ReadNumberLiteral(digits, negative);
  }
  Int128 value = 0;
  int digits = 0;
  int significant_digits = 0;
  int scale = -1;  // Until the point.
  for (const char c : token) {
    if (c == '.') {
      scale = 0;
      continue;
    }
    ++digits;
    if (scale >= 0) ++scale;
    if (scale >= 0 || value != 0 || c != '0') ++significant_digits;
    if (c == 'e' || c == 'E' || significant_digits > Type::kMaxPrecision) {
      return ReadDouble(token, negative);
    }
    value = value * 10 + (c - '0');
  }
  if (negative) value = -value;
  if (scale < 0) return Value::Of(IntegerTypeOf(value), value);
  return Value::Of(Type::Decimal(std::min(digits, Type::kMaxPrecision), scale), value);
}

}  // namespace starbit

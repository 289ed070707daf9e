#include "compute/eval/cast.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <type_traits>

#include "base/string_arena.h"
#include "compute/eval/lanes.h"
#include "compute/text/json.h"
#include "compute/text/text.h"
#include "compute/text/utf8.h"
#include "compute/values/calendar.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

// Every integer up to this is a double.
constexpr int64_t kMaxExactDouble = int64_t{1} << 53;

// The powers of ten that a double holds exactly.
constexpr auto kExactPowers = [] {
  std::array<double, 23> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

Status CastError(const Value& value, Type type) {
  constexpr size_t kShownCharacters = 80;
  std::string shown = ToText(value);
  if (type.id == TypeId::kJson) STARBIT_RETURN_IF_ERROR(CheckJson(shown));
  bool malformed = false;
  if (value.type().id == TypeId::kVarchar) {
    malformed = VisitRepresentation(type, [&]<typename T>(T parsed) {
      if constexpr (std::is_arithmetic_v<T>) {
        return ParseText(shown, type, parsed) == ParseOutcome::kMalformed;
      }
      return true;
    });
    const size_t kept = PrefixBytes(shown, kShownCharacters);
    shown = QuoteString(shown.substr(0, kept)) + (kept < shown.size() ? "..." : "");
  }
  if (malformed) return InvalidArgument("cannot cast ", shown, " to ", type.ToString());
  return OutOfRange("cannot cast ", shown, " to ", type.ToString(), ": out of range");
}

struct CastTarget {
  Type type() const { return values.type(); }

  Vector values;
  bool nulls_failures;  // Then its NULL bytes are its own.
};

// `convert(from, to)` returns false for a value that has no counterpart.
template <typename From, typename To, typename Convert>
Status ConvertRows(const Vector& input, CastTarget& target, Convert convert) {
  const From* in = input.data<From>();
  To* __restrict out = target.values.mutable_data<To>();
  for (size_t i = 0, size = input.size(); i < size; ++i) {
    if (convert(in[i], out[i])) continue;
    out[i] = To{};
    if (input.IsNull(i)) continue;
    if (!target.nulls_failures) return CastError(input.Get(i), target.type());
    target.values.mutable_nulls()[i] = 1;
  }
  return OkStatus();
}

template <typename From, typename To>
Status CastBetweenExact(const Vector& input, CastTarget& result) {
  const int shift = result.type().scale - input.type().scale;
  const IntegerBounds bounds = BoundsOf(result.type());
  if (shift < 0) {
    const auto divisor = static_cast<From>(PowerOfTen(-shift));
    return ConvertRows<From, To>(input, result, [=](From from, To& to) {
      const From rounded = DivideNearest(from, divisor);
      to = static_cast<To>(rounded);
      return IsWithin(rounded, bounds);
    });
  }
  const Int128 factor = input.type().id == TypeId::kDate ? kMicrosPerDay : PowerOfTen(shift);
  const auto multiply = [factor = static_cast<std::make_unsigned_t<To>>(factor)](From from) {
    return static_cast<To>(static_cast<std::make_unsigned_t<To>>(from) * factor);
  };
  if (!CastCanFail(input.type(), result.type())) {
    return ConvertRows<From, To>(input, result, [=](From from, To& to) {
      to = multiply(from);
      return true;
    });
  }
  const IntegerBounds fitting = {bounds.min / factor, bounds.max / factor};
  return ConvertRows<From, To>(input, result, [=](From from, To& to) {
    to = multiply(from);
    return IsWithin(from, fitting);
  });
}

// Whether one division gives the double nearest to stored / 10^scale.
template <typename T>
bool DividesExactly(T stored, int scale) {
  return stored >= -kMaxExactDouble && stored <= kMaxExactDouble &&
         scale < std::ssize(kExactPowers);
}

template <typename From>
Status CastExactToFloating(const Vector& input, CastTarget& result) {
  const int scale = input.type().scale;
  const Type type = result.type();
  if (scale == 0 && type.id == TypeId::kDouble) {
    return ConvertRows<From, double>(input, result, [](From from, double& to) {
      to = static_cast<double>(from);
      return true;
    });
  }
  return ConvertRows<From, double>(input, result, [=](From from, double& to) {
    to = type.id == TypeId::kDouble && DividesExactly(from, scale)
             ? static_cast<double>(static_cast<int64_t>(from)) / kExactPowers[scale]
             : ExactToFloating(from, scale, type);
    return true;
  });
}

// Halves round to even for an integer type, and away from zero for a DECIMAL.
bool FloatingToExact(double value, Type from, Type to, Int128& stored) {
  if (!(std::abs(value) <= 1e38)) return false;
  if (to.is_integer() || value == std::trunc(value)) {
    return TryMultiply(static_cast<Int128>(std::nearbyint(value)), PowerOfTen(to.scale), stored);
  }
  if (to.scale < kExactPowers.size() && std::abs(value) * kExactPowers[to.scale] < 1e15) {
    stored = std::llround(value * kExactPowers[to.scale]);
    return true;
  }
  // The product would have more digits than a double holds, and the last ones would be noise.
  return ParseText(ToText(Value::Of(from, value)), to, stored) <= ParseOutcome::kRounded;
}

template <typename From>
Status CastToBoolean(const Vector& input, CastTarget& result) {
  return ConvertRows<From, int64_t>(input, result, [](From from, int64_t& to) {
    to = from != 0;
    return true;
  });
}

// Requires: neither type is VARCHAR.
template <typename From, typename To>
Status CastNumbers(const Vector& input, CastTarget& result) {
  const Type source = input.type();
  const Type target = result.type();
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
    return CastBetweenExact<From, To>(input, result);
  } else if constexpr (std::is_integral_v<From>) {
    return CastExactToFloating<From>(input, result);
  } else if constexpr (std::is_integral_v<To>) {
    return ConvertRows<From, To>(
        input, result,
        [=, bounds = BoundsOf(target), is_integer = target.is_integer()](double from, To& to) {
          if (is_integer && std::abs(from) < 0x1p51) {
            // So large a sum has no fraction, and is rounded to even.
            const auto whole = static_cast<int64_t>(from + 0x1.8p52 - 0x1.8p52);
            to = whole;
            return IsWithin(whole, bounds);
          }
          Int128 stored = 0;
          const bool converted = FloatingToExact(from, source, target, stored);
          to = static_cast<To>(stored);
          return converted && IsWithin(stored, bounds);
        });
  } else {
    return ConvertRows<From, To>(input, result, [=](double from, double& to) {
      to = RoundToType(from, target);
      return !std::isinf(to) || std::isinf(from);
    });
  }
}

void CastToText(const Vector& input, Vector& result) {
  auto arena = std::make_shared<StringArena>();
  auto* out = result.mutable_data<std::string_view>();
  std::string text;
  for (size_t i = 0; i < input.size(); ++i) {
    text.clear();
    if (!input.IsNull(i))
      (result.type().id == TypeId::kJson ? AppendAsJson : AppendText)(input, i, text);
    out[i] = arena->Copy(text);
  }
  result.Retain(std::move(arena));
}

// To JSON or BLOB.
Status CastTextToString(const Vector& input, CastTarget& result) {
  using Text = std::string_view;
  if (result.type().id == TypeId::kJson) {
    result.values.RetainStringsOf(input);
    return ConvertRows<Text, Text>(input, result,
                                   [](Text text, Text& json) { return IsValidJson(json = text); });
  }
  const auto arena = std::make_shared<StringArena>();
  result.values.Retain(arena);
  return ConvertRows<Text, Text>(input, result, [&](Text text, Text& blob) {
    char* bytes = arena->Allocate(text.size());
    const std::optional<size_t> size = ParseBlob(text, bytes);
    blob = {bytes, size.value_or(0)};
    return size.has_value();
  });
}

// A string loses its quotes, and null becomes NULL.
StatusOr<Vector> TextsOfJson(const Vector& documents) {
  Vector texts = Vector::Repeat(Value::Null(TypeId::kVarchar), documents.size());
  const auto arena = std::make_shared<StringArena>();
  texts.Retain(arena);
  for (size_t i = 0; i < documents.size(); ++i) {
    if (documents.IsNull(i)) continue;
    std::string text;
    STARBIT_ASSIGN_OR_RETURN(const auto value, FindInJson(documents.data<std::string_view>()[i], {},
                                                          JsonForm::kUnquoted, text));
    texts.mutable_nulls()[i] = value->kind == JsonValue::Kind::kNull;
    texts.mutable_data<std::string_view>()[i] = arena->Copy(text);
  }
  return texts;
}

Status CastRows(const Vector& input, CastTarget& result) {
  const Type target = result.type();
  if (input.type().id == TypeId::kVarchar && target.is_string())
    return CastTextToString(input, result);
  if (IsPointInTime(input.type()) && target.id == TypeId::kDate) {
    return ConvertRows<int64_t, int64_t>(input, result, [](int64_t micros, int64_t& days) {
      days = DayOfTimestamp(micros);
      return true;
    });
  }
  if (IsPointInTime(input.type()) && target.id == TypeId::kTime) {
    return ConvertRows<int64_t, int64_t>(input, result, [](int64_t micros, int64_t& time) {
      time = TimeOfTimestamp(micros);
      return true;
    });
  }
  return VisitRepresentation(input.type(), [&]<typename From>(From) {
    return VisitRepresentation(target, [&]<typename To>(To) {
      if constexpr (!std::is_arithmetic_v<To>) {
        CastToText(input, result.values);
        return OkStatus();
      } else if constexpr (!std::is_arithmetic_v<From>) {
        return ConvertRows<From, To>(input, result, [=](std::string_view text, To& to) {
          return ParseText(text, target, to) <= ParseOutcome::kRounded;
        });
      } else {
        return target.id == TypeId::kBoolean ? CastToBoolean<From>(input, result)
                                             : CastNumbers<From, To>(input, result);
      }
    });
  });
}

}  // namespace

bool CastExists(Type from, Type to) {
  if (from.id == TypeId::kNull || to.id == TypeId::kNull) return from.id == TypeId::kNull;
  const auto is_text = [](Type type) { return type.traits().family == TypeFamily::kText; };
  const auto is_number = [](Type type) { return type.is_numeric() || type.id == TypeId::kBoolean; };
  if (from == to || is_text(from) || is_text(to)) return true;
  if (to.id == TypeId::kTime) return IsPointInTime(from) && from.id != TypeId::kDate;
  return (IsPointInTime(from) && IsPointInTime(to)) || (is_number(from) && is_number(to));
}

bool CastCanFail(Type from, Type to) {
  if (from == to || from.id == TypeId::kNull || to.id == TypeId::kVarchar) return false;
  if (from.is_string()) return from.id != TypeId::kBlob;
  if (!to.is_numeric() || to.id == TypeId::kDouble) return false;
  if (from.is_floating() || to.is_floating()) return from.is_floating();
  const auto fits = [&](Int128 value) {
    const int shift = to.scale - from.scale;
    return IsWithin(
        shift < 0 ? DivideNearest(value, PowerOfTen(-shift)) : ScaleUpSaturating(value, shift),
        BoundsOf(to));
  };
  return !fits(BoundsOf(from).min) || !fits(BoundsOf(from).max);
}

StatusOr<Operand> CastNarrow(const Operand& input, Type type, OnFailure on_failure) {
  const Type from = input.type();
  if (from == type) return input;
  if (std::optional<Vector> cast = TryBoundedCast(input, type)) return Operand{*std::move(cast)};
  if (input.values.is_narrow()) {
    return CastOperand({input.values.Widen(), input.is_constant}, type, on_failure);
  }
  if (from.id == TypeId::kNull) {
    return Operand{Vector::Repeat(Value::Null(type), input.values.size()), input.is_constant};
  }
  if (from.id == TypeId::kJson && type.id != TypeId::kVarchar) {
    STARBIT_ASSIGN_OR_RETURN(Vector texts, TextsOfJson(input.values));
    return CastNarrow({std::move(texts), input.is_constant}, type, on_failure);
  }
  if (from.id == TypeId::kJson ||
      (AreKeyCompatible(from, type) && from.representation() == type.representation() &&
       !CastCanFail(from, type))) {
    return Operand{input.values.Retyped(type), input.is_constant};
  }
  const size_t size = input.values.size();
  CastTarget result{Vector(type, size), on_failure == OnFailure::kNull};
  if (!result.nulls_failures) {
    result.values.ShareNulls(input.values);
  } else if (input.values.nulls() != nullptr) {
    std::copy_n(input.values.nulls(), size, result.values.mutable_nulls());
  }
  STARBIT_RETURN_IF_ERROR(CastRows(input.values, result));
  return Operand{std::move(result.values), input.is_constant};
}

StatusOr<Operand> CastOperand(const Operand& input, Type type, OnFailure on_failure) {
  StatusOr<Operand> result = CastNarrow(input, type, on_failure);
  if (result.ok() && result->values.is_narrow()) result->values = result->values.Widen();
  return result;
}

double ExactToFloating(Int128 stored, int scale, Type type) {
  double value = 0;
  if (DividesExactly(stored, scale)) {
    value = static_cast<double>(static_cast<int64_t>(stored)) / kExactPowers[scale];
  } else if (scale == 0) {
    value = static_cast<double>(stored);
  } else {
    // A division would round twice.
    const Value decimal = Value::Of(Type::Decimal(Type::kMaxPrecision, scale), stored);
    ParseText(ToText(decimal), TypeId::kDouble, value);
  }
  return RoundToType(value, type);
}

}  // namespace starbit

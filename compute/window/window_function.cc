#include "compute/window/window_function.h"

#include <array>
#include <cmath>

#include "compute/eval/cast.h"
#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "compute/text/text.h"
#include "compute/values/exact_math.h"
#include "compute/values/interval.h"

namespace starbit {
namespace {

struct WindowEntry {
  std::string_view name;
  size_t min_args;
  size_t max_args;
  TypeId result;  // kNull for the type of the first argument.
};

// In the order of WindowFunction.
constexpr auto kWindowFunctions = std::to_array<WindowEntry>({
    {"", 0, 0, TypeId::kNull},
    {"row_number", 0, 0, TypeId::kBigInt},
    {"rank", 0, 0, TypeId::kBigInt},
    {"dense_rank", 0, 0, TypeId::kBigInt},
    {"percent_rank", 0, 0, TypeId::kDouble},
    {"cume_dist", 0, 0, TypeId::kDouble},
    {"ntile", 1, 1, TypeId::kBigInt},
    {"lag", 1, 3, TypeId::kNull},
    {"lead", 1, 3, TypeId::kNull},
    {"first_value", 1, 1, TypeId::kNull},
    {"last_value", 1, 1, TypeId::kNull},
    {"nth_value", 2, 2, TypeId::kNull},
    {"", 0, 0, TypeId::kBigInt},
});

Status CastToRowCount(std::string_view function, ExprPtr& argument) {
  const Type type = argument->type;
  if (type.id != TypeId::kNull && !(IsExactNumber(type) && type.scale == 0)) {
    return InvalidArgument(function, " needs an integer, not a value of type ", type.ToString());
  }
  STARBIT_ASSIGN_OR_RETURN(argument, MakeCast(argument, TypeId::kBigInt));
  return OkStatus();
}

bool IsNegativeOffset(const Value& offset) {
  return offset.As<Int128>() < 0 || offset.As<double>() < 0 || std::isnan(offset.As<double>());
}

StatusOr<Value> CastValue(const Value& value, Type type) {
  STARBIT_ASSIGN_OR_RETURN(const Operand cast, CastOperand(ConstantOperand(value), type));
  return cast.Get(0);
}

// An offset with more digits than the key rounds up if `outward`, and otherwise down.
StatusOr<Value> RangeOffset(Value offset, Type key, bool outward) {
  const Type type = offset.type();
  if (key.traits().family == TypeFamily::kTime || key.id == TypeId::kInterval) {
    if (key.id == TypeId::kDate && type.is_integer()) return CastValue(offset, kWideInteger);
    if (type.id == TypeId::kInterval || type.id == TypeId::kVarchar) {
      STARBIT_ASSIGN_OR_RETURN(offset, CastValue(offset, TypeId::kInterval));
      if (key.id != TypeId::kInterval) return offset;
      return Value::Of(kWideInteger, IntervalLength(offset.As<Int128>()));  // As the key will be.
    }
  } else if (key.is_floating() && type.is_numeric()) {
    return CastValue(offset, TypeId::kDouble);
  } else if (key.is_numeric() && type.is_numeric()) {
    if (type.is_floating()) {
      STARBIT_ASSIGN_OR_RETURN(offset, CastValue(offset, Type::Decimal(Type::kMaxPrecision, 18)));
    }
    const int shift = key.scale - offset.type().scale;
    const auto stored = offset.As<Int128>();
    if (shift >= 0) return Value::Of(kWideInteger, ScaleUpSaturating(stored, shift));
    const Int128 unit = PowerOfTen(-shift);
    return Value::Of(kWideInteger, outward ? DivideUp(stored, unit) : DivideDown(stored, unit));
  }
  return InvalidArgument("a RANGE ordered by ", key.ToString(), " cannot take an offset of type ",
                         type.ToString());
}

Status ResolveBound(WindowFrame::Unit unit, std::span<const Type> order_by, bool is_start,
                    FrameBound& bound) {
  const bool follows = bound.kind == FrameBound::Kind::kFollowing;
  if (!follows && bound.kind != FrameBound::Kind::kPreceding) return OkStatus();
  const Value written = bound.offset;
  if (written.is_null()) return InvalidArgument("the offset of a frame cannot be NULL");
  if (unit != WindowFrame::Unit::kRange) {
    if (!IsExactNumber(written.type()) || written.type().scale > 0) {
      return InvalidArgument("the offset of a ROWS or GROUPS frame must be an integer");
    }
    STARBIT_ASSIGN_OR_RETURN(bound.offset, CastValue(written, TypeId::kBigInt));
  } else if (order_by.size() != 1) {
    return InvalidArgument("a RANGE with an offset needs exactly one ORDER BY expression");
  } else {
    STARBIT_ASSIGN_OR_RETURN(bound.offset, RangeOffset(written, order_by[0], is_start == follows));
  }
  if (!IsNegativeOffset(written) && !IsNegativeOffset(bound.offset)) return OkStatus();
  return InvalidArgument("the offset of a frame cannot be ", ToSqlLiteral(written));
}

}  // namespace

std::optional<WindowFunction> FindWindowFunction(std::string_view name) {
  for (size_t i = 1; i < kWindowFunctions.size(); ++i) {
    if (SameName(name, kWindowFunctions[i].name)) return static_cast<WindowFunction>(i);
  }
  return std::nullopt;
}

std::string_view WindowFunctionName(WindowFunction function) {
  return kWindowFunctions[static_cast<size_t>(function)].name;
}

std::vector<std::string_view> WindowFunctionNames() {
  std::vector<std::string_view> names;
  for (size_t i = 1; i < kWindowFunctions.size(); ++i) names.push_back(kWindowFunctions[i].name);
  return names;
}

StatusOr<Type> ResolveWindowFunction(WindowFunction function, std::vector<ExprPtr>& arguments) {
  const WindowEntry& entry = kWindowFunctions[static_cast<size_t>(function)];
  if (arguments.size() < entry.min_args || arguments.size() > entry.max_args) {
    return InvalidArgument(entry.name, " takes ", entry.min_args,
                           entry.max_args > entry.min_args ? StrCat(" to ", entry.max_args) : "",
                           entry.max_args == 1 ? " argument" : " arguments", ", not ",
                           arguments.size());
  }
  if (function == WindowFunction::kNtile) {
    STARBIT_RETURN_IF_ERROR(CastToRowCount(entry.name, arguments[0]));
  }
  if (entry.result != TypeId::kNull) return Type(entry.result);
  if (arguments.size() >= 2) STARBIT_RETURN_IF_ERROR(CastToRowCount(entry.name, arguments[1]));
  if (arguments.size() == 3) {
    const Type type = arguments[arguments[0]->type.id == TypeId::kNull ? 2 : 0]->type;
    STARBIT_ASSIGN_OR_RETURN(arguments[0], MakeCast(arguments[0], type));
    STARBIT_ASSIGN_OR_RETURN(arguments[2], MakeCast(arguments[2], type));
  }
  return arguments[0]->type;
}

Status ResolveFrame(WindowFrame& frame, std::span<const Type> order_by) {
  using Kind = FrameBound::Kind;
  if (frame.start.kind == Kind::kUnboundedFollowing ||
      frame.end.kind == Kind::kUnboundedPreceding || frame.start.kind > frame.end.kind) {
    return InvalidArgument("a frame cannot start after its end");
  }
  STARBIT_RETURN_IF_ERROR(ResolveBound(frame.unit, order_by, /*is_start=*/true, frame.start));
  return ResolveBound(frame.unit, order_by, /*is_start=*/false, frame.end);
}

}  // namespace starbit

// MakeCompare and MakeIn. A constant is moved into the type of the other side, so that a column
// stays bare and its indexes can serve the comparison.

#include <algorithm>
#include <utility>

#include "compute/eval/cast.h"
#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "compute/functions/function.h"
#include "compute/values/calendar.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

using Op = CompareOp;

// An IN repeats its input for each item that is not a constant, which nesting would compound.
constexpr size_t kMaxRepeatedNodes = 1'000'000;

bool IsOrdering(Op op) { return op >= Op::kLess && op <= Op::kGreaterEqual; }

// The operator that means the same with its operands exchanged.
Op Mirrored(Op op) {
  if (op == Op::kLess || op == Op::kGreater) return op == Op::kLess ? Op::kGreater : Op::kLess;
  if (!IsOrdering(op)) return op;
  return op == Op::kLessEqual ? Op::kGreaterEqual : Op::kLessEqual;
}

ExprPtr MakeCompareNode(Op op, ExprPtr left, ExprPtr right) {
  return FoldIfConstant(std::make_shared<Expr>(Expr{.kind = ExprKind::kCompare,
                                                    .type = TypeId::kBoolean,
                                                    .args = {std::move(left), std::move(right)},
                                                    .op = op}));
}

ExprPtr CompareWithStored(Op op, const ExprPtr& input, Int128 stored) {
  return MakeCompareNode(op, input, MakeTypedConstant(Value::Of(input->type, stored)));
}

// `outcome` for every value of `input`, and NULL for NULL.
ExprPtr MakeForegone(const ExprPtr& input, bool outcome) {
  return CompareWithStored(outcome ? Op::kLessEqual : Op::kGreater, input,
                           BoundsOf(input->type).max);
}

// Where a constant falls among the stored values of a type. Those from `ceiling` to `floor` equal
// it: none if it lies between two, and several if they round to the same floating value.
struct Bracket {
  Int128 floor;    // The greatest that is not above it.
  Int128 ceiling;  // The least that is not below it.
};

// The least stored value of `type` that converts to a floating value above `constant`, or also to
// one equal to it. One past the greatest if there is none.
Int128 FirstAbove(const Value& constant, Type type, bool or_equal) {
  Int128 low = BoundsOf(type).min;
  Int128 high = BoundsOf(type).max + 1;
  while (low < high) {
    const Int128 middle = (low >> 1) + (high >> 1) + (low & high & 1);
    const int order =
        CompareScalars(ExactToFloating(middle, type.scale, constant.type()), constant.As<double>());
    if (order > 0 || (or_equal && order == 0)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// Requires: `type` is held as an integer, and comparable with the constant.
Bracket BracketOf(const Value& constant, Type type) {
  const Type from = constant.type();
  if (from.is_floating()) {
    return {FirstAbove(constant, type, false) - 1, FirstAbove(constant, type, true)};
  }
  auto stored = constant.As<Int128>();
  if (from.id == TypeId::kDate && type.id == TypeId::kTimestamp) stored *= kMicrosPerDay;
  const bool to_days = from.id == TypeId::kTimestamp && type.id == TypeId::kDate;
  if (!to_days && from.scale <= type.scale) {
    stored = ScaleUpSaturating(stored, type.scale - from.scale);
    return {stored, stored};
  }
  const Int128 unit = to_days ? kMicrosPerDay : PowerOfTen(from.scale - type.scale);
  return {DivideDown(stored, unit), DivideUp(stored, unit)};
}

// Compares `input` with a constant of its own type instead. Null if no one constant will do.
ExprPtr CompareInOwnType(Op op, const ExprPtr& input, const Value& constant) {
  const IntegerBounds bounds = BoundsOf(input->type);
  const Bracket bracket = BracketOf(constant, input->type);
  if (bracket.floor == bracket.ceiling && IsWithin(bracket.floor, bounds)) {
    return CompareWithStored(op, input, bracket.floor);
  }
  if (!IsOrdering(op)) {
    if (bracket.ceiling < bracket.floor) return nullptr;
    if (op == Op::kEqual || op == Op::kNotEqual) return MakeForegone(input, op == Op::kNotEqual);
    return MakeTypedConstant(Value::Boolean(op == Op::kDistinct));
  }
  // Each ordering cuts the values in two, and keeps one side.
  const bool keeps_low = op == Op::kLess || op == Op::kLessEqual;
  const Int128 last_low =
      op == Op::kLess || op == Op::kGreaterEqual ? bracket.ceiling - 1 : bracket.floor;
  if (last_low < bounds.min) return MakeForegone(input, !keeps_low);
  if (last_low >= bounds.max) return MakeForegone(input, keeps_low);
  return keeps_low ? CompareWithStored(Op::kLessEqual, input, last_low)
                   : CompareWithStored(Op::kGreaterEqual, input, last_low + 1);
}

// Brings `expr` to the scale and representation of `common` without failing.
StatusOr<ExprPtr> AlignTo(ExprPtr expr, Type common) {
  const Type type = expr->type;
  if (AreKeyCompatible(type, common) && type.representation() == common.representation()) {
    return expr;
  }
  if (!CastCanFail(type, common)) return MakeCast(std::move(expr), common);
  ExprPtr scale = MakeTypedConstant(Value::BigInt(common.scale));
  return BindCall(*FindFunction(kRescaleFunction), {std::move(expr), std::move(scale)});
}

// Casts `side` to the type of `other` if it is text, a BOOLEAN or a local time that SQL reads as
// that type.
Status AdaptSide(Op op, ExprPtr& side, const Expr& other) {
  const TypeId id = side->type.id;
  const bool adapts = id == TypeId::kNull || (id == TypeId::kBoolean && other.type.is_numeric()) ||
                      (IsPointInTime(side->type) && other.type.id == TypeId::kTimestampTz) ||
                      (id == TypeId::kJson && other.type.id != TypeId::kVarchar) ||
                      (id == TypeId::kVarchar && (IsStringLiteral(*side) || !IsOrdering(op)));
  if (!adapts || side->type == other.type || other.type.id == TypeId::kNull) return OkStatus();
  const Type type = id == TypeId::kBoolean ? TypeId::kTinyInt : other.type;
  STARBIT_ASSIGN_OR_RETURN(side, MakeCast(side, type));
  return OkStatus();
}

ExprPtr CompareWithNull(Op op, ExprPtr input) {
  if (op == Op::kNotDistinct) return MakeIsNull(std::move(input));
  if (op == Op::kDistinct) return MakeNot(MakeIsNull(std::move(input)));
  return MakeTypedConstant(Value::Null(TypeId::kBoolean));
}

size_t CountNodes(const Expr& expr) {
  size_t count = 1;
  for (const ExprPtr& arg : expr.args) count += CountNodes(*arg);
  return count;
}

ExprPtr MakeInNode(ExprPtr input, std::vector<Value> list) {
  const auto less = [](const Value& a, const Value& b) { return CompareValues(a, b) < 0; };
  const auto same = [](const Value& a, const Value& b) { return CompareValues(a, b) == 0; };
  if (!std::is_sorted(list.begin(), list.end(), less)) std::sort(list.begin(), list.end(), less);
  list.erase(std::unique(list.begin(), list.end(), same), list.end());
  return std::make_shared<Expr>(Expr{.kind = ExprKind::kIn,
                                     .type = TypeId::kBoolean,
                                     .args = {std::move(input)},
                                     .list = std::move(list)});
}

}  // namespace

ExprPtr ComparedForm(ExprPtr expr) {
  if (expr->type.id != TypeId::kInterval) return expr;
  return *BindCall(*FindFunction(kIntervalLengthFunction), {std::move(expr)});
}

StatusOr<ExprPtr> MakeCompare(CompareOp op, ExprPtr left, ExprPtr right) {
  if (left->kind == ExprKind::kConstant && right->kind != ExprKind::kConstant) {
    return MakeCompare(Mirrored(op), std::move(right), std::move(left));
  }
  STARBIT_RETURN_IF_ERROR(AdaptSide(op, right, *left));
  STARBIT_RETURN_IF_ERROR(AdaptSide(op, left, *right));
  const StatusOr<Type> common = CommonType(left->type, right->type);
  if (!common.ok()) {
    return InvalidArgument("cannot compare ", left->type.ToString(), " with ",
                           right->type.ToString(), " without a CAST");
  }
  if (common->id == TypeId::kInterval) {
    STARBIT_ASSIGN_OR_RETURN(left, MakeCast(std::move(left), *common));
    STARBIT_ASSIGN_OR_RETURN(right, MakeCast(std::move(right), *common));
    return MakeCompareNode(op, ComparedForm(std::move(left)), ComparedForm(std::move(right)));
  }
  if (right->kind == ExprKind::kConstant) {
    if (right->value.is_null()) return CompareWithNull(op, std::move(left));
    if (left->type != right->type && !left->type.is_floating() && !left->type.is_string()) {
      if (ExprPtr moved = CompareInOwnType(op, left, right->value)) return moved;
    }
  }
  const bool aligned = AreKeyCompatible(left->type, right->type) &&
                       left->type.representation() == right->type.representation();
  if (!aligned) {
    STARBIT_ASSIGN_OR_RETURN(left, AlignTo(std::move(left), *common));
    STARBIT_ASSIGN_OR_RETURN(right, AlignTo(std::move(right), *common));
  }
  return MakeCompareNode(op, std::move(left), std::move(right));
}

StatusOr<ExprPtr> MakeIn(ExprPtr input, std::vector<ExprPtr> items) {
  std::vector<Value> list;
  list.reserve(items.size());
  std::vector<ExprPtr> terms;
  ExprPtr never;  // An equality that no value of `input` meets.
  for (ExprPtr& item : items) {
    const bool listable = item->kind == ExprKind::kConstant && input->kind != ExprKind::kConstant &&
                          input->type.id != TypeId::kInterval;
    if (listable && item->type == input->type) {
      list.push_back(item->value);
      continue;
    }
    STARBIT_ASSIGN_OR_RETURN(ExprPtr equality, MakeCompare(Op::kEqual, input, std::move(item)));
    if (listable && equality->kind == ExprKind::kConstant) {
      list.push_back(Value::Null(input->type));
    } else if (!listable || equality->args[0] != input) {
      terms.push_back(std::move(equality));
    } else if (equality->op == Op::kEqual) {
      list.push_back(equality->args[1]->value);
    } else {
      never = std::move(equality);
    }
  }
  if (!terms.empty() && terms.size() * CountNodes(*input) > kMaxRepeatedNodes) {
    return InvalidArgument("the expression before IN is too large to compare with each item");
  }
  if (!list.empty()) {
    terms.insert(terms.begin(), MakeInNode(std::move(input), std::move(list)));
  } else if (never != nullptr) {
    terms.push_back(std::move(never));
  }
  return FoldIfConstant(MakeOr(std::move(terms)));
}

}  // namespace starbit

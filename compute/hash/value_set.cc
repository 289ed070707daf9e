#include "compute/hash/value_set.h"

#include <algorithm>
#include <span>
#include <string>

#include "compute/functions/function.h"

namespace starbit {
namespace {

int CompareCuts(const Cut& a, const Cut& b) {
  const int order = CompareValues(a.value, b.value);
  return order != 0 ? order : int{a.after} - int{b.after};
}

// A value belongs to the result if it belongs to at least `needed` of the two sets.
ValueSet Combine(const ValueSet& a, const ValueSet& b, int needed) {
  bool in_a = a.starts_inside;
  bool in_b = b.starts_inside;
  bool inside = in_a + in_b >= needed;
  ValueSet result{.starts_inside = inside, .has_null = a.has_null + b.has_null >= needed};
  for (size_t i = 0, j = 0; i < a.cuts.size() || j < b.cuts.size();) {
    int order = i == a.cuts.size() ? 1 : -1;
    if (i < a.cuts.size() && j < b.cuts.size()) order = CompareCuts(a.cuts[i], b.cuts[j]);
    const Cut& cut = order <= 0 ? a.cuts[i] : b.cuts[j];
    if (order <= 0) in_a = !in_a, ++i;
    if (order >= 0) in_b = !in_b, ++j;
    if (inside != (in_a + in_b >= needed)) {
      inside = !inside;
      result.cuts.push_back(cut);
    }
  }
  return result;
}

void AddPoint(const Value& value, ValueSet& set) {
  if (!set.cuts.empty() && CompareValues(set.cuts.back().value, value) == 0) return;
  set.cuts.push_back({value, false});
  set.cuts.push_back({value, true});
}

// The values for which `column op constant` is true. NULL is left to the caller.
ValueSet ComparisonSet(CompareOp op, const Value& constant) {
  switch (op) {
    case CompareOp::kLess:
    case CompareOp::kLessEqual:
      return {.starts_inside = true, .cuts = {{constant, op == CompareOp::kLessEqual}}};
    case CompareOp::kGreater:
    case CompareOp::kGreaterEqual:
      return {.cuts = {{constant, op == CompareOp::kGreater}}};
    default:
      ValueSet set = ValueSet::Between(constant, constant);
      set.starts_inside = op == CompareOp::kNotEqual || op == CompareOp::kDistinct;
      return set;
  }
}

CompareOp Mirror(CompareOp op) {
  if (op == CompareOp::kLess) return CompareOp::kGreater;
  if (op == CompareOp::kLessEqual) return CompareOp::kGreaterEqual;
  if (op == CompareOp::kGreater) return CompareOp::kLess;
  if (op == CompareOp::kGreaterEqual) return CompareOp::kLessEqual;
  return op;
}

std::optional<ColumnPredicate> FromComparison(const Expr& compare, bool outcome) {
  const bool mirrored = compare.args[0]->kind == ExprKind::kConstant;
  const Expr& column = *SkipKeyCasts(compare.args[mirrored ? 1 : 0]);
  const Expr& constant = *compare.args[mirrored ? 0 : 1];
  if (constant.kind != ExprKind::kConstant) return std::nullopt;
  const CompareOp op = mirrored ? Mirror(compare.op) : compare.op;
  const bool never_null = op == CompareOp::kDistinct || op == CompareOp::kNotDistinct;
  const bool wants_same = (op == CompareOp::kNotDistinct) == outcome;
  if (column.kind != ExprKind::kColumn) {
    if (!never_null || column.type != TypeId::kBoolean || constant.value.is_null())
      return std::nullopt;
    std::optional<ColumnPredicate> same = AsColumnPredicate(column, constant.value.As<bool>());
    if (same && !wants_same) same->values = same->values.Complement();
    return same;
  }
  ValueSet set;
  if (!constant.value.is_null()) {
    set = ComparisonSet(op, constant.value);
    set.starts_inside ^= !outcome;
    set.has_null = never_null && !wants_same;
  } else if (never_null) {
    set = {.starts_inside = !wants_same, .has_null = wants_same};
  }
  return ColumnPredicate{column.column, std::move(set)};
}

// column LIKE 'prefix%' is a range, as text is ordered by its bytes.
std::optional<ColumnPredicate> FromLike(const Expr& call, bool outcome) {
  if (call.function->name != "like" || call.args.size() != 2 ||
      call.args[0]->kind != ExprKind::kColumn || call.args[1]->kind != ExprKind::kConstant) {
    return std::nullopt;
  }
  const auto pattern = call.args[1]->value.As<std::string_view>();
  if (pattern.size() < 2 || pattern.find_first_of("%_") != pattern.size() - 1 ||
      pattern.back() != '%' || pattern[pattern.size() - 2] == '\xff') {
    return std::nullopt;
  }
  std::string bound(pattern.substr(0, pattern.size() - 1));
  ValueSet set{.starts_inside = !outcome, .cuts = {{Value::Varchar(bound)}}};
  ++bound.back();
  set.cuts.push_back({Value::Varchar(bound)});
  return ColumnPredicate{call.args[0]->column, std::move(set)};
}

ValueSet ListSet(const std::vector<Value>& list, bool outcome) {
  ValueSet set{.starts_inside = !outcome};
  for (const Value& value : list) {
    if (!value.is_null()) {
      AddPoint(value, set);
    } else if (!outcome) {
      return {};  // With NULL in the list, IN is never false.
    }
  }
  return set;
}

// Halving keeps a thousand ORs from taking quadratic time.
std::optional<ColumnPredicate> FromOperands(std::span<const ExprPtr> operands, bool outcome,
                                            bool needs_all) {
  if (operands.size() == 1) return AsColumnPredicate(*operands[0], outcome);
  auto left = FromOperands(operands.first(operands.size() / 2), outcome, needs_all);
  if (!left) return std::nullopt;
  const auto right = FromOperands(operands.subspan(operands.size() / 2), outcome, needs_all);
  if (!right || right->column != left->column) return std::nullopt;
  left->values = Combine(left->values, right->values, needs_all ? 2 : 1);
  return left;
}

}  // namespace

size_t CountBefore(const Vector& sorted, size_t size, const Cut& cut) {
  return VisitRepresentation(sorted.type(), [&]<typename T>(T) {
    using Wide = std::conditional_t<std::is_integral_v<T>, Int128, T>;
    const Wide bound = cut.value.As<Wide>();
    const T* values = sorted.data<T>();
    const auto is_before = [&](const T& value) {
      return CompareScalars<Wide>(value, bound) < int{cut.after};
    };
    return static_cast<size_t>(std::partition_point(values, values + size, is_before) - values);
  });
}

ValueSet ValueSet::Of(const Vector& values) {
  ValueSet set;
  set.cuts.reserve(2 * values.size());
  for (size_t i = 0; i < values.size(); ++i) AddPoint(values.Get(i), set);
  return set;
}

ValueSet ValueSet::Between(const Value& low, const Value& high) {
  return {.cuts = {{low, false}, {high, true}}};
}

ValueSet ValueSet::Intersect(const ValueSet& other) const { return Combine(*this, other, 2); }

ValueSet ValueSet::Union(const ValueSet& other) const { return Combine(*this, other, 1); }

Overlap ValueSet::Classify(const Value& low, const Value& high) const {
  const auto next = std::partition_point(cuts.begin(), cuts.end(),
                                         [&](const Cut& cut) { return !cut.Follows(low); });
  if (next != cuts.end() && !next->Follows(high)) return Overlap::kSome;
  return starts_inside != ((next - cuts.begin()) % 2 == 1) ? Overlap::kAll : Overlap::kNone;
}

std::optional<ColumnPredicate> AsColumnPredicate(const Expr& predicate, bool outcome) {
  switch (predicate.kind) {
    case ExprKind::kColumn: {
      const Value value = Value::Boolean(outcome);
      return ColumnPredicate{predicate.column, ValueSet::Between(value, value)};
    }
    case ExprKind::kCompare:
      return FromComparison(predicate, outcome);
    case ExprKind::kCall:
      return FromLike(predicate, outcome);
    case ExprKind::kNot:
      return AsColumnPredicate(*predicate.args[0], !outcome);
    case ExprKind::kAnd:
    case ExprKind::kOr:
      return FromOperands(predicate.args, outcome, (predicate.kind == ExprKind::kAnd) == outcome);
    case ExprKind::kIsNull:
    case ExprKind::kIn: {
      const Expr& column = *SkipKeyCasts(predicate.args[0]);
      if (column.kind != ExprKind::kColumn) return std::nullopt;
      return ColumnPredicate{column.column,
                             predicate.kind == ExprKind::kIn
                                 ? ListSet(predicate.list, outcome)
                                 : ValueSet{.starts_inside = !outcome, .has_null = outcome}};
    }
    default:
      return std::nullopt;
  }
}

}  // namespace starbit

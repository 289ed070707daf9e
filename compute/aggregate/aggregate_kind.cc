#include "compute/aggregate/aggregate_kind.h"

#include <array>

#include "compute/aggregate/accumulator.h"
#include "compute/aggregate/quantile.h"
#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"

namespace starbit {
namespace {

// The types in which an aggregate takes its first argument and gives its result.
struct AggregateTypes {
  Type argument;
  Type result;
};
using Typing = std::optional<AggregateTypes>;

bool IsNumberOrNull(Type type) { return type.is_numeric() || type.id == TypeId::kNull; }

Typing AnyToCount(Type type) { return {{type, TypeId::kBigInt}}; }
Typing AnyToSame(Type type) { return {{type, type}}; }
Typing AnyToText(Type /*type*/) { return {{TypeId::kVarchar, TypeId::kVarchar}}; }

Typing NumberToSum(Type type) {
  if (type.id == TypeId::kInterval) return AnyToSame(type);
  if (type.is_floating()) return {{type, TypeId::kDouble}};
  if (!IsNumberOrNull(type) && type.id != TypeId::kBoolean) return std::nullopt;
  return {{type, Type::Decimal(Type::kMaxPrecision, type.scale)}};
}

Typing NumberToMean(Type type) {
  if (type.id == TypeId::kInterval) return AnyToSame(type);
  return IsNumberOrNull(type) ? Typing({type, TypeId::kDouble}) : std::nullopt;
}

template <TypeId kResult>
Typing RealTo(Type type) {
  return IsNumberOrNull(type) ? Typing({TypeId::kDouble, kResult}) : std::nullopt;
}

template <TypeId kResult>
Typing BooleanTo(Type type) {
  const bool fits = type.id == TypeId::kBoolean || type.id == TypeId::kNull;
  return fits ? Typing({TypeId::kBoolean, kResult}) : std::nullopt;
}

Typing IntegerToSame(Type type) {
  if (type.id == TypeId::kNull) type = TypeId::kBigInt;
  return type.is_integer() ? AnyToSame(type) : std::nullopt;
}

// A value between two others.
Typing ToInterpolated(Type type) {
  if (type.is_integer() || type.id == TypeId::kNull) return AnyToSame(TypeId::kDouble);
  if (type.id == TypeId::kDate) return AnyToSame(TypeId::kTimestamp);
  return Interpolates(type) ? AnyToSame(type) : std::nullopt;
}

Typing ToMedian(Type type) { return ToInterpolated(type).value_or(AggregateTypes{type, type}); }

Typing ToDeviation(Type type) { return IsNumberOrNull(type) ? ToInterpolated(type) : std::nullopt; }

enum class SecondArgument : uint8_t {
  kNone,
  kAny,
  kReal,
  kFraction,   // A constant.
  kSeparator,  // An optional constant.
};

enum AggregateTraits : uint8_t {
  kDuplicateBlind = 1,
  kOrderDependent = 2,
  kOrderedSet = 4,
  kKeepsNulls = 8,
  kCounting = 16,
  kInternal = 32,
};

struct AggregateEntry {
  AggregateKind kind;
  std::array<std::string_view, 4> names;
  Typing (*typing)(Type argument);
  AccumulatorPtr (*make)(const AggregateSpec& spec);
  unsigned traits = 0;
  SecondArgument second = SecondArgument::kNone;
};

template <AccumulatorPtr (*kMake)(Type)>
AccumulatorPtr ByType(const AggregateSpec& spec) {
  return kMake(spec.argument);
}

template <AccumulatorPtr (*kMake)(Type)>
AccumulatorPtr OrOfIntervals(const AggregateSpec& spec) {
  return spec.argument.id == TypeId::kInterval ? MakeIntervalSumAccumulator(spec)
                                               : kMake(spec.argument);
}

constexpr auto kAggregates = [] {
  using enum AggregateKind;
  using enum SecondArgument;
  constexpr auto kRealToReal = RealTo<TypeId::kDouble>;
  constexpr auto kBooleanToSame = BooleanTo<TypeId::kBoolean>;
  // clang-format off
  return std::to_array<AggregateEntry>({
      {kCount, {"count"}, AnyToCount, ByType<MakeCountAccumulator>, kCounting},
      {kSum, {"sum"}, NumberToSum, OrOfIntervals<MakeSumAccumulator>},
      {kMin, {"min"}, AnyToSame, ByType<MakeMinAccumulator>, kDuplicateBlind},
      {kMax, {"max"}, AnyToSame, ByType<MakeMaxAccumulator>, kDuplicateBlind},
      {kAvg, {"avg", "mean"}, NumberToMean, OrOfIntervals<MakeAvgAccumulator>},
      {kCountIf, {"count_if", "countif"}, BooleanTo<TypeId::kBigInt>, MakeFoldAccumulator},
      {kProduct, {"product"}, kRealToReal, MakeFoldAccumulator},
      {kBoolAnd, {"bool_and", "every"}, kBooleanToSame, MakeFoldAccumulator, kDuplicateBlind},
      {kBoolOr, {"bool_or"}, kBooleanToSame, MakeFoldAccumulator, kDuplicateBlind},
      {kBitAnd, {"bit_and"}, IntegerToSame, MakeFoldAccumulator, kDuplicateBlind},
      {kBitOr, {"bit_or"}, IntegerToSame, MakeFoldAccumulator, kDuplicateBlind},
      {kBitXor, {"bit_xor"}, IntegerToSame, MakeFoldAccumulator},
      {kVarPop, {"var_pop"}, kRealToReal, MakeVarianceAccumulator},
      {kVarSamp, {"var_samp", "variance"}, kRealToReal, MakeVarianceAccumulator},
      {kStddevPop, {"stddev_pop"}, kRealToReal, MakeVarianceAccumulator},
      {kStddevSamp, {"stddev_samp", "stddev"}, kRealToReal, MakeVarianceAccumulator},
      {kCovarPop, {"covar_pop"}, kRealToReal, MakeCovarianceAccumulator, 0, kReal},
      {kCovarSamp, {"covar_samp"}, kRealToReal, MakeCovarianceAccumulator, 0, kReal},
      {kCorr, {"corr"}, kRealToReal, MakeCovarianceAccumulator, 0, kReal},
      {kRegrSlope, {"regr_slope"}, kRealToReal, MakeCovarianceAccumulator, 0, kReal},
      {kRegrIntercept, {"regr_intercept"}, kRealToReal, MakeCovarianceAccumulator, 0, kReal},
      {kRegrR2, {"regr_r2"}, kRealToReal, MakeCovarianceAccumulator, 0, kReal},
      {kRegrCount, {"regr_count"}, RealTo<TypeId::kBigInt>, MakeCovarianceAccumulator, kCounting,
       kReal},
      {kMedian, {"median"}, ToMedian, MakeQuantileAccumulator},
      {kPercentileCont, {"percentile_cont", "quantile_cont"}, ToInterpolated,
       MakeQuantileAccumulator, kOrderedSet, kFraction},
      {kPercentileDisc, {"percentile_disc", "quantile_disc", "quantile", "approx_quantile"}, AnyToSame,
       MakeQuantileAccumulator, kOrderedSet, kFraction},
      {kMode, {"mode"}, AnyToSame, MakeQuantileAccumulator, kOrderedSet},
      {kStringAgg, {"string_agg", "group_concat", "listagg"}, AnyToText, MakeStringAggAccumulator,
       kOrderDependent, kSeparator},
      {kAnyValue, {"any_value"}, AnyToSame, MakePickAccumulator, kOrderDependent | kDuplicateBlind},
      {kFirst, {"first", "arbitrary"}, AnyToSame, MakePickAccumulator,
       kOrderDependent | kDuplicateBlind | kKeepsNulls},
      {kLast, {"last"}, AnyToSame, MakePickAccumulator,
       kOrderDependent | kDuplicateBlind | kKeepsNulls},
      {kArgMin, {"arg_min", "argmin", "min_by"}, AnyToSame, MakePickAccumulator, kDuplicateBlind,
       kAny},
      {kArgMax, {"arg_max", "argmax", "max_by"}, AnyToSame, MakePickAccumulator, kDuplicateBlind,
       kAny},
      {kMad, {"mad"}, ToDeviation, MakeQuantileAccumulator},
      {kSkewness, {"skewness"}, kRealToReal, MakeShapeAccumulator},
      {kKurtosis, {"kurtosis"}, kRealToReal, MakeShapeAccumulator},
      {kKurtosisPop, {"kurtosis_pop"}, kRealToReal, MakeShapeAccumulator},
      {kInOrder, {"in_order"}, AnyToSame, MakeInOrderAccumulator, kOrderDependent | kInternal,
       kSeparator},
  });
  // clang-format on
}();

constexpr bool IsInOrderOfKind() {
  for (size_t i = 0; i < kAggregates.size(); ++i) {
    if (static_cast<size_t>(kAggregates[i].kind) != i) return false;
  }
  return true;
}
static_assert(IsInOrderOfKind());

const AggregateEntry& EntryOf(AggregateKind kind) { return kAggregates[static_cast<size_t>(kind)]; }

bool Has(AggregateKind kind, AggregateTraits trait) { return (EntryOf(kind).traits & trait) != 0; }

StatusOr<AggregateTypes> TypesOf(AggregateKind kind, Typing typing, Type argument) {
  if (typing.has_value()) return *typing;
  return InvalidArgument(AggregateName(kind), " cannot take an argument of type ",
                         argument.ToString());
}

StatusOr<ExprPtr> ResolveSecondArgument(AggregateKind kind, ExprPtr argument) {
  const SecondArgument second = EntryOf(kind).second;
  if (second == SecondArgument::kAny) return argument;
  if (second == SecondArgument::kSeparator) {
    if (argument->kind == ExprKind::kConstant) return MakeCast(argument, TypeId::kVarchar);
    return InvalidArgument("the separator of ", AggregateName(kind), " must be a constant");
  }
  STARBIT_RETURN_IF_ERROR(
      TypesOf(kind, RealTo<TypeId::kDouble>(argument->type), argument->type).status());
  STARBIT_ASSIGN_OR_RETURN(argument, MakeCast(argument, TypeId::kDouble));
  if (second == SecondArgument::kReal) return argument;
  const auto fraction = argument->value.As<double>();
  if (!argument->value.is_null() && fraction >= 0 && fraction <= 1) return argument;
  return InvalidArgument("the fraction of ", AggregateName(kind),
                         " must be a constant from 0 to 1");
}

}  // namespace

std::optional<AggregateKind> FindAggregate(std::string_view name) {
  for (const AggregateEntry& entry : kAggregates) {
    if (Has(entry.kind, kInternal)) continue;
    for (const std::string_view known : entry.names) {
      if (!known.empty() && SameName(name, known)) return entry.kind;
    }
  }
  return std::nullopt;
}

std::string_view AggregateName(AggregateKind kind) { return EntryOf(kind).names[0]; }

std::vector<std::string_view> AggregateNames() {
  std::vector<std::string_view> names;
  for (const AggregateEntry& entry : kAggregates) {
    if (Has(entry.kind, kInternal)) continue;
    names.insert(names.end(), entry.names.begin(), entry.names.end());
  }
  std::erase(names, "");
  return names;
}

StatusOr<Type> ResolveAggregate(AggregateKind kind, std::vector<ExprPtr>& arguments) {
  if (kind == AggregateKind::kCount && arguments.empty()) return Type(TypeId::kBigInt);
  const AggregateEntry& entry = EntryOf(kind);
  const bool has_separator = entry.second == SecondArgument::kSeparator;
  if (has_separator && arguments.size() == 1) {
    arguments.push_back(MakeTypedConstant(Value::Varchar(",")));
  }
  const size_t wanted = entry.second == SecondArgument::kNone ? 1 : 2;
  if (arguments.size() != wanted) {
    return InvalidArgument(entry.names[0], " takes ", has_separator ? "1 to " : "", wanted,
                           wanted == 1 ? " argument" : " arguments", ", not ", arguments.size());
  }
  const Type type = arguments[0]->type;
  STARBIT_ASSIGN_OR_RETURN(const AggregateTypes types, TypesOf(kind, entry.typing(type), type));
  STARBIT_ASSIGN_OR_RETURN(arguments[0], MakeCast(arguments[0], types.argument));
  if (wanted == 2) {
    STARBIT_ASSIGN_OR_RETURN(arguments[1], ResolveSecondArgument(kind, arguments[1]));
  }
  return types.result;
}

StatusOr<Type> AggregateResultType(AggregateKind kind, Type argument) {
  STARBIT_ASSIGN_OR_RETURN(const AggregateTypes types,
                           TypesOf(kind, EntryOf(kind).typing(argument), argument));
  return types.result;
}

bool IsOrderedSetAggregate(AggregateKind kind) { return Has(kind, kOrderedSet); }
bool CollectsValues(AggregateKind kind) { return EntryOf(kind).make == MakeQuantileAccumulator; }
bool TakesParameter(AggregateKind kind) {
  return EntryOf(kind).second >= SecondArgument::kFraction;
}
bool DependsOnOrder(AggregateKind kind) { return Has(kind, kOrderDependent); }
bool IgnoresDuplicates(AggregateKind kind) { return Has(kind, kDuplicateBlind); }
bool IgnoresNulls(AggregateKind kind) { return !Has(kind, kKeepsNulls); }

Value AggregateOfNoRows(AggregateKind kind, Type result) {
  return Has(kind, kCounting) ? Value::Of(result, 0) : Value::Null(result);
}

AccumulatorPtr MakeAccumulator(const AggregateSpec& spec) {
  return spec.is_weighted ? MakeWeightedQuantileAccumulator(spec) : EntryOf(spec.kind).make(spec);
}

}  // namespace starbit

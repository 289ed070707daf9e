#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/types.h"
#include "compute/expr/expr.h"

namespace starbit {

enum class AggregateKind : uint8_t {
  kCount,
  kSum,
  kMin,
  kMax,
  kAvg,
  kCountIf,
  kProduct,
  kBoolAnd,
  kBoolOr,
  kBitAnd,
  kBitOr,
  kBitXor,
  kVarPop,
  kVarSamp,
  kStddevPop,
  kStddevSamp,
  kCovarPop,
  kCovarSamp,
  kCorr,
  kRegrSlope,
  kRegrIntercept,
  kRegrR2,
  kRegrCount,
  kMedian,
  kPercentileCont,
  kPercentileDisc,
  kMode,
  kStringAgg,
  kAnyValue,
  kFirst,
  kLast,
  kArgMin,
  kArgMax,
  kMad,
  kSkewness,
  kKurtosis,
  kKurtosisPop,
  // Computes the aggregate that its parameter names, over its rows in order. SQL cannot name it.
  kInOrder,
};

// By its name or an alias, in any letter case.
std::optional<AggregateKind> FindAggregate(std::string_view name);
std::string_view AggregateName(AggregateKind kind);
std::vector<std::string_view> AggregateNames();

// Checks the arguments of a call, casts them as the aggregate needs them, and returns the type of
// its result. COUNT(*) has none.
StatusOr<Type> ResolveAggregate(AggregateKind kind, std::vector<ExprPtr>& arguments);
// Likewise from the type of the first argument alone. The sum of integers is a DECIMAL(38,0).
StatusOr<Type> AggregateResultType(AggregateKind kind, Type argument);

// Whether WITHIN GROUP gives the first argument.
bool IsOrderedSetAggregate(AggregateKind kind);
// Whether it keeps all the values of a group, to find one by its rank or its frequency.
bool CollectsValues(AggregateKind kind);
// Whether the second argument is a constant that is not passed with the rows.
bool TakesParameter(AggregateKind kind);
// Whether the result follows the order of the rows.
bool DependsOnOrder(AggregateKind kind);
// Whether DISTINCT changes nothing.
bool IgnoresDuplicates(AggregateKind kind);
// Whether a row whose first argument is NULL changes nothing.
bool IgnoresNulls(AggregateKind kind);

// Zero for count and regr_count, and otherwise NULL.
Value AggregateOfNoRows(AggregateKind kind, Type result);

}  // namespace starbit

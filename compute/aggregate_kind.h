#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/status.h"
#include "base/types.h"

namespace starbit {

enum class AggregateKind : uint8_t { kCount, kSum, kMin, kMax, kAvg };

// By its name in any letter case.
std::optional<AggregateKind> FindAggregate(std::string_view name);
std::string_view AggregateName(AggregateKind kind);

// The type of the result, or an error if the aggregate takes no `argument`. The sum of integers is
// a DECIMAL(38,0).
StatusOr<Type> AggregateResultType(AggregateKind kind, Type argument);

}  // namespace starbit

#include "compute/aggregate_kind.h"

#include <array>

#include "compute/aggregate/accumulator.h"

namespace starbit {
namespace {

using ResultType = std::optional<Type>;

ResultType CountType(Type /*argument*/) { return TypeId::kBigInt; }

ResultType ArgumentType(Type argument) { return argument; }

ResultType AvgType(Type argument) {
  if (!argument.is_numeric() && argument.id != TypeId::kNull) return std::nullopt;
  return TypeId::kDouble;
}

ResultType SumType(Type argument) {
  if (argument.is_floating()) return TypeId::kDouble;
  if (!AvgType(argument) && argument.id != TypeId::kBoolean) return std::nullopt;
  return Type::Decimal(Type::kMaxPrecision, argument.scale);
}

struct AggregateEntry {
  std::string_view name;
  ResultType (*result_type)(Type argument);
  AccumulatorPtr (*make)(Type argument);
};

// In the order of AggregateKind.
constexpr std::array kAggregates = {
    AggregateEntry{"count", CountType, MakeCountAccumulator},
    AggregateEntry{"sum", SumType, MakeSumAccumulator},
    AggregateEntry{"min", ArgumentType, MakeMinAccumulator},
    AggregateEntry{"max", ArgumentType, MakeMaxAccumulator},
    AggregateEntry{"avg", AvgType, MakeAvgAccumulator},
};

const AggregateEntry& EntryOf(AggregateKind kind) { return kAggregates[static_cast<size_t>(kind)]; }

}  // namespace

std::optional<AggregateKind> FindAggregate(std::string_view name) {
  for (size_t i = 0; i < kAggregates.size(); ++i) {
    if (SameName(name, kAggregates[i].name)) return static_cast<AggregateKind>(i);
  }
  return std::nullopt;
}

std::string_view AggregateName(AggregateKind kind) { return EntryOf(kind).name; }

StatusOr<Type> AggregateResultType(AggregateKind kind, Type argument) {
  if (const ResultType type = EntryOf(kind).result_type(argument)) return *type;
  return InvalidArgument(AggregateName(kind), " cannot take an argument of type ",
                         argument.ToString());
}

AccumulatorPtr MakeAccumulator(AggregateKind kind, Type argument) {
  return EntryOf(kind).make(argument);
}

}  // namespace starbit

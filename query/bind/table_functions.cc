#include "query/bind/table_functions.h"

#include <array>
#include <limits>
#include <memory>
#include <utility>

#include "compute/expr_builder.h"
#include "query/bind/expr_binder.h"
#include "query/bind/nearest_name.h"
#include "query/bind/project_builder.h"

namespace starbit {
namespace {

struct Progression {
  std::string_view column;
  int64_t start = 0;
  int64_t step = 1;
  Int128 count = 0;
};

// numbers([start,] count), as in ClickHouse.
StatusOr<Progression> ReadNumbers(std::span<const int64_t> args) {
  if (args.empty() || args.size() > 2)
    return InvalidArgument("numbers takes a count, or a start and a count");
  if (args.back() < 0) return InvalidArgument("the count of numbers cannot be negative");
  const Progression numbers = {"number", args.size() == 2 ? args[0] : 0, 1, args.back()};
  if (numbers.start + numbers.count - 1 <= std::numeric_limits<int64_t>::max()) return numbers;
  return OutOfRange("the last of these numbers is out of the range of BIGINT");
}

// range([start,] stop [, step]) ends before `stop`, and generate_series at it.
StatusOr<Progression> ReadRange(std::string_view name, std::span<const int64_t> args) {
  if (args.empty() || args.size() > 3)
    return InvalidArgument(name, " takes 1 to 3 arguments, not ", args.size());
  Progression range = {name, args.size() > 1 ? args[0] : 0, args.size() > 2 ? args[2] : 1};
  if (range.step == 0) return InvalidArgument("the step of ", name, " cannot be 0");
  const int sign = range.step > 0 ? 1 : -1;
  const Int128 distance =
      (Int128{args[args.size() > 1 ? 1 : 0]} - range.start) * sign - (name == "range" ? 1 : 0);
  range.count = distance < 0 ? 0 : distance / (Int128{range.step} * sign) + 1;
  if (range.count <= std::numeric_limits<int64_t>::max()) return range;
  return OutOfRange("this ", name, " has too many rows");
}

StatusOr<Relation> MakeProgression(BindContext& context, const Progression& progression) {
  ExprPtr value = context.NewColumn(std::string(progression.column), TypeId::kBigInt);
  auto node = std::make_unique<NumbersNode>();
  node->column = value->column;
  node->count = static_cast<uint64_t>(progression.count);
  if (progression.step == 1) {
    node->start = progression.start;
    return Relation{std::move(node), {{progression.column, value}}};
  }
  STARBIT_ASSIGN_OR_RETURN(value,
                           MakeCall("*", {value, MakeConstant(Value::BigInt(progression.step))}));
  STARBIT_ASSIGN_OR_RETURN(value,
                           MakeCall("+", {value, MakeConstant(Value::BigInt(progression.start))}));
  ProjectBuilder projection(context);
  value = projection.Add(value, progression.column);
  return Relation{std::move(projection).Build(std::move(node)), {{progression.column, value}}};
}

}  // namespace

StatusOr<Relation> BindTableFunction(BindContext& context, const ast::TableFunction& function) {
  constexpr auto kNames = std::to_array<std::string_view>({"numbers", "range", "generate_series"});
  const ast::Name& called = function.name;
  const auto* name = std::find_if(kNames.begin(), kNames.end(), [&](std::string_view other) {
    return SameName(other, called.text);
  });
  if (name == kNames.end()) {
    return context.source.Error(called.offset, "there is no table function ",
                                QuoteName(called.text), SuggestNearest(called.text, kNames));
  }
  std::vector<int64_t> args;
  for (const ast::Expr* arg : function.args) {
    STARBIT_ASSIGN_OR_RETURN(const Value value,
                             BindConstant(context, *arg, "a table function", TypeId::kBigInt));
    if (value.is_null())
      return context.source.Error(arg->offset, "an argument of ", *name, " cannot be NULL");
    args.push_back(value.As<int64_t>());
  }
  STARBIT_ASSIGN_OR_RETURN(
      const Progression progression,
      context.source.Locate(called.offset,
                            *name == "numbers" ? ReadNumbers(args) : ReadRange(*name, args)));
  return MakeProgression(context, progression);
}

}  // namespace starbit

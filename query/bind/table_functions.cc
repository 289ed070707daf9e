#include "query/bind/table_functions.h"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <utility>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/values/interval.h"
#include "query/bind/bind_files.h"
#include "query/bind/expr_binder.h"
#include "query/bind/nearest_name.h"
#include "query/bind/project_builder.h"
#include "query/plan/plan_tree.h"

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

// start + step * position
StatusOr<ExprPtr> TermAt(const ExprPtr& start, const ExprPtr& step, ExprPtr position) {
  STARBIT_ASSIGN_OR_RETURN(ExprPtr distance, MakeCall("*", {step, std::move(position)}));
  return MakeCall("+", {start, std::move(distance)});
}

StatusOr<Relation> MakeSeries(BindContext& context, std::string_view name, const ExprPtr& start,
                              const ExprPtr& step, uint64_t count) {
  ExprPtr value = context.NewColumn(std::string(name), TypeId::kBigInt);
  auto node = std::make_unique<NumbersNode>();
  node->column = value->column;
  node->count = count;
  if (step->value == Value::BigInt(1)) {
    node->start = start->value.As<int64_t>();
    return Relation{std::move(node), {{name, value}}};
  }
  STARBIT_ASSIGN_OR_RETURN(value, TermAt(start, step, value));
  ProjectBuilder projection(context);
  value = projection.Add(value, name);
  return Relation{std::move(projection).Build(std::move(node)), {{name, value}}};
}

// The number of terms is found by bisection, since months differ in length.
StatusOr<Relation> MakeTimeSeries(BindContext& context, std::string_view name,
                                  std::span<const Value> args) {
  const bool has_zone = std::ranges::count(args, Type(TypeId::kTimestampTz), &Value::type) > 0;
  const Type type = has_zone ? TypeId::kTimestampTz : TypeId::kTimestamp;
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr start, MakeCast(MakeConstant(args[0]), type));
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr stop, MakeCast(MakeConstant(args[1]), type));
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr step, MakeCast(MakeConstant(args[2]), TypeId::kInterval));
  const auto term_at = [&](int64_t position) -> StatusOr<Value> {
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr term,
                             TermAt(start, step, MakeConstant(Value::BigInt(position))));
    return EvaluateConstant(term);
  };
  STARBIT_ASSIGN_OR_RETURN(const Value second, term_at(1));
  const int direction = CompareValues(second, start->value);
  if (direction == 0) return InvalidArgument("the step of ", name, " cannot be 0");
  int64_t count = 0;
  for (int64_t more = int64_t{1} << 62; more > 0; more /= 2) {
    const StatusOr<Value> last = term_at(count + more - 1);  // It fails beyond the calendar.
    if (last.ok() && CompareValues(*last, stop->value) * direction < (name == "range" ? 0 : 1))
      count += more;
  }
  return MakeSeries(context, name, start, step, count);
}

StatusOr<Relation> MakeTable(BindContext& context, std::string_view name,
                             std::span<const Value> args) {
  if (name == "registered") return BindRegistered(context, args);
  if (name != "numbers" && args.size() == 3 &&
      (IsPointInTime(args[0].type()) || args[2].type().id == TypeId::kInterval)) {
    return MakeTimeSeries(context, name, args);
  }
  std::vector<int64_t> integers;
  for (const Value& arg : args) {
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr integer, MakeCast(MakeConstant(arg), TypeId::kBigInt));
    integers.push_back(integer->value.As<int64_t>());
  }
  STARBIT_ASSIGN_OR_RETURN(const Progression series,
                           name == "numbers" ? ReadNumbers(integers) : ReadRange(name, integers));
  return MakeSeries(context, series.column, MakeConstant(Value::BigInt(series.start)),
                    MakeConstant(Value::BigInt(series.step)), static_cast<uint64_t>(series.count));
}

// With a NULL argument there are no rows, but the column still needs its type.
Value StandInFor(Type type) {
  if (type.id == TypeId::kInterval) return Value::Of(type, *Interval{.days = 1}.ToStored());
  return IsPointInTime(type) ? Value::Of(type, 0) : Value::BigInt(1);
}

}  // namespace

StatusOr<Relation> BindTableFunction(BindContext& context, const ast::TableFunction& function,
                                     const Surroundings& surroundings) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"numbers", "range", "generate_series", "registered"});
  const ast::Name& called = function.name;
  const auto* name = std::find_if(kNames.begin(), kNames.end(), [&](std::string_view other) {
    return SameName(other, called.text);
  });
  if (name == kNames.end()) {
    return context.source.Error(called.offset, "there is no table function ",
                                QuoteName(called.text), SuggestNearest(called.text, kNames));
  }
  std::vector<Value> args;
  bool is_empty = false;
  for (const ast::Expr* arg : function.args) {
    STARBIT_ASSIGN_OR_RETURN(const Value value, BindEarly(context, *arg, "a table function",
                                                          TypeId::kNull, surroundings));
    is_empty |= value.is_null();
    args.push_back(value.is_null() ? StandInFor(value.type()) : value);
  }
  STARBIT_ASSIGN_OR_RETURN(Relation series,
                           context.source.Locate(called.offset, MakeTable(context, *name, args)));
  if (is_empty) series.node = MakeFirstRows(std::move(series.node), 0);
  return series;
}

}  // namespace starbit

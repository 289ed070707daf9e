// Calls of aggregates, window functions and GROUPING.

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "compute/functions/function.h"
#include "compute/values/time_zone.h"
#include "query/bind/aggregate_order.h"
#include "query/bind/apply_operator.h"
#include "query/bind/clock.h"
#include "query/bind/draws.h"
#include "query/bind/expr_binder.h"
#include "query/bind/project_builder.h"

namespace starbit {
namespace {

// One bit of a BIGINT for each.
constexpr size_t kMaxGroupingArguments = 63;

const ast::CallClauses& ClausesOf(const ast::Expr& call) {
  static constexpr ast::CallClauses kNone;
  return call.clauses != nullptr ? *call.clauses : kNone;
}

// COUNT(), COUNT(*) or COUNT(1).
bool CountsRows(const ast::Expr& call, AggregateKind kind) {
  if (kind != AggregateKind::kCount || call.distinct || call.args.size() > 1) return false;
  if (call.args.empty()) return true;
  const ast::Expr& arg = *call.args[0];
  return arg.kind == ast::ExprKind::kNumber ||
         (arg.kind == ast::ExprKind::kStar && arg.qualifier.empty());
}

// Text that is equal for two rows only if they are.
StatusOr<ExprPtr> EncodeRow(std::span<const ExprPtr> values, bool encodes_nulls) {
  constexpr size_t kMaxValues = 64;
  if (values.size() > kMaxValues)
    return InvalidArgument("count takes at most ", kMaxValues, " values");
  std::vector<ExprPtr> compared;
  for (const ExprPtr& value : values) compared.push_back(ComparedForm(value));
  return BindCall(*FindFunction(encodes_nulls ? kTupleKeyFunction : kRowKeyFunction),
                  std::move(compared));
}

// A value between two sums of integers has a fraction, which their type would cut off.
ExprPtr AsFirstArgument(const BindContext& context, AggregateKind kind, const ExprPtr& argument) {
  const bool interpolates = kind == AggregateKind::kMedian || kind == AggregateKind::kMad ||
                            kind == AggregateKind::kPercentileCont;
  return interpolates && argument->type == kWideInteger && !context.IsDeclaredWide(*argument)
             ? *MakeCast(argument, TypeId::kDouble)
             : WithStorableType(argument);
}

// Returns false if `expr` has a subquery, whose columns it cannot list.
bool ListColumns(const ast::Expr& expr, std::vector<const ast::Expr*>& columns) {
  if (expr.kind == ast::ExprKind::kColumn) columns.push_back(&expr);
  const auto list = [&](const ast::Expr* part) {
    return part == nullptr || ListColumns(*part, columns);
  };
  const ast::CallClauses& clauses = ClausesOf(expr);
  return expr.query == nullptr && std::all_of(expr.args.begin(), expr.args.end(), list) &&
         list(clauses.filter) &&
         std::all_of(clauses.order_by.begin(), clauses.order_by.end(),
                     [&](const ast::OrderItem& item) { return list(item.expr); });
}

StatusOr<WindowFrame> BindFrame(BindContext& context, const ast::Frame& syntax,
                                std::span<const OrderedExpr> order_by) {
  WindowFrame frame = {syntax.unit, {syntax.start.kind}, {syntax.end.kind}, syntax.exclusion};
  if (syntax.start.distance != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(frame.start.offset,
                             BindConstant(context, *syntax.start.distance, "a frame"));
  }
  if (syntax.end.distance != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(frame.end.offset,
                             BindConstant(context, *syntax.end.distance, "a frame"));
  }
  std::vector<Type> types;
  for (const OrderedExpr& key : order_by) types.push_back(key.expr->type);
  STARBIT_RETURN_IF_ERROR(context.source.Locate(syntax.offset, ResolveFrame(frame, types)));
  return frame;
}

// These give a TIMESTAMP, but before AT TIME ZONE they stand for an instant.
bool MeansInstant(const ast::Expr& expr) {
  if (IsClock(expr)) return SameName(expr.text, "now") || SameName(expr.text, "current_timestamp");
  if (expr.kind != ast::ExprKind::kCall) return false;
  const bool shifts = expr.text == "+" || expr.text == "-" || SameName(expr.text, "date_trunc");
  return SameName(expr.text, "to_timestamp") ||
         (shifts &&
          std::ranges::any_of(expr.args, [](const ast::Expr* arg) { return MeansInstant(*arg); }));
}

bool IsMeanOfTimes(AggregateKind kind, std::span<const ExprPtr> arguments) {
  return kind == AggregateKind::kAvg && arguments.size() == 1 &&
         arguments[0]->type.traits().family == TypeFamily::kTime;
}

// It is made of a sum and a count, which `add` puts where the mean was to be.
StatusOr<ExprPtr> MeanOfTimes(
    const ExprPtr& time,
    absl::FunctionRef<StatusOr<ExprPtr>(AggregateKind, const ExprPtr&, Type)> add) {
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr micros, MakeCall("epoch_us", {time}));
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr sum, add(AggregateKind::kSum, micros, kWideInteger));
  STARBIT_ASSIGN_OR_RETURN(const ExprPtr count,
                           add(AggregateKind::kCount, micros, TypeId::kBigInt));
  const Type type = time->type.id == TypeId::kDate ? TypeId::kTimestamp : time->type;
  return BindCall(*FindFunction(kMeanTimeFunction), {sum, count, MakeConstant(Value::Of(type, 0))});
}

}  // namespace

StatusOr<ExprPtr> ExprBinder::BindSpecialCall(const ast::Expr& call) {
  if (IsVolatileCall(call)) {
    if (clause_.subqueries == nullptr && !clause_.is_evaluated_once)
      return context_.source.Error(call.offset, call.text, " is not allowed in ", clause_.name);
    return BindVolatileCall(context_, call, clause_.subqueries);
  }
  const auto is = [&](std::string_view name, size_t args = 0) {
    return call.args.size() == args && SameName(call.text, name);
  };
  Value value;
  if (is("version")) value = Value::Varchar("v" STARBIT_VERSION);
  if (is("current_database") || is("current_catalog"))
    value = Value::Varchar(context_.catalog.DatabaseName());
  if (is("current_schema")) {
    const std::string_view schema = *context_.names.SchemaForNew({});
    value = Value::Varchar(schema.empty() ? "main" : schema);
  }
  // PostgreSQL's dumps begin with it, and then name every schema.
  if (is("set_config", 3) && call.args[0]->text == "search_path" &&
      call.args[1]->kind == ast::ExprKind::kString && call.args[1]->text.empty()) {
    value = Value::Varchar("");
  }
  if (is("current_setting", 1) && SameName(call.args[0]->text, "TimeZone"))
    value = Value::Varchar(TimeZoneScope::Name().empty() ? "UTC" : TimeZoneScope::Name());
  if (is("currval", 1)) {
    STARBIT_ASSIGN_OR_RETURN(value, CurrentValueOf(context_, *call.args[0]));
  }
  return value.is_null() ? nullptr : MakeTypedConstant(std::move(value));
}

StatusOr<ExprPtr> ExprBinder::BindCall(const ast::Expr& call) {
  const Source& source = context_.source;
  if (ClausesOf(call).over) return BindWindowCall(call);
  if (const std::optional<AggregateKind> kind = FindAggregate(call.text)) {
    ExprBinder* owner = OwnerOfAggregate(call);
    STARBIT_ASSIGN_OR_RETURN(ExprPtr result, owner->BindAggregate(call, *kind));
    if (owner != this) owner->NoteOuterReferences(*result);
    return result;
  }
  if (FindWindowFunction(call.text))
    return source.Error(call.offset, call.text, " needs OVER and a window");
  if (call.clauses != nullptr || call.distinct) {
    STARBIT_RETURN_IF_ERROR(source.Locate(call.offset, CheckFunctionExists(call.text)));
    if (call.distinct) return source.Error(call.offset, "DISTINCT needs an aggregate function");
    return source.Error(call.offset, call.text,
                        " is no aggregate, so it takes no FILTER, ORDER BY or IGNORE NULLS");
  }
  if (SameName(call.text, "grouping") || SameName(call.text, "grouping_id"))
    return BindGroupingCall(call);
  if (IsClock(call)) return MakeConstant(ReadClock(context_, TypeOfClock(call)));
  if (StatusOr<ExprPtr> special = BindSpecialCall(call); !special.ok() || *special != nullptr)
    return special;
  // A misspelt COUNT(*) is reported as that, and not for its star.
  if (call.args.size() == 1 && call.args[0]->kind == ast::ExprKind::kStar) {
    STARBIT_RETURN_IF_ERROR(source.Locate(call.offset, CheckFunctionExists(call.text)));
  }
  const size_t earlier = PendingCount();
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> args, BindAll(call.args));
  if (SameName(call.text, "timezone") && args.size() == 2 && MeansInstant(*call.args[1]) &&
      args[1]->type.id == TypeId::kTimestamp) {
    STARBIT_ASSIGN_OR_RETURN(args[1], MakeCast(args[1], TypeId::kTimestampTz));
  }
  return Apply(call, std::move(args), earlier);
}

ExprBinder* ExprBinder::OwnerOfAggregate(const ast::Expr& call) {
  std::vector<const ast::Expr*> columns;
  if (scope_.surroundings().outer == nullptr || !ListColumns(call, columns)) return this;
  for (ExprBinder* binder = this; binder != nullptr; binder = binder->scope_.surroundings().outer) {
    const auto is_owned = [&](const ast::Expr* column) { return OwnerOf(*column) == binder; };
    if (std::any_of(columns.begin(), columns.end(), is_owned)) return binder;
  }
  return this;
}

StatusOr<std::vector<ExprPtr>> ExprBinder::BindAggregateArguments(const ast::Expr& call,
                                                                  AggregateKind kind) {
  if (CountsRows(call, kind)) return std::vector<ExprPtr>();
  if (kind != AggregateKind::kCount || !call.distinct || call.args.empty())
    return BindAll(call.args);
  // COUNT(DISTINCT (a, b)) counts the rows that hold a NULL, and COUNT(DISTINCT a, b) skips them.
  const bool is_row = call.args.size() == 1 && call.args[0]->kind == ast::ExprKind::kRow;
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> values,
                           BindAll(is_row ? call.args[0]->args : call.args));
  if (!is_row && values.size() == 1) return values;
  STARBIT_ASSIGN_OR_RETURN(ExprPtr text,
                           context_.source.Locate(call.offset, EncodeRow(values, is_row)));
  return std::vector{std::move(text)};
}

StatusOr<std::vector<OrderedExpr>> ExprBinder::BindOrder(std::span<const ast::OrderItem> items) {
  std::vector<OrderedExpr> keys;
  for (const ast::OrderItem& item : items) {
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr key, Bind(*item.expr));
    keys.push_back({WithStorableType(key), item.direction});
  }
  return keys;
}

StatusOr<ExprPtr> ExprBinder::BindFilter(const ast::Expr& call) {
  const ast::Expr* filter = ClausesOf(call).filter;
  return filter != nullptr ? BindAs(*filter, TypeId::kBoolean) : ExprPtr();
}

StatusOr<ExprPtr> ExprBinder::BindAggregate(const ast::Expr& call, AggregateKind kind) {
  const Source& source = context_.source;
  const ast::CallClauses& clauses = ClausesOf(call);
  Grouping* grouping = clause_.grouping;
  if (grouping == nullptr)
    return source.Error(call.offset, "an aggregate is not allowed in ", clause_.name);
  if (clauses.ignore_nulls)
    return source.Error(call.offset, "IGNORE NULLS needs a window function");

  ExprBinder inner(context_, scope_,
                   {.name = "another aggregate",
                    .subqueries = &grouping->subqueries(),
                    .aliases = clause_.aliases});
  AggregateCall bound = {.kind = kind, .distinct = call.distinct};
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> arguments,
                           inner.BindAggregateArguments(call, kind));
  STARBIT_ASSIGN_OR_RETURN(bound.order_by, inner.BindOrder(clauses.order_by));
  STARBIT_ASSIGN_OR_RETURN(bound.filter, inner.BindFilter(call));
  if (const ExprPtr& filter = clause_.aggregate_filter)
    bound.filter = bound.filter == nullptr ? filter : MakeAnd({filter, bound.filter});
  if (IsMeanOfTimes(kind, arguments)) {
    return MeanOfTimes(arguments[0], [&](AggregateKind part, const ExprPtr& micros, Type type) {
      return grouping->AddAggregate({0, part, micros, call.distinct, {}, bound.filter}, type);
    });
  }
  const bool is_ordered_set = clauses.within_group && IsOrderedSetAggregate(kind);
  if (is_ordered_set) {
    if (bound.order_by.size() != 1)
      return source.Error(call.offset, call.text, " is ordered by exactly one expression");
    arguments.insert(arguments.begin(), bound.order_by[0].expr);
  }
  if (!arguments.empty()) arguments[0] = AsFirstArgument(context_, kind, arguments[0]);
  STARBIT_ASSIGN_OR_RETURN(const Type type,
                           source.Locate(call.offset, ResolveAggregate(kind, arguments)));
  for (OrderedExpr& key : bound.order_by)
    key.expr = is_ordered_set ? arguments[0] : ComparedForm(key.expr);
  if (!arguments.empty()) {
    bound.argument = arguments[0];
    bound.more_arguments.assign(arguments.begin() + 1, arguments.end());
  }
  STARBIT_RETURN_IF_ERROR(source.Locate(call.offset, FollowOrder(bound, type)));
  STARBIT_RETURN_IF_ERROR(context_.CountCall(call.offset));
  return grouping->AddAggregate(std::move(bound), type);
}

StatusOr<ExprPtr> ExprBinder::BindGroupingCall(const ast::Expr& call) {
  if (clause_.grouping == nullptr) {
    return context_.source.Error(call.offset, "GROUPING is not allowed in ", clause_.name);
  }
  if (call.args.empty() || call.args.size() > kMaxGroupingArguments) {
    return context_.source.Error(call.offset, "GROUPING takes 1 to ", kMaxGroupingArguments,
                                 " arguments");
  }
  ExprBinder inner(
      context_, scope_,
      {.name = "GROUPING", .subqueries = clause_.subqueries, .aliases = clause_.aliases});
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> arguments, inner.BindAll(call.args));
  STARBIT_RETURN_IF_ERROR(context_.CountCall(call.offset));
  return clause_.grouping->AddGroupingCall(std::move(arguments), call.offset);
}

StatusOr<ExprPtr> ExprBinder::BindWindowCall(const ast::Expr& call) {
  const Source& source = context_.source;
  const ast::CallClauses& clauses = ClausesOf(call);
  const std::optional<WindowFunction> function = FindWindowFunction(call.text);
  const std::optional<AggregateKind> aggregate = FindAggregate(call.text);
  if (!function && !aggregate) {
    STARBIT_RETURN_IF_ERROR(source.Locate(call.offset, CheckFunctionExists(call.text)));
    return source.Error(call.offset, call.text, " is neither a window function nor an aggregate");
  }
  if (clause_.windows == nullptr) {
    return source.Error(call.offset, "a window function is not allowed in ", clause_.name);
  }
  const bool is_ordered_set = aggregate && IsOrderedSetAggregate(*aggregate) &&
                              clauses.within_group && clauses.order_by.size() == 1 &&
                              !clauses.order_by[0].direction.descending;
  if (!clauses.order_by.empty() && !is_ordered_set) {
    return source.Error(call.offset, "an ORDER BY in a window call is not supported",
                        Remedy("put it in OVER"));
  }
  if (function && (call.distinct || clauses.filter != nullptr)) {
    return source.Error(call.offset, call.text,
                        " is no aggregate, so it takes no DISTINCT or FILTER");
  }
  if (clauses.ignore_nulls && (!function || *function < WindowFunction::kLag)) {
    return source.Error(call.offset, call.text, " takes no IGNORE NULLS");
  }

  Clause clause = clause_;
  clause.name = "another window function";
  clause.windows = nullptr;
  ExprBinder inner(context_, scope_, clause);
  WindowCall bound = {.function = function.value_or(WindowFunction::kAggregate),
                      .aggregate = aggregate.value_or(AggregateKind::kCount),
                      .distinct = call.distinct,
                      .ignore_nulls = clauses.ignore_nulls};
  STARBIT_ASSIGN_OR_RETURN(bound.arguments, function
                                                ? inner.BindAll(call.args)
                                                : inner.BindAggregateArguments(call, *aggregate));
  if (is_ordered_set) {
    STARBIT_ASSIGN_OR_RETURN(ExprPtr ordered, inner.Bind(*clauses.order_by[0].expr));
    bound.arguments.insert(bound.arguments.begin(), std::move(ordered));
  }
  if (!bound.arguments.empty())
    bound.arguments[0] = AsFirstArgument(context_, bound.aggregate, bound.arguments[0]);
  const bool is_mean_of_times = !function && IsMeanOfTimes(*aggregate, bound.arguments);
  Type type;
  if (!is_mean_of_times) {
    STARBIT_ASSIGN_OR_RETURN(
        type,
        source.Locate(call.offset, function ? ResolveWindowFunction(*function, bound.arguments)
                                            : ResolveAggregate(*aggregate, bound.arguments)));
  }
  STARBIT_ASSIGN_OR_RETURN(bound.filter, inner.BindFilter(call));

  STARBIT_ASSIGN_OR_RETURN(const ast::Window window, clause_.windows->Resolve(*clauses.over));
  STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> partition_by, inner.BindAll(window.partition_by));
  for (ExprPtr& key : partition_by) key = WithStorableType(key);
  STARBIT_ASSIGN_OR_RETURN(std::vector<OrderedExpr> order_by, inner.BindOrder(window.order_by));
  if (window.frame) {
    STARBIT_ASSIGN_OR_RETURN(bound.frame, BindFrame(context_, *window.frame, order_by));
  }
  STARBIT_RETURN_IF_ERROR(context_.CountCall(call.offset));
  if (is_mean_of_times) {
    return MeanOfTimes(
        bound.arguments[0], [&](AggregateKind kind, const ExprPtr& micros, Type result) {
          WindowCall part = bound;
          part.aggregate = kind;
          part.arguments = {micros};
          return clause_.windows->Add(partition_by, order_by, std::move(part), result, call.offset);
        });
  }
  return clause_.windows->Add(std::move(partition_by), std::move(order_by), std::move(bound), type,
                              call.offset);
}

}  // namespace starbit

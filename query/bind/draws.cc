#include "query/bind/draws.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "compute/functions/function.h"
#include "query/bind/clock.h"
#include "query/bind/expr_binder.h"
#include "query/plan/plan_tree.h"
#include "query/plan/shared_sequence.h"
#include "query/sql/parser.h"

namespace starbit {
namespace {

using SequencePtr = std::shared_ptr<SharedSequence>;

bool IsCallOf(const ast::Expr& expr, std::initializer_list<std::string_view> names) {
  return expr.kind == ast::ExprKind::kCall && expr.clauses == nullptr &&
         std::ranges::any_of(names,
                             [&](std::string_view name) { return SameName(name, expr.text); });
}

// `call` is null for a default.
StatusOr<ExprPtr> Draw(BindContext& context, const SequencePtr& sequence, std::string name,
                       const ast::Expr* call, Subqueries* pending) {
  static constexpr ast::Expr kDefault = {.kind = ast::ExprKind::kDefault};
  ++context.draws;
  if (pending == nullptr) {
    int64_t value = 0;
    STARBIT_RETURN_IF_ERROR(sequence->Draw({&value, 1}));
    return MakeTypedConstant(Value::BigInt(value));
  }
  // An alias binds its expression again.
  if (const Subquery* same = call != nullptr ? pending->Find(*call, {}) : nullptr) {
    --context.draws;
    return same->results[0];
  }
  if (call != nullptr) STARBIT_RETURN_IF_ERROR(context.CountTable(call->offset));
  const ExprPtr drawn = context.NewColumn(std::move(name), TypeId::kBigInt);
  auto node = std::make_unique<WindowNode>();
  node->calls.push_back(
      {.id = drawn->column, .function = WindowFunction::kDraw, .sequence = sequence});
  pending->Add(
      {.syntax = call != nullptr ? call : &kDefault, .results = {drawn}, .plan = std::move(node)});
  return drawn;
}

StatusOr<ExprPtr> RandomOf(std::string_view function, ExprPtr drawn, std::array<int64_t, 2> seed) {
  STARBIT_ASSIGN_OR_RETURN(
      ExprPtr call,
      BindCall(*FindFunction(function), {std::move(drawn), MakeConstant(Value::BigInt(seed[0])),
                                         MakeConstant(Value::BigInt(seed[1]))}));
  return FoldIfConstant(std::move(call));
}

StatusOr<ExprPtr> DrawRandom(BindContext& context, std::string_view function, const ast::Expr* call,
                             Subqueries* pending) {
  if (context.random_draws == nullptr) {
    context.random_draws = std::make_shared<SharedSequence>(Sequence(), /*keeps_order=*/false);
    for (int64_t& half : context.random_seed) half = static_cast<int64_t>(NewRandomId());
  }
  STARBIT_ASSIGN_OR_RETURN(ExprPtr drawn,
                           Draw(context, context.random_draws, "draw", call, pending));
  return RandomOf(function, std::move(drawn), context.random_seed);
}

// Null unless the statement has changed it.
SequencePtr FindChanged(const BindContext& context, SequenceId id) {
  for (const SequencePtr& changed : context.plan.sequences) {
    if (changed->state().id == id) return changed;
  }
  return nullptr;
}

StatusOr<SequencePtr> BeginChanging(BindContext& context, const Sequence& sequence) {
  if (!context.may_change_sequences) return InvalidArgument("a sequence cannot be changed here");
  if (SequencePtr changed = FindChanged(context, sequence.id)) return changed;
  return context.plan.sequences.emplace_back(
      std::make_shared<SharedSequence>(sequence, /*keeps_order=*/true));
}

StatusOr<ExprPtr> DrawNextValue(BindContext& context, const Sequence& sequence,
                                const ast::Expr* call, Subqueries* pending) {
  STARBIT_ASSIGN_OR_RETURN(const SequencePtr shared, BeginChanging(context, sequence));
  return Draw(context, shared, StrCat("nextval(", QuoteString(sequence.name), ")"), call, pending);
}

// setval(name, value [, whether that counts as drawn])
StatusOr<ExprPtr> SetSequence(BindContext& context, const Sequence& sequence,
                              const ast::Expr& call) {
  STARBIT_ASSIGN_OR_RETURN(const Value value,
                           BindEarly(context, *call.args[1], "setval", TypeId::kBigInt));
  Value has_begun = Value::Boolean(true);
  if (call.args.size() == 3) {
    STARBIT_ASSIGN_OR_RETURN(has_begun,
                             BindConstant(context, *call.args[2], "setval", TypeId::kBoolean));
  }
  if (value.is_null()) return MakeTypedConstant(value);
  if (value.As<int64_t>() < sequence.min || value.As<int64_t>() > sequence.max) {
    return context.source.Error(call.args[1]->offset, "the values of this sequence are from ",
                                sequence.min, " to ", sequence.max);
  }
  STARBIT_ASSIGN_OR_RETURN(const SequencePtr shared,
                           context.source.Locate(call.offset, BeginChanging(context, sequence)));
  shared->state().value = value.As<int64_t>();
  shared->state().has_begun = has_begun.As<bool>();
  ++context.draws;
  return MakeTypedConstant(value);
}

ExprPtr AddWindowCall(BindContext& context, PlanPtr& rows, WindowCall call,
                      std::vector<OrderedExpr> order_by) {
  ExprPtr column =
      context.NewColumn(order_by.empty() ? "count(*)" : "row_number()", TypeId::kBigInt);
  call.id = column->column;
  auto window = std::make_unique<WindowNode>();
  window->calls.push_back(std::move(call));
  window->order_by = std::move(order_by);
  window->inputs.push_back(std::move(rows));
  rows = std::move(window);
  return column;
}

// The rows with the least `order`: so many, or with a DOUBLE that percentage.
StatusOr<PlanPtr> KeepLeast(BindContext& context, PlanPtr rows, ExprPtr order, const Value& size) {
  ExprPtr place = AddWindowCall(context, rows, {.function = WindowFunction::kRowNumber},
                                {{std::move(order), {}}});
  ExprPtr last = MakeConstant(size);
  if (size.type().is_floating()) {
    const ExprPtr all = AddWindowCall(
        context, rows, {.function = WindowFunction::kAggregate, .aggregate = AggregateKind::kCount},
        {});
    STARBIT_ASSIGN_OR_RETURN(last, MakeCall("*", {last, all}));
    STARBIT_ASSIGN_OR_RETURN(place, MakeCall("*", {place, MakeConstant(Value::BigInt(100))}));
  }
  STARBIT_ASSIGN_OR_RETURN(ExprPtr is_kept, MakeCompare(CompareOp::kLessEqual, place, last));
  return MakeFilter(std::move(rows), {std::move(is_kept)});
}

}  // namespace

bool IsUuidCall(const ast::Expr& expr) {
  return IsCallOf(expr, {"uuid", "gen_random_uuid", "uuidv4", "uuid_generate_v4"});
}

bool IsVolatileCall(const ast::Expr& expr) {
  return IsCallOf(expr, {"random", "nextval", "setval"}) || IsUuidCall(expr);
}

StatusOr<ExprPtr> BindVolatileCall(BindContext& context, const ast::Expr& call,
                                   Subqueries* pending) {
  const size_t count = call.args.size();
  if (!IsCallOf(call, {"nextval", "setval"})) {
    if (count > 0) return context.source.Error(call.offset, call.text, " takes no arguments");
    return DrawRandom(context, IsUuidCall(call) ? kUuidFunction : kRandomFunction, &call, pending);
  }
  const bool sets = SameName(call.text, "setval");
  if (sets ? count < 2 || count > 3 : count != 1) {
    return context.source.Error(call.offset, call.text, " takes the name of a sequence",
                                sets ? " and a value" : "");
  }
  STARBIT_ASSIGN_OR_RETURN(const Sequence* sequence, FindNamedSequence(context, *call.args[0]));
  if (sets) return SetSequence(context, *sequence, call);
  return context.source.Locate(call.offset, DrawNextValue(context, *sequence, &call, pending));
}

StatusOr<const Sequence*> FindNamedSequence(BindContext& context, const ast::Expr& name) {
  STARBIT_ASSIGN_OR_RETURN(const Value text,
                           BindConstant(context, name, "the name of a sequence", TypeId::kVarchar));
  ast::Arena arena;
  STARBIT_ASSIGN_OR_RETURN(
      const ast::TableName parts,
      context.source.Locate(name.offset, ParseName(text.As<std::string_view>(), arena)));
  if (const Sequence* sequence = context.names.FindSequence(NameOf(parts))) return sequence;
  return context.source.Error(name.offset, "there is no sequence ", text.As<std::string_view>());
}

StatusOr<Value> CurrentValueOf(BindContext& context, const ast::Expr& name) {
  STARBIT_ASSIGN_OR_RETURN(const Sequence* sequence, FindNamedSequence(context, name));
  if (FindChanged(context, sequence->id) != nullptr) {
    return context.source.Error(
        name.offset, "currval is not supported in a statement that changes the sequence");
  }
  if (sequence->has_begun) return Value::BigInt(sequence->value);
  return context.source.Error(name.offset, "no value has been drawn from sequence ",
                              QuoteName(sequence->name), " yet");
}

StatusOr<ExprPtr> BindDefault(BindContext& context, const ColumnSchema& column,
                              Subqueries* pending) {
  if (!column.is_generated())
    return MakeConstant(column.defaults_to_now ? ReadClock(context, column.type)
                                               : column.Default());
  STARBIT_ASSIGN_OR_RETURN(
      ExprPtr value, column.defaults_to_uuid
                         ? DrawRandom(context, kUuidFunction, nullptr, pending)
                         : DrawNextValue(context, *context.catalog.FindSequence(column.sequence),
                                         nullptr, pending));
  return MakeCast(std::move(value), column.type);
}

StatusOr<PlanPtr> BindSample(BindContext& context, const ast::Sample& sample, PlanPtr rows) {
  if (sample.size == nullptr) return rows;
  STARBIT_ASSIGN_OR_RETURN(const Value size,
                           BindConstant(context, *sample.size, "a sample",
                                        sample.is_percent ? TypeId::kDouble : TypeId::kBigInt));
  const double share = size.As<double>() / 100;
  if (size.is_null() || size.As<int64_t>() < 0 || !(share >= 0 && share <= 1))
    return context.source.Error(sample.size->offset, "a sample is a number of rows, or 0% to 100%");
  Subqueries pending;
  ExprPtr random;
  if (sample.seed == nullptr) {
    STARBIT_ASSIGN_OR_RETURN(random, DrawRandom(context, kRandomFunction, nullptr, &pending));
  } else {
    STARBIT_ASSIGN_OR_RETURN(const Value seed,
                             BindConstant(context, *sample.seed, "a seed", TypeId::kBigInt));
    const auto in_order = std::make_shared<SharedSequence>(Sequence(), /*keeps_order=*/true);
    STARBIT_ASSIGN_OR_RETURN(random, Draw(context, in_order, "draw", nullptr, &pending));
    STARBIT_ASSIGN_OR_RETURN(random, RandomOf(kRandomFunction, random, {seed.As<int64_t>(), 0}));
  }
  pending.JoinPossible(rows);
  if (!sample.is_percent || sample.is_exact)
    return KeepLeast(context, std::move(rows), std::move(random), size);
  STARBIT_ASSIGN_OR_RETURN(
      ExprPtr is_kept,
      MakeCompare(CompareOp::kLess, random, MakeConstant(Value::Of(TypeId::kDouble, share))));
  return MakeFilter(std::move(rows), {std::move(is_kept)});
}

}  // namespace starbit

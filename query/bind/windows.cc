#include "query/bind/windows.h"

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/nearest_name.h"
#include "query/bind/subqueries.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

bool SameFrame(const WindowFrame& a, const WindowFrame& b) {
  return a.unit == b.unit && a.exclusion == b.exclusion && a.start.kind == b.start.kind &&
         a.start.offset == b.start.offset && a.end.kind == b.end.kind &&
         a.end.offset == b.end.offset;
}

bool SameCall(const WindowCall& a, const WindowCall& b) {
  return a.function == b.function && a.aggregate == b.aggregate && a.distinct == b.distinct &&
         a.ignore_nulls == b.ignore_nulls && SameExprs(a.arguments, b.arguments) &&
         SameExprs({&a.filter, 1}, {&b.filter, 1}) && SameFrame(a.frame, b.frame);
}

std::string NameOf(const BindContext& context, const WindowCall& call) {
  std::string arguments;
  for (const ExprPtr& argument : call.arguments) {
    arguments += StrCat(arguments.empty() ? "" : ", ", context.Format(*argument));
  }
  if (call.function != WindowFunction::kAggregate) {
    return StrCat(WindowFunctionName(call.function), "(", arguments, ")");
  }
  return StrCat(AggregateName(call.aggregate), "(", arguments.empty() ? "*" : arguments, ") OVER");
}

}  // namespace

bool SameOrder(std::span<const OrderedExpr> a, std::span<const OrderedExpr> b) {
  return std::equal(
      a.begin(), a.end(), b.begin(), b.end(), [](const OrderedExpr& x, const OrderedExpr& y) {
        return x.direction.descending == y.direction.descending &&
               x.direction.nulls_first == y.direction.nulls_first && SameExpr(*x.expr, *y.expr);
      });
}

StatusOr<ast::Window> Windows::Resolve(const ast::Window& window,
                                       std::span<const ast::NamedWindow> named) const {
  if (window.base.empty()) return window;
  const auto found = std::find_if(named.begin(), named.end(), [&](const ast::NamedWindow& other) {
    return SameName(other.name.text, window.base.text);
  });
  if (found == named.end()) {
    std::vector<std::string_view> names;
    for (const ast::NamedWindow& other : named) names.push_back(other.name.text);
    return context_.source.Error(window.base.offset, "there is no window ",
                                 QuoteName(window.base.text),
                                 SuggestNearest(window.base.text, names));
  }
  STARBIT_ASSIGN_OR_RETURN(ast::Window whole, Resolve(found->window, {named.begin(), found}));
  if (!window.partition_by.empty() || (!window.order_by.empty() && !whole.order_by.empty()) ||
      (window.frame && whole.frame)) {
    return context_.source.Error(window.base.offset, "a window can add an order and a frame to ",
                                 QuoteName(window.base.text), ", but cannot change what it has");
  }
  if (!window.order_by.empty()) whole.order_by = window.order_by;
  if (window.frame) whole.frame = window.frame;
  return whole;
}

StatusOr<ExprPtr> Windows::Add(std::vector<ExprPtr> partition_by, std::vector<OrderedExpr> order_by,
                               WindowCall call, Type type, uint32_t offset) {
  for (ExprPtr& key : partition_by) key = ComparedForm(key);
  for (OrderedExpr& key : order_by) key.expr = ComparedForm(key.expr);
  if (call.distinct && call.aggregate == AggregateKind::kCount)
    call.arguments[0] = ComparedForm(call.arguments[0]);
  auto entry = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& other) {
    return SameExprs(other.node->partition_by, partition_by) &&
           SameOrder(other.node->order_by, order_by);
  });
  if (entry == entries_.end()) {
    STARBIT_RETURN_IF_ERROR(context_.CountTable(offset));
    entry = entries_.insert(entry, {std::make_unique<WindowNode>(), offset});
    entry->node->partition_by = std::move(partition_by);
    entry->node->order_by = std::move(order_by);
  }
  for (const WindowCall& other : entry->node->calls) {
    if (SameCall(other, call)) return MakeColumn(other.id, type);
  }
  ExprPtr column = context_.NewColumn(NameOf(context_, call), type);
  call.id = column->column;
  results_.Add(call.id);
  entry->node->calls.push_back(std::move(call));
  return column;
}

void Windows::ForEachExpr(absl::FunctionRef<void(ExprPtr&, uint32_t offset)> visit) {
  for (Entry& entry : entries_) {
    starbit::ForEachExpr(*entry.node, [&](ExprPtr& expr) { visit(expr, entry.offset); });
  }
}

PlanPtr Windows::Build(PlanPtr input) && {
  for (Entry& entry : std::exchange(entries_, {})) {
    entry.node->inputs.push_back(std::move(input));
    input = std::move(entry.node);
  }
  return input;
}

}  // namespace starbit

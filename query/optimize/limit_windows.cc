// Filter(row_number() <= n, Window) => Filter(row_number() <= n, Window of the first n rows of each
// partition), and likewise for rank(). Both depend only on the rows that come earlier, so dropping
// the later ones changes no number. Without partitions, that is a LIMIT on the window's input.

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>

#include "compute/value_set.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// With more, the top-N would gain little over the window's own sort.
constexpr uint64_t kMaxRowsSortedAhead = 1 << 14;

// The greatest result of a call of `window` for which `conjunct` can be true.
std::optional<uint64_t> LastWantedNumber(const Expr& conjunct, const WindowNode& window) {
  const std::optional<ColumnPredicate> predicate = AsColumnPredicate(conjunct);
  if (!predicate || absl::c_none_of(window.calls, [&](const WindowCall& call) {
        return call.id == predicate->column;
      })) {
    return std::nullopt;
  }
  const ValueSet& values = predicate->values;
  if (values.cuts.empty() || values.starts_inside != (values.cuts.size() % 2 == 1))
    return std::nullopt;
  const Cut& last = values.cuts.back();
  const Int128 number =
      std::clamp<Int128>(last.value.As<Int128>(), 0, INT64_MAX) - (last.after ? 0 : 1);
  return static_cast<uint64_t>(std::max<Int128>(number, 1));
}

// Returns false unless the first rows of the whole input are the ones to keep.
bool LimitInput(WindowNode& window, uint64_t rows) {
  const auto is_column = [](const OrderedExpr& key) { return key.expr->kind == ExprKind::kColumn; };
  const auto is_rank = [](const WindowCall& call) {
    return call.function == WindowFunction::kRank;
  };
  if (!window.partition_by.empty() || absl::c_any_of(window.calls, is_rank) ||
      !absl::c_all_of(window.order_by, is_column) ||
      (rows > kMaxRowsSortedAhead && !window.order_by.empty())) {
    return false;
  }
  PlanPtr& input = window.inputs[0];
  if (!window.order_by.empty()) {
    auto sort = std::make_unique<SortNode>();
    for (const OrderedExpr& key : window.order_by)
      sort->keys.push_back({key.expr->column, key.direction});
    sort->inputs.push_back(std::move(input));
    input = std::move(sort);
  }
  auto limit = std::make_unique<LimitNode>();
  limit->limit = rows;
  limit->inputs.push_back(std::move(input));
  input = std::move(limit);
  return true;
}

}  // namespace

void LimitWindows(PlanPtr& root, PlanContext& /*context*/) {
  ForEachNode(root, [](PlanPtr& node) {
    const auto* filter = node->As<FilterNode>();
    auto* window = filter != nullptr ? node->inputs[0]->As<WindowNode>() : nullptr;
    const auto ranks = [](const WindowCall& call) {
      return call.function == WindowFunction::kRowNumber || call.function == WindowFunction::kRank;
    };
    if (window == nullptr || !absl::c_all_of(window->calls, ranks)) return;
    uint64_t rows = UINT64_MAX;
    for (const ExprPtr& conjunct : filter->conjuncts) {
      rows = std::min(rows, LastWantedNumber(*conjunct, *window).value_or(UINT64_MAX));
    }
    if (rows != UINT64_MAX && !LimitInput(*window, rows)) window->limit = rows;
  });
}

}  // namespace starbit

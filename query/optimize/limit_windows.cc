// Filter(row_number() <= n, Window) => Filter(row_number() <= n, Window of the first n rows of each
// partition), and likewise for rank() and dense_rank(). All depend only on the rows that come
// earlier, so dropping the later ones changes no number. Without partitions, row_number() needs
// only a LIMIT on the window's input.

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>

#include "compute/hash/value_set.h"
#include "query/optimize/rules.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// With more, the top-N would gain little over the window's own sort.
constexpr uint64_t kMaxRowsSortedAhead = 1 << 14;
// Each row is compared with all the kept values of its partition.
constexpr uint64_t kMaxDenseRanks = 64;

bool Calls(const WindowNode& window, WindowFunction function) {
  return absl::c_any_of(window.calls,
                        [&](const WindowCall& call) { return call.function == function; });
}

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
  if (!window.partition_by.empty() || Calls(window, WindowFunction::kRank) ||
      Calls(window, WindowFunction::kDenseRank) || !absl::c_all_of(window.order_by, is_column) ||
      (rows > kMaxRowsSortedAhead && !window.order_by.empty())) {
    return false;
  }
  std::vector<SortKey> keys;
  for (const OrderedExpr& key : window.order_by) keys.push_back({key.expr->column, key.direction});
  window.inputs[0] = MakeFirstRows(std::move(window.inputs[0]), rows, std::move(keys));
  return true;
}

}  // namespace

void LimitWindows(PlanPtr& root, PlanContext& /*context*/) {
  ForEachNode(root, [](PlanPtr& node) {
    const auto* filter = node->As<FilterNode>();
    auto* window = filter != nullptr ? node->inputs[0]->As<WindowNode>() : nullptr;
    if (window == nullptr || !OnlyRanks(*window)) return;
    uint64_t rows = UINT64_MAX;
    for (const ExprPtr& conjunct : filter->conjuncts) {
      rows = std::min(rows, LastWantedNumber(*conjunct, *window).value_or(UINT64_MAX));
    }
    if (rows > (Calls(*window, WindowFunction::kDenseRank) ? kMaxDenseRanks : INT64_MAX)) return;
    if (!LimitInput(*window, rows)) window->limit = rows;
  });
}

}  // namespace starbit

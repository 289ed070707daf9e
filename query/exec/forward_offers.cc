#include "query/exec/forward_offers.h"

#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

bool IsPlainColumn(const ExprPtr& source) {
  return source != nullptr && SkipKeyCasts(source)->kind == ExprKind::kColumn;
}

}  // namespace

void ForwardFilter(const ExprPtr& predicate, SourceOfColumn source_of, Operator& input) {
  for (const ColumnId column : ColumnsOf(*predicate)) {
    if (!IsPlainColumn(source_of(column))) return;
  }
  input.OfferFilter(ReplaceNodes(predicate, [&](const ExprPtr& expr) {
    return expr->kind == ExprKind::kColumn ? source_of(expr->column) : nullptr;
  }));
}

void ForwardKeys(const std::vector<ColumnId>& columns, const std::shared_ptr<const KeySet>& keys,
                 SourceOfColumn source_of, Operator& input) {
  std::vector<ColumnId> sources;
  for (const ColumnId column : columns) {
    const ExprPtr source = source_of(column);
    if (!IsPlainColumn(source)) return;
    sources.push_back(SkipKeyCasts(source)->column);
  }
  input.OfferKeys(sources, keys);
}

bool KeepLeadingKeys(BoundOffer& offer, absl::FunctionRef<bool(const Expr&)> is_usable) {
  offer.keys.erase(
      std::ranges::find_if_not(offer.keys, [&](const ExprPtr& key) { return is_usable(*key); }),
      offer.keys.end());
  return !offer.keys.empty();
}

void ForwardBound(BoundOffer offer, SourceOfColumn source_of, Operator& input) {
  // Computing a computed key from computed columns could make it grow without bound.
  const auto stays_small = [&](const Expr& key) {
    return key.kind == ExprKind::kColumn ||
           std::ranges::all_of(ColumnsOf(key),
                               [&](ColumnId column) { return IsPlainColumn(source_of(column)); });
  };
  if (!KeepLeadingKeys(offer, stays_small)) return;
  for (ExprPtr& key : offer.keys) {
    key = ReplaceNodes(key, [&](const ExprPtr& expr) {
      return expr->kind == ExprKind::kColumn ? source_of(expr->column) : nullptr;
    });
  }
  input.OfferBound(offer);
}

void ForwardBoundPastFilter(BoundOffer offer, Operator& input) {
  offer.is_direct = false;
  if (KeepLeadingKeys(offer, [](const Expr& key) { return !CanFail(key); }))
    input.OfferBound(offer);
}

void ForwardBoundToSide(BoundOffer offer, const PlanNode& side, Operator& input) {
  const ColumnSet columns = ProvidedColumns(side);
  if (KeepLeadingKeys(offer,
                      [&](const Expr& key) { return columns.ContainsAll(ColumnSet(key)); })) {
    ForwardBoundPastFilter(std::move(offer), input);
  }
}

}  // namespace starbit

#include "query/exec/forward_offers.h"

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

void ForwardBound(BoundOffer offer, SourceOfColumn source_of, Operator& input) {
  // Computing a computed key from computed columns could make it grow without bound.
  const bool is_computed = offer.key->kind != ExprKind::kColumn;
  for (const ColumnId column : ColumnsOf(*offer.key)) {
    if (is_computed && !IsPlainColumn(source_of(column))) return;
  }
  offer.key = ReplaceNodes(offer.key, [&](const ExprPtr& expr) {
    return expr->kind == ExprKind::kColumn ? source_of(expr->column) : nullptr;
  });
  input.OfferBound(offer);
}

void ForwardBoundPastFilter(BoundOffer offer, Operator& input) {
  offer.is_direct = false;
  if (!CanFail(*offer.key)) input.OfferBound(offer);
}

}  // namespace starbit

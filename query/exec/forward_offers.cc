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

}  // namespace starbit

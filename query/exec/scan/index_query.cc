#include "query/exec/scan/index_query.h"

#include <algorithm>

#include "compute/expr/expr_builder.h"
#include "joinindex/stale_rows.h"

namespace starbit {

std::optional<IndexQuery> IndexQuery::For(const ExprPtr& predicate, IndexFinder find_index,
                                          std::optional<ValueFinder> find_values) {
  if (const std::vector<ColumnId> columns = ColumnsOf(*predicate); columns.size() == 1) {
    const Index* index = find_index(columns[0]);
    if (index == nullptr) return std::nullopt;
    if (auto simple = AsColumnPredicate(*predicate))
      return IndexQuery{index, std::move(simple->values)};
    std::optional<ValueSet> values = find_values ? (*find_values)(*index, predicate) : std::nullopt;
    return values ? std::optional(IndexQuery{index, *std::move(values)}) : std::nullopt;
  }
  const Expr* whole = predicate.get();
  bool is_negated = false;
  for (; whole->kind == ExprKind::kNot; is_negated = !is_negated) whole = whole->args[0].get();
  if (whole->kind != ExprKind::kAnd && whole->kind != ExprKind::kOr) return std::nullopt;
  std::vector<IndexQuery> terms;
  for (const ExprPtr& arg : whole->args) {
    std::optional<IndexQuery> term = For(is_negated ? MakeNot(arg) : arg, find_index, find_values);
    if (!term) return std::nullopt;
    terms.push_back(*std::move(term));
  }
  return Combine(std::move(terms), (whole->kind == ExprKind::kOr) != is_negated);
}

IndexQuery IndexQuery::Combine(std::vector<IndexQuery> terms, bool is_union) {
  IndexQuery result{.is_union = is_union};
  for (IndexQuery& term : terms) {
    const auto same = std::find_if(result.terms.begin(), result.terms.end(), [&](const auto& t) {
      return t.index != nullptr && t.index == term.index;
    });
    if (same == result.terms.end()) {
      result.terms.push_back(std::move(term));
    } else {
      same->values =
          is_union ? same->values.Union(term.values) : same->values.Intersect(term.values);
    }
  }
  return std::move(result.terms.size() == 1 ? result.terms[0] : result);
}

StatusOr<RowSet> IndexQuery::Run(const Snapshot& snapshot, const Table& table, const Part& part,
                                 const WorkContext& work) const {
  if (index != nullptr) return LookUp(snapshot, table, part, *index, values, work);
  std::vector<RowSet> sets;
  for (const IndexQuery& term : terms) {
    STARBIT_ASSIGN_OR_RETURN(RowSet set, term.Run(snapshot, table, part, work));
    sets.push_back(std::move(set));
  }
  return is_union ? RowSet::Union(std::move(sets)) : RowSet::Intersection(std::move(sets));
}

void IndexQuery::ForEachIndex(absl::FunctionRef<void(const Index&)> visit) const {
  if (index != nullptr) visit(*index);
  for (const IndexQuery& term : terms) term.ForEachIndex(visit);
}

}  // namespace starbit

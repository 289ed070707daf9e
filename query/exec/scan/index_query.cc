#include "query/exec/scan/index_query.h"

#include <algorithm>

#include "joinindex/stale_rows.h"

namespace starbit {

std::optional<IndexQuery> IndexQuery::For(const Expr& predicate, IndexFinder find_index,
                                          bool outcome) {
  if (std::optional<ColumnPredicate> simple = AsColumnPredicate(predicate, outcome)) {
    const Index* index = find_index(simple->column);
    if (index == nullptr) return std::nullopt;
    return IndexQuery{index, std::move(simple->values)};
  }
  if (predicate.kind == ExprKind::kNot) return For(*predicate.args[0], find_index, !outcome);
  if (predicate.kind != ExprKind::kAnd && predicate.kind != ExprKind::kOr) return std::nullopt;
  std::vector<IndexQuery> terms;
  for (const ExprPtr& arg : predicate.args) {
    std::optional<IndexQuery> term = For(*arg, find_index, outcome);
    if (!term) return std::nullopt;
    terms.push_back(*std::move(term));
  }
  return Combine(std::move(terms), (predicate.kind == ExprKind::kOr) == outcome);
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

StatusOr<RowSet> IndexQuery::Run(const Snapshot& snapshot, const Table& table,
                                 const Part& part) const {
  if (index != nullptr) return LookUp(snapshot, table, part, *index, values);
  std::vector<RowSet> sets;
  for (const IndexQuery& term : terms) {
    STARBIT_ASSIGN_OR_RETURN(RowSet set, term.Run(snapshot, table, part));
    sets.push_back(std::move(set));
  }
  return is_union ? RowSet::Union(std::move(sets)) : RowSet::Intersection(std::move(sets));
}

void IndexQuery::ListIndexes(std::vector<const Index*>& indexes) const {
  if (index != nullptr && std::count(indexes.begin(), indexes.end(), index) == 0) {
    indexes.push_back(index);
  }
  for (const IndexQuery& term : terms) term.ListIndexes(indexes);
}

}  // namespace starbit

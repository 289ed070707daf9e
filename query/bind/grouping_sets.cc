#include "query/bind/grouping_sets.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

using GroupingSets = std::vector<GroupingSet>;

Status CheckSetCount(const Source& source, const ast::Expr& group, size_t count) {
  if (count <= kMaxGroupingSets) return OkStatus();
  return source.Error(group.offset, "GROUP BY has more than ", kMaxGroupingSets, " grouping sets");
}

GroupingSet UnionOfSets(const GroupingSet& a, const GroupingSet& b) {
  GroupingSet both;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
  return both;
}

StatusOr<GroupingSets> ExpandGroup(const Source& source, const ast::Expr& group, GroupBinder bind) {
  using Kind = ast::ExprKind;
  if (group.kind == Kind::kRow) return ExpandGroupBy(source, group.args, bind);
  if (group.kind != Kind::kRollup && group.kind != Kind::kCube &&
      group.kind != Kind::kGroupingSets) {
    STARBIT_ASSIGN_OR_RETURN(const uint32_t position, bind(group));
    return GroupingSets{{position}};
  }
  GroupingSets sets(group.kind == Kind::kGroupingSets ? 0 : 1);
  for (const ast::Expr* arg : group.args) {
    STARBIT_ASSIGN_OR_RETURN(const GroupingSets part, ExpandGroup(source, *arg, bind));
    if (group.kind == Kind::kGroupingSets) {
      sets.insert(sets.end(), part.begin(), part.end());
    } else if (part.size() != 1) {
      return source.Error(arg->offset, "ROLLUP and CUBE take only expressions and lists of them");
    } else {
      // A rollup extends its longest set, and a cube every one.
      const size_t count = sets.size();
      for (size_t i = group.kind == Kind::kRollup ? count - 1 : 0; i < count; ++i) {
        sets.push_back(UnionOfSets(sets[i], part[0]));
      }
    }
    STARBIT_RETURN_IF_ERROR(CheckSetCount(source, group, sets.size()));
  }
  if (group.kind != Kind::kGroupingSets) std::reverse(sets.begin(), sets.end());
  return sets;
}

}  // namespace

StatusOr<GroupingSets> ExpandGroupBy(const Source& source, ast::ExprList group_by,
                                     GroupBinder bind) {
  GroupingSets sets(1);
  for (const ast::Expr* group : group_by) {
    STARBIT_ASSIGN_OR_RETURN(const GroupingSets factor, ExpandGroup(source, *group, bind));
    STARBIT_RETURN_IF_ERROR(CheckSetCount(source, *group, sets.size() * factor.size()));
    GroupingSets product;
    for (const GroupingSet& a : sets) {
      for (const GroupingSet& b : factor) product.push_back(UnionOfSets(a, b));
    }
    sets = std::move(product);
  }
  return sets;
}

}  // namespace starbit

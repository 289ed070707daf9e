#include "query/optimize/key_join.h"

#include <algorithm>

#include "query/optimize/expr_shape.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

bool HasColumn(const ScanNode& scan, ColumnId id) {
  return std::any_of(scan.columns.begin(), scan.columns.end(),
                     [&](const ScanColumn& column) { return column.id == id; });
}

// An inner join cannot move to a side that is padded: it would pad the rows that it should drop. A
// left join can, because a padded foreign key matches nothing.
ScanNode* FindHolder(ScanNode& scan, ColumnId column, JoinKind kind) {
  if (HasColumn(scan, column)) return &scan;
  for (const Dimension& dimension : scan.dimensions) {
    if (dimension.keeps_unmatched && kind == JoinKind::kInner) continue;
    if (ScanNode* holder = FindHolder(*dimension.scan, column, kind)) return holder;
  }
  return nullptr;
}

// Sets the scans of `lookup` if `column` is within reach.
bool Locate(PlanNode& node, ColumnId column, JoinKind kind, KeyJoin& lookup) {
  if (auto* scan = node.As<ScanNode>()) {
    lookup.fact = scan;
    lookup.holder = FindHolder(*scan, column, kind);
    return lookup.holder != nullptr;
  }
  if (const auto* join = node.As<JoinNode>()) {
    for (const size_t side : {0, 1}) {
      if (PadsSide(join->join_kind, side) && kind == JoinKind::kInner) continue;
      if (Locate(*node.inputs[side], column, kind, lookup)) return true;
    }
  }
  return node.kind == PlanKind::kFilter && Locate(*node.inputs[0], column, kind, lookup);
}

std::optional<ColumnId> OtherSide(const KeyEquality& equality, ColumnId column) {
  if (equality.null_key != nullptr) return std::nullopt;
  if (equality.first == column) return equality.second;
  if (equality.second == column) return equality.first;
  return std::nullopt;
}

// Finds each column of the foreign key in the holder.
bool FillForeignKey(std::span<const KeyEquality> equalities, KeyJoin& lookup) {
  lookup.foreign_key.clear();
  for (const ColumnId key : lookup.primary_key) {
    const size_t before = lookup.foreign_key.size();
    for (const KeyEquality& equality : equalities) {
      const std::optional<ColumnId> other = OtherSide(equality, key);
      if (!other || !HasColumn(*lookup.holder, *other)) continue;
      lookup.foreign_key.push_back(*other);
      break;
    }
    if (lookup.foreign_key.size() == before) return false;
  }
  return true;
}

}  // namespace

std::optional<KeyEquality> AsKeyEquality(const Expr& condition) {
  if (const auto columns = EquatedColumns(condition)) return {{columns->first, columns->second}};
  if (condition.kind != ExprKind::kCompare || condition.op != CompareOp::kEqual)
    return std::nullopt;
  for (const size_t side : {0, 1}) {
    const Expr& choice = *SkipKeyCasts(condition.args[side]);
    const Expr& key = *SkipKeyCasts(condition.args[1 - side]);
    if (choice.kind != ExprKind::kCoalesce || choice.args.size() != 2) continue;
    const Expr& foreign = *SkipKeyCasts(choice.args[0]);
    if (key.kind == ExprKind::kColumn && foreign.kind == ExprKind::kColumn &&
        choice.args[1]->kind == ExprKind::kConstant) {
      return {{foreign.column, key.column, choice.args[1]}};
    }
  }
  return std::nullopt;
}

bool KeyJoin::Enforces(const Expr& condition) const {
  const std::optional<KeyEquality> equality = AsKeyEquality(condition);
  if (!equality) return false;
  if (null_key != nullptr) {
    return equality->null_key != nullptr && SameExpr(*equality->null_key, *null_key) &&
           equality->first == foreign_key[0] && equality->second == primary_key[0];
  }
  for (size_t i = 0; i < primary_key.size(); ++i) {
    if (OtherSide(*equality, primary_key[i]) == foreign_key[i]) return true;
  }
  return false;
}

std::optional<KeyJoin> FindKeyJoin(PlanNode& host, const ScanNode& dimension, JoinKind kind,
                                   std::span<const KeyEquality> equalities,
                                   const PlanContext& context) {
  // The image of a dimension does not know where its rows are stored.
  for (const ScanColumn& column : dimension.columns) {
    if (column.source == kRowLocatorColumn) return std::nullopt;
  }
  KeyJoin lookup;
  for (const ColumnId key : context.TableOf(dimension).schema.primary_key) {
    const auto found = std::find_if(dimension.columns.begin(), dimension.columns.end(),
                                    [&](const ScanColumn& column) { return column.source == key; });
    if (found == dimension.columns.end()) return std::nullopt;
    lookup.primary_key.push_back(found->id);
  }
  if (lookup.primary_key.empty()) return std::nullopt;
  for (const KeyEquality& equality : equalities) {
    const std::optional<ColumnId> first = OtherSide(equality, lookup.primary_key[0]);
    if (first && Locate(host, *first, kind, lookup) && FillForeignKey(equalities, lookup)) {
      return lookup;
    }
  }
  // A padded key would stand for the default too, so even a left join cannot move to such a side.
  for (const KeyEquality& equality : equalities) {
    if (equality.null_key != nullptr && lookup.primary_key == std::vector{equality.second} &&
        Locate(host, equality.first, JoinKind::kInner, lookup)) {
      lookup.foreign_key = {equality.first};
      lookup.null_key = equality.null_key;
      return lookup;
    }
  }
  return std::nullopt;
}

}  // namespace starbit

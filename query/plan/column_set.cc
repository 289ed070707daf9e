#include "query/plan/column_set.h"

namespace starbit {

bool ColumnSet::ContainsAll(const ColumnSet& other) const {
  for (size_t i = 0; i < other.words_.size(); ++i) {
    if ((other.words_[i] & ~Word(i)) != 0) return false;
  }
  return true;
}

bool ColumnSet::Intersects(const ColumnSet& other) const {
  for (size_t i = 0; i < other.words_.size(); ++i) {
    if ((other.words_[i] & Word(i)) != 0) return true;
  }
  return false;
}

void ColumnSet::Add(ColumnId column) {
  while (words_.size() <= column / 64) words_.push_back(0);
  words_[column / 64] |= uint64_t{1} << (column % 64);
}

void ColumnSet::AddAll(const ColumnSet& other) {
  while (words_.size() < other.words_.size()) words_.push_back(0);
  for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
}

void ColumnSet::AddColumnsOf(const Expr& expr) {
  if (expr.kind == ExprKind::kColumn) Add(expr.column);
  for (const ExprPtr& arg : expr.args) AddColumnsOf(*arg);
}

}  // namespace starbit

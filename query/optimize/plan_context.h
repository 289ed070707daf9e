#pragma once

#include <limits>
#include <optional>
#include <variant>
#include <vector>

#include "query/catalog/catalog.h"
#include "query/plan/plan.h"
#include "query/settings.h"

namespace starbit {

// What a rule may know beside the tree that it rewrites.
class PlanContext {
 public:
  PlanContext(Plan& plan, const Catalog& catalog, const Settings& settings);

  const Settings& settings() const { return settings_; }
  Plan& plan() { return plan_; }
  const Plan& plan() const { return plan_; }
  Type TypeOf(ColumnId column) const { return plan_.columns[column].type; }
  ExprPtr Column(ColumnId column) const;
  size_t column_count() const { return plan_.columns.size(); }
  const Catalog& catalog() const { return catalog_; }
  const Table& TableOf(const ScanNode& scan) const { return catalog_.table(scan.table); }

  // Whether an aggregate index answers for most of its rows. Rules then leave it as it is.
  bool CellsAnswer(const AggregateNode& node) const;

  // Those of the stored column that `expr` is, if it is one.
  std::optional<ColumnStatistics> StatisticsOf(const ExprPtr& expr) const;

  // Bounds on a column that counts or numbers rows, if `expr` is one.
  std::optional<IntegerBounds> CounterBoundsOf(const Expr& expr) const;

  // A new column that is named as `expr` reads, and has its type.
  ColumnId AddColumnLike(const Expr& expr);

  // A new column with the name, the type and the statistics of another.
  ColumnId CopyColumn(ColumnId column);

  // What estimating has learnt of a column so far.
  struct ColumnGuess {
    std::optional<ColumnId> like;  // A column whose statistics describe this one too.
    double most_values = std::numeric_limits<double>::infinity();
    bool may_be_padded = false;
  };
  ColumnGuess& GuessFor(ColumnId column) const;

 private:
  struct StoredColumn {
    TableId table;
    ColumnId column;
  };
  struct Counter {
    int64_t first;
    int64_t last;
  };
  // Where the values of a column come from, apart from NULL.
  using Origin = std::variant<std::monostate, StoredColumn, Counter>;

  template <typename Kind>
  const Kind* OriginOf(const Expr& expr) const;
  void NoteCopies(const std::vector<NamedExpr>& columns);
  void NoteOrigins(const PlanNode& node);

  Plan& plan_;
  const Catalog& catalog_;
  const Settings& settings_;
  std::vector<Origin> origins_;               // By column id.
  mutable std::vector<ColumnGuess> guesses_;  // Likewise.
};

}  // namespace starbit

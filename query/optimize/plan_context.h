#pragma once

#include <optional>
#include <vector>

#include "query/bind/catalog.h"
#include "query/plan/plan.h"
#include "query/settings.h"

namespace starbit {

// What a rule may know beside the tree that it rewrites.
class PlanContext {
 public:
  PlanContext(const Plan& plan, const Catalog& catalog, const Settings& settings);

  const Settings& settings() const { return settings_; }
  Type TypeOf(ColumnId column) const { return plan_.columns[column].type; }
  size_t column_count() const { return plan_.columns.size(); }
  const Table& TableOf(const ScanNode& scan) const { return catalog_.manifest().table(scan.table); }

  // Those of the stored column that `expr` is, if it is one.
  std::optional<ColumnStatistics> StatisticsOf(const ExprPtr& expr) const;

 private:
  struct Origin {
    TableId table;
    ColumnId column;
  };

  void NoteOrigins(const PlanNode& node);

  const Plan& plan_;
  const Catalog& catalog_;
  const Settings& settings_;
  std::vector<std::optional<Origin>> origins_;  // By column id.
};

}  // namespace starbit

#include "query/bind/write_rows.h"

#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/bind_values.h"

namespace starbit {

StatusOr<ExprPtr> Assign(const BindContext& context, const ColumnSchema& column, ExprPtr value,
                         uint32_t offset) {
  StatusOr<ExprPtr> cast = MakeCast(std::move(value), column.type);
  if (cast.ok()) return cast;
  return context.source.Locate(
      offset, WithContext(cast.status(), StrCat("column ", QuoteName(column.name))));
}

StatusOr<std::vector<ExprPtr>> BindAssignments(BindContext& context, ExprBinder& binder,
                                               const TableSchema& table,
                                               std::span<const ast::Assignment> assignments) {
  std::vector<ExprPtr> row(table.columns.size());
  for (const auto& [names, expr] : assignments) {
    std::vector<ExprPtr> values(1);
    if (expr->kind != ast::ExprKind::kDefault) {
      STARBIT_ASSIGN_OR_RETURN(values, binder.BindRow(*expr));
    }
    if (values.size() != names.size()) {
      return context.source.Error(expr->offset, "SET needs ", names.size(),
                                  names.size() == 1 ? " value" : " values", " here, not ",
                                  values.size());
    }
    for (size_t i = 0; i < names.size(); ++i) {
      STARBIT_ASSIGN_OR_RETURN(const ColumnId id, context.FindColumn(table, names[i]));
      const ColumnSchema& column = table.column(id);
      ExprPtr& value = row[table.PositionOf(id)];
      if (value != nullptr) {
        return context.source.Error(names[i].offset, "column ", QuoteName(column.name),
                                    " is set twice");
      }
      if (values[i] == nullptr) values[i] = MakeConstant(DefaultOf(context, column));
      STARBIT_ASSIGN_OR_RETURN(value, Assign(context, column, values[i], expr->offset));
    }
  }
  return row;
}

ExprPtr AddLocator(BindContext& context, ScanNode& scan) {
  ExprPtr locator = context.NewColumn("row_locator", TypeId::kBigInt);
  scan.columns.push_back({locator->column, kRowLocatorColumn});
  return locator;
}

StatusOr<BoundWrite> MakeWrite(BindContext& context, BoundWrite::Kind kind, const Table& table,
                               PlanPtr input, const std::vector<ExprPtr>& row) {
  STARBIT_ASSIGN_OR_RETURN(Plan plan, FinishPlan(context, std::move(input), row));
  return BoundWrite{kind, table.id, std::move(plan)};
}

}  // namespace starbit

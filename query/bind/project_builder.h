#pragma once

#include <string_view>
#include <vector>

#include "query/bind/bind_context.h"
#include "query/plan/column_set.h"

namespace starbit {

// No vector has the type of a bare NULL, so an expression of that type becomes an INTEGER.
ExprPtr WithStorableType(const ExprPtr& expr);

// Builds a ProjectNode whose columns all have different ids.
class ProjectBuilder {
 public:
  explicit ProjectBuilder(BindContext& context) : context_(context) {}

  // Appends a column and returns a reference to it. With no `name`, its SQL is its name.
  ExprPtr Add(const ExprPtr& expr, std::string_view name = "");

  // The column that holds `expr`, which is added if there is none.
  ColumnId FindOrAdd(const ExprPtr& expr);

  // Appends all that `input` provides, as it is.
  void AddAllOf(const PlanNode& input);

  PlanPtr Build(PlanPtr input) &&;

 private:
  BindContext& context_;
  std::vector<NamedExpr> columns_;
  ColumnSet passed_through_;
};

}  // namespace starbit

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "query/bind/expr_binder.h"

namespace starbit {

// An expression of the select list, or of a later clause.
struct Term {
  ExprPtr value;
  uint32_t offset = 0;
  std::string_view name;
  bool is_alias = false;
};

// The result columns of a SELECT, with its stars expanded. An item may use the aliases before it.
StatusOr<std::vector<Term>> BindSelectList(BindContext& context, Scope& scope,
                                           std::span<const ast::SelectItem> items, Clause clause);

// The item that a number in GROUP BY or ORDER BY stands for.
StatusOr<ExprPtr> ItemAt(const Source& source, std::span<const Term> items,
                         const ast::Expr& number);

// The item that a bare name in ORDER BY stands for, or null. An alias comes before a column.
StatusOr<ExprPtr> ItemNamed(const Source& source, std::span<const Term> items,
                            const ast::Expr& name);

}  // namespace starbit

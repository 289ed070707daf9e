#include "query/bind/select_list.h"

#include <algorithm>
#include <utility>

#include <absl/strings/numbers.h>

#include "query/bind/nearest_name.h"
#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

StatusOr<std::vector<NamedValue>> ExpandStar(const Source& source, Scope& scope, ExprBinder& binder,
                                             const ast::SelectItem& star) {
  std::vector<NamedValue> columns;
  STARBIT_RETURN_IF_ERROR(scope.Expand(*star.expr, columns));
  for (const ast::SelectItem::Exception& exception : star.exceptions) {
    const ast::Name& name = exception.column;
    const auto is_meant = [&](const NamedValue& column) {
      return SameName(column.name, name.text);
    };
    const auto count = std::count_if(columns.begin(), columns.end(), is_meant);
    if (count == 0) {
      return source.Error(name.offset, "there is no column ", QuoteName(name.text), " in this *",
                          SuggestNearest(name.text, scope.Names()));
    }
    if (exception.replacement == nullptr) {
      std::erase_if(columns, is_meant);
    } else if (count > 1) {
      return source.Error(name.offset, "column ", QuoteName(name.text), " is ambiguous");
    } else {
      STARBIT_ASSIGN_OR_RETURN(std::find_if(columns.begin(), columns.end(), is_meant)->value,
                               binder.Bind(*exception.replacement));
    }
  }
  return columns;
}

StatusOr<Term> BindTerm(ExprBinder& binder, const ast::SelectItem& item) {
  NamedValue bound = {item.text};
  if (item.expr->kind == ast::ExprKind::kColumn) {
    STARBIT_ASSIGN_OR_RETURN(bound, binder.BindColumn(*item.expr));
  } else {
    STARBIT_ASSIGN_OR_RETURN(bound.value, binder.Bind(*item.expr));
  }
  const bool is_alias = !item.alias.empty();
  return Term{std::move(bound.value), item.expr->offset, is_alias ? item.alias.text : bound.name,
              is_alias};
}

}  // namespace

StatusOr<std::vector<Term>> BindSelectList(BindContext& context, Scope& scope,
                                           std::span<const ast::SelectItem> items, Clause clause) {
  std::vector<Term> terms;
  terms.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const uint32_t offset = items[i].expr->offset;
    clause.aliases = items.first(i);
    ExprBinder binder(context, scope, clause);
    if (items[i].expr->kind == ast::ExprKind::kStar) {
      STARBIT_ASSIGN_OR_RETURN(std::vector<NamedValue> columns,
                               ExpandStar(context.source, scope, binder, items[i]));
      for (NamedValue& column : columns)
        terms.push_back({std::move(column.value), offset, column.name});
    } else {
      STARBIT_ASSIGN_OR_RETURN(terms.emplace_back(), BindTerm(binder, items[i]));
    }
    if (terms.size() > kMaxColumns) {
      return context.source.Error(offset, "the result has more than ", kMaxColumns, " columns");
    }
  }
  if (terms.empty()) return context.source.Error(items[0].expr->offset, "EXCLUDE leaves no column");
  return terms;
}

StatusOr<ExprPtr> ItemAt(const Source& source, std::span<const Term> items,
                         const ast::Expr& number) {
  size_t position = 0;
  if (number.negative || !absl::SimpleAtoi(ToAbsl(number.text), &position) || position < 1 ||
      position > items.size()) {
    return source.Error(number.offset, "a position in the select list must be from 1 to ",
                        items.size());
  }
  return items[position - 1].value;
}

StatusOr<ExprPtr> ItemNamed(const Source& source, std::span<const Term> items,
                            const ast::Expr& name) {
  for (const bool aliases : {true, false}) {
    ExprPtr found;
    for (const Term& item : items) {
      if (item.is_alias != aliases || !SameName(item.name, name.text)) continue;
      if (found != nullptr && !SameExpr(*found, *item.value)) {
        return source.Error(name.offset, "ORDER BY ", QuoteName(name.text),
                            " is ambiguous: two columns of the result have that name");
      }
      found = item.value;
    }
    if (found != nullptr) return found;
  }
  return ExprPtr();
}

}  // namespace starbit

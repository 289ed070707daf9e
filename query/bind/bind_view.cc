// A view is stored as text, and bound anew wherever it is used.

#include "query/bind/bind_view.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include "query/bind/bind_statement.h"
#include "query/bind/nearest_name.h"
#include "query/sql/parser.h"

namespace starbit {
namespace {

StatusOr<Relation> BindStoredQuery(BindContext& context, const View& view) {
  STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(view.sql, {}));
  const auto* query = std::get_if<ast::Query>(&parsed.statement);
  if (query == nullptr || parsed.parameter_count > 0) return DataLoss("its text is not a query");
  const Source statement = std::exchange(context.source, parsed.source);
  StatusOr<Relation> relation = BindQuery(context, *query);
  context.source = statement;
  if (!relation.ok()) return relation;
  if (view.column_names.size() > relation->columns.size()) {
    return InvalidArgument("it names ", view.column_names.size(),
                           " columns, but its query now has ", relation->columns.size());
  }
  for (size_t i = 0; i < relation->columns.size(); ++i) {
    std::string_view& name = relation->columns[i].name;
    name = i < view.column_names.size() ? view.column_names[i] : context.Keep(std::string(name));
  }
  return relation;
}

}  // namespace

StatusOr<Relation> BindView(BindContext& context, const View& view, uint32_t offset) {
  const auto is_this = [&](std::string_view name) { return SameName(name, view.name); };
  if (std::any_of(context.open_views.begin(), context.open_views.end(), is_this)) {
    return context.source.Error(offset, "view ", QuoteName(view.name), " would read itself");
  }
  STARBIT_RETURN_IF_ERROR(context.CountTable(offset));
  context.open_views.push_back(view.name);
  StatusOr<Relation> relation = BindStoredQuery(context, view);
  context.open_views.pop_back();
  if (relation.ok()) return relation;
  const Status error = WithContext(relation.status(), StrCat("in view ", QuoteName(view.name)));
  // The message points into the view's text, and the position to where the statement names it.
  return MakeError(error.code(), DetailsOf(context.source.Locate(offset, error)), MessageOf(error));
}

Status CheckDistinctNames(const BindContext& context, const Relation& relation, uint32_t offset) {
  absl::flat_hash_set<std::string> names;
  for (const NamedValue& column : relation.columns) {
    if (names.insert(absl::AsciiStrToLower(ToAbsl(column.name))).second) continue;
    return context.source.Error(offset, "two columns of this query are called ",
                                QuoteName(column.name), Remedy("give one an alias"));
  }
  return OkStatus();
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateView& create) {
  const ast::Name& name = create.view.name;
  if (context.FindView(create.view) == nullptr) {
    STARBIT_ASSIGN_OR_RETURN(const Table* table,
                             context.FindTable(create.view, /*may_be_missing=*/true));
    if (table != nullptr)
      return context.source.Error(name.offset, "table ", QuoteName(name.text), " already exists");
  } else if (create.if_exists == ast::IfExists::kKeep) {
    return BoundNothing();
  } else if (create.if_exists == ast::IfExists::kFail) {
    return context.source.Error(name.offset, "view ", QuoteName(name.text), " already exists");
  }
  context.open_views.push_back(name.text);
  STARBIT_ASSIGN_OR_RETURN(Relation relation, BindQuery(context, create.query));
  STARBIT_RETURN_IF_ERROR(RenameColumns(context, create.column_aliases, relation));
  STARBIT_RETURN_IF_ERROR(CheckDistinctNames(context, relation, create.query.start));
  View view = {.name = std::string(name.text), .sql = std::string(create.text)};
  for (const ast::Name& column : create.column_aliases) view.column_names.emplace_back(column.text);
  return BoundCreateView{std::move(view)};
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropView& drop) {
  const ast::Name& name = drop.view.name;
  if (const View* view = context.FindView(drop.view)) return BoundDropView{view->name};
  STARBIT_ASSIGN_OR_RETURN(const Table* table,
                           context.FindTable(drop.view, /*may_be_missing=*/true));
  if (table != nullptr)
    return context.source.Error(name.offset, QuoteName(name.text), " is a table, not a view");
  if (drop.if_exists) return BoundNothing();
  std::vector<std::string_view> names;
  for (const View* view : context.catalog.Views()) names.push_back(view->name);
  return context.source.Error(name.offset, "there is no view ", QuoteName(name.text),
                              SuggestNearest(name.text, names));
}

}  // namespace starbit

// A view is stored as text, and bound anew wherever it is used.

#include "query/bind/bind_view.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include "query/bind/bind_statement.h"
#include "query/bind/nearest_name.h"
#include "query/bind/table_definition.h"
#include "query/sql/parser.h"

namespace starbit {
namespace {

// A view means the same on every connection.
NameResolver NamesWithin(const BindContext& context, const View& view) {
  return NameResolver(context.catalog, view.search_path, view.schema_name == kTemporarySchema);
}

// Null if it is missing and may be.
StatusOr<const View*> FindViewToChange(const BindContext& context, const ast::TableName& name,
                                       bool may_be_missing) {
  const auto [table, view] = context.names.Find(NameOf(name));
  const ast::Name& own = name.name;
  if (table != nullptr)
    return context.source.Error(own.offset, QuoteName(own.text), " is a table, not a view");
  if (view != nullptr || (may_be_missing && !IsBuiltInSchema(name.schema.text))) return view;
  STARBIT_RETURN_IF_ERROR(context.CheckSchema(name));
  std::vector<std::string_view> names;
  for (const View* other : context.catalog.Views()) names.push_back(other->name);
  return context.source.Error(own.offset, "there is no view ", QuoteName(own.text),
                              SuggestNearest(own.text, names));
}

StatusOr<Relation> BindStoredQuery(BindContext& context, const View& view) {
  STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(view.sql, {}));
  const auto* query = std::get_if<ast::Query>(&parsed.statement);
  if (query == nullptr || parsed.parameter_count > 0) return DataLoss("its text is not a query");
  const Source statement = std::exchange(context.source, parsed.source);
  const NameResolver names = std::exchange(context.names, NamesWithin(context, view));
  StatusOr<Relation> relation = BindQuery(context, *query);
  context.names = names;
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
  const auto is_this = [&](const View* open) {
    return SameName(open->name, view.name) && open->schema_name == view.schema_name;
  };
  if (std::any_of(context.open_views.begin(), context.open_views.end(), is_this)) {
    return context.source.Error(offset, "view ", QuoteName(view.name), " would read itself");
  }
  STARBIT_RETURN_IF_ERROR(context.CountTable(offset));
  context.open_views.push_back(&view);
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
  STARBIT_ASSIGN_OR_RETURN(const std::string_view schema_name, context.SchemaForNew(create.view));
  const bool exists = context.catalog.FindView(name.text, schema_name) != nullptr;
  if (!exists || create.if_exists == ast::IfExists::kFail)
    STARBIT_RETURN_IF_ERROR(CheckNameIsFree(context, schema_name, name));
  if (exists && create.if_exists == ast::IfExists::kKeep) return BoundNothing();
  View view = {.name = std::string(name.text),
               .sql = std::string(create.text),
               .schema_name = std::string(schema_name)};
  for (const ast::Name& column : create.column_aliases) view.column_names.emplace_back(column.text);
  if (!schema_name.empty()) view.search_path.push_back(view.schema_name);
  for (const std::string& listed : context.names.search_path()) view.search_path.push_back(listed);

  BindContext trial = context.Aside();
  trial.names = NamesWithin(context, view);
  trial.open_views.push_back(&view);
  STARBIT_ASSIGN_OR_RETURN(Relation relation, BindQuery(trial, create.query));
  STARBIT_RETURN_IF_ERROR(RenameColumns(trial, create.column_aliases, relation));
  STARBIT_RETURN_IF_ERROR(CheckDistinctNames(trial, relation, create.query.start));
  return BoundPutView{view};
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::RenameView& rename) {
  STARBIT_ASSIGN_OR_RETURN(const View* view,
                           FindViewToChange(context, rename.view, rename.if_exists));
  if (view == nullptr) return BoundNothing();
  if (!SameName(rename.name.text, view->name))
    STARBIT_RETURN_IF_ERROR(CheckNameIsFree(context, view->schema_name, rename.name));
  BoundPutView bound = {*view, view->name};
  bound.view.name = rename.name.text;
  return bound;
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropView& drop) {
  STARBIT_ASSIGN_OR_RETURN(const View* view, FindViewToChange(context, drop.view, drop.if_exists));
  if (view == nullptr) return BoundNothing();
  return BoundDropView{{view->schema_name, view->name}};
}

}  // namespace starbit

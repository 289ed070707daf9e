// CREATE SCHEMA, DROP SCHEMA, COMMENT ON, and the SET that names schemas.

#include <algorithm>
#include <utility>

#include "query/bind/bind_statement.h"
#include "query/bind/bind_view.h"
#include "query/bind/binder.h"
#include "query/bind/expr_binder.h"

namespace starbit {
namespace {

// As the name of a table in that schema.
ast::TableName WithinSchema(const ast::TableName& schema) {
  return {.schema = schema.name, .database = schema.schema};
}

bool IsFixedSchema(std::string_view name) {
  return IsBuiltInSchema(name) || SameName(name, "main") || SameName(name, kTemporarySchema);
}

StatusOr<BoundStatement> CommentOnView(BindContext& context, const ast::Comment& comment,
                                       const View& stored, std::string text) {
  View view = stored;
  if (comment.column.empty()) {
    view.comment = std::move(text);
    return BoundPutView{std::move(view)};
  }
  STARBIT_ASSIGN_OR_RETURN(const Relation relation,
                           BindView(context, stored, comment.table.name.offset));
  for (size_t i = 0; i < relation.columns.size(); ++i) {
    if (!SameName(relation.columns[i].name, comment.column.text)) continue;
    view.column_comments.resize(std::max(view.column_comments.size(), i + 1));
    view.column_comments[i] = std::move(text);
    return BoundPutView{std::move(view)};
  }
  return context.source.Error(comment.column.offset, "there is no column ",
                              QuoteName(comment.column.text), " in ", QuoteName(view.name));
}

}  // namespace

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateSchema& create) {
  const ast::Name& name = create.schema.name;
  STARBIT_RETURN_IF_ERROR(
      context.CheckSchema({.schema = {"main"}, .database = create.schema.schema}));
  if (!IsFixedSchema(name.text) && context.catalog.FindSchema(name.text) == nullptr)
    return BoundPutSchema{{std::string(name.text)}};
  if (create.if_exists == ast::IfExists::kKeep) return BoundNothing();
  if (create.if_exists == ast::IfExists::kReplace && !IsFixedSchema(name.text))
    return BoundPutSchema{{context.catalog.FindSchema(name.text)->name}};
  return context.source.Error(name.offset, "schema ", QuoteName(name.text), " already exists");
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropSchema& drop) {
  const ast::Name& name = drop.schema.name;
  if (IsFixedSchema(name.text))
    return context.source.Error(name.offset, "schema ", QuoteName(name.text), " cannot be dropped");
  STARBIT_RETURN_IF_ERROR(
      context.CheckSchema({.schema = {"main"}, .database = drop.schema.schema}));
  if (const NamedSchema* schema = context.catalog.FindSchema(name.text))
    return BoundDropSchema{schema->name, drop.cascade};
  if (drop.if_exists) return BoundNothing();
  return context.source.Error(name.offset, "there is no schema ", QuoteName(name.text));
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Comment& comment) {
  STARBIT_ASSIGN_OR_RETURN(const Value value,
                           BindConstant(context, *comment.text, "a comment", TypeId::kVarchar));
  std::string text(value.As<std::string_view>());
  if (comment.is_on_schema) {
    STARBIT_RETURN_IF_ERROR(context.CheckSchema(WithinSchema(comment.table)));
    const NamedSchema* schema = context.catalog.FindSchema(comment.table.name.text);
    if (schema == nullptr) return BoundNothing();  // `main` keeps none.
    return BoundPutSchema{{schema->name, std::move(text)}};
  }
  if (const View* view = context.FindView(comment.table))
    return CommentOnView(context, comment, *view, std::move(text));
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(comment.table));
  TableSchema schema = table->schema;
  if (comment.column.empty()) {
    schema.comment = std::move(text);
  } else {
    STARBIT_ASSIGN_OR_RETURN(const ColumnId column, context.FindColumn(schema, comment.column));
    schema.columns[schema.PositionOf(column)].comment = std::move(text);
  }
  return BoundAlterTable{table->id, std::move(schema)};
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Set& set) {
  if (SameName(set.name.text, "search_path")) {
    Settings trial;
    STARBIT_RETURN_IF_ERROR(trial.Set(set.name.text, set.value));
    for (const std::string& schema : trial.search_path)
      STARBIT_RETURN_IF_ERROR(context.CheckSchema({.schema = {schema, set.name.offset}}));
  }
  return BoundSet{std::string(set.name.text), set.value};
}

}  // namespace starbit

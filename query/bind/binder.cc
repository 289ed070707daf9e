#include "query/bind/binder.h"

#include <algorithm>
#include <utility>

#include "compute/values/time_zone.h"
#include "query/bind/bind_files.h"
#include "query/bind/bind_query.h"
#include "query/bind/bind_statement.h"

namespace starbit {
namespace {

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Query& query) {
  STARBIT_ASSIGN_OR_RETURN(Relation relation, BindQuery(context, query));
  return MakeResult(context, std::move(relation));
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CopyFrom& copy) {
  STARBIT_RETURN_IF_ERROR(context.CheckSchema(copy.table));
  STARBIT_RETURN_IF_ERROR(context.FindTable(copy.table, /*may_be_missing=*/true).status());
  STARBIT_ASSIGN_OR_RETURN(BoundFiles files, BindFiles(context, copy.files));
  return BoundCopyFrom{*context.names.PlaceOf(NameOf(copy.table)), std::move(files)};
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CopyTo& copy) {
  context.may_change_sequences = false;
  STARBIT_ASSIGN_OR_RETURN(BoundFiles file, BindFiles(context, copy.file));
  STARBIT_ASSIGN_OR_RETURN(BoundStatement query, BindStatement(context, copy.query));
  return BoundCopyTo{std::get<BoundQuery>(std::move(query)), std::move(file.paths[0]),
                     std::move(file.options)};
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Truncate& truncate) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(truncate.table));
  return BoundTruncate{table->id};
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Optimize& optimize) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(optimize.table));
  return BoundOptimize{table->id};
}

StatusOr<BoundStatement> BindStatement(BindContext& /*context*/, ast::NoEffect /*statement*/) {
  return BoundNothing();
}

// It names nothing, so the session runs it from its syntax.
StatusOr<BoundStatement> BindStatement(BindContext& /*context*/, ast::Transaction /*action*/) {
  return BoundNothing();
}

}  // namespace

StatusOr<BoundStatement> MakeResult(BindContext& context, Relation relation) {
  std::vector<ExprPtr> row;
  std::vector<Field> fields;
  row.reserve(relation.columns.size());
  fields.reserve(relation.columns.size());
  for (const NamedValue& column : relation.columns) {
    STARBIT_ASSIGN_OR_RETURN(row.emplace_back(), context.WithResultType(column.value));
    fields.push_back({std::string(column.name), row.back()->type});
  }
  STARBIT_ASSIGN_OR_RETURN(Plan plan, FinishPlan(context, std::move(relation.node), row));
  return BoundQuery{std::move(plan), std::move(fields)};
}

static StatusOr<BoundStatement> BindWithin(BindContext& context, const ParsedStatement& parsed) {
  const std::span<const Value> parameters = context.parameters;
  if (parameters.size() != parsed.parameter_count) {
    return InvalidArgument("the statement has ", parsed.parameter_count,
                           parsed.parameter_count == 1 ? " parameter" : " parameters", ", but ",
                           parameters.size(),
                           parameters.size() == 1 ? " value was" : " values were", " given");
  }
  const Settings* settings = context.session.settings;
  const TimeZoneScope zone(settings != nullptr ? settings->time_zone : std::string_view());
  context.plan.columns.reserve(24);
  StatusOr<BoundStatement> bound = std::visit(
      [&](const auto& statement) { return BindStatement(context, statement); }, parsed.statement);
  if (!bound.ok() || !parsed.explain) return bound;
  if (auto* query = std::get_if<BoundQuery>(&*bound))
    return BoundExplain{std::move(query->plan), true, parsed.analyze};
  return BoundExplain{std::move(std::get<BoundWrite>(*bound).plan)};
}

StatusOr<BoundStatement> Bind(const ParsedStatement& parsed, const Catalog& catalog,
                              std::span<const Value> parameters, const BindSession& session) {
  BindContext context(parsed.source, catalog, parameters, session);
  return BindWithin(context, parsed);
}

StatusOr<BoundStatement> BindToExamine(const ParsedStatement& parsed, const Catalog& catalog,
                                       std::span<const Value> parameters,
                                       const BindSession& session) {
  BindContext context(parsed.source, catalog, parameters, session);
  context.has_unknown_parameters = std::ranges::any_of(parameters, &Value::is_null);
  return BindWithin(context, parsed);
}

}  // namespace starbit

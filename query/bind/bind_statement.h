#pragma once

// One binder for each statement.

#include "query/bind/bind_context.h"
#include "query/bind/bind_query.h"
#include "query/bind/bound_statement.h"
#include "query/sql/statement.h"

namespace starbit {

// binder.cc: the statement whose result is `relation`.
StatusOr<BoundStatement> MakeResult(BindContext& context, Relation relation);

// describe.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::ShowTables& show);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Describe& describe);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::ShowCreate& show);

// bind_view.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateView& create);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropView& drop);

// bind_write.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Insert& insert);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Delete& statement);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Update& update);

// bind_table.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateTable& create);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::AlterTable& alter);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropTable& drop);

// bind_index.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateIndex& create);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropIndex& drop);
// Whether the name is free. It is an error if not, unless `may_exist`.
StatusOr<bool> IsFreeIndexName(const BindContext& context, const ast::Name& name, bool may_exist);

// bind_aggregate_index.cc
StatusOr<BoundStatement> BindStatement(BindContext& context,
                                       const ast::CreateAggregateIndex& create);

}  // namespace starbit

#pragma once

// One binder for each statement that changes a database.

#include "query/bind/bind_context.h"
#include "query/bind/bound_statement.h"
#include "query/sql/statement.h"

namespace starbit {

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

}  // namespace starbit

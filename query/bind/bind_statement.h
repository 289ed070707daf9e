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
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::RenameView& rename);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropView& drop);

// bind_schema.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateSchema& create);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropSchema& drop);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Comment& comment);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Set& set);

// bind_sequence.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateSequence& create);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::AlterSequence& alter);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropSequence& drop);
// That of an identity column of `table`.
StatusOr<Sequence> BindOwnedSequence(BindContext& context, const TableSchema& table,
                                     const ColumnSchema& column, const ast::Name& name,
                                     const ast::SequenceOptions& options);

// bind_write.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Insert& insert);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Delete& statement);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Update& update);

// bind_merge.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Merge& merge);

// bind_table.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateTable& create);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropTable& drop);

// bind_alter.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::AlterTable& alter);

// bind_index.cc
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateIndex& create);
StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropIndex& drop);
// Whether the name is free in the schema of `table`. It is an error if not, unless `may_exist`.
StatusOr<bool> IsFreeIndexName(const BindContext& context, const Table& table,
                               const ast::Name& name, bool may_exist);

// bind_aggregate_index.cc
StatusOr<BoundStatement> BindStatement(BindContext& context,
                                       const ast::CreateAggregateIndex& create);

}  // namespace starbit

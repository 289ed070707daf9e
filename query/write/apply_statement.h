#pragma once

#include "query/bind/bound_statement.h"
#include "query/write/statement_run.h"
#include "table/edit.h"
#include "table/table_writer.h"

namespace starbit {

// Makes the change that `statement` stands for. Requires: it is one that writes, other than
// OPTIMIZE, and was bound against `edit.before`.
Status ApplyStatement(BoundStatement statement, Edit& edit, StatementRun& run);

// Finishes the writer of `write`, and warns if it has reset columns of stored rows.
Status FinishWrite(const BoundWrite& write, TableWriter& writer, StatementRun& run);

}  // namespace starbit

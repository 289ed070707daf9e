#include "query/write/apply_statement.h"

#include <utility>

#include "formats/column_names.h"
#include "query/exec/build_operator.h"
#include "query/exec/run_in_order.h"
#include "query/write/load_files.h"
#include "table/batch_ids.h"
#include "table/schema_changes.h"
#include "table/table_writer.h"

namespace starbit {
namespace {

// Deletes the old rows of a kMerge.
Status DeleteMatched(const Vector& locators, TableWriter& writer) {
  std::vector<uint32_t> matched;
  for (uint32_t row = 0; row < locators.size(); ++row) {
    if (!locators.IsNull(row)) matched.push_back(row);
  }
  if (writer.Delete(locators.Take(matched))) return OkStatus();
  return InvalidArgument("the statement would update a row twice, since several rows match it");
}

Status WriteChunk(BoundWrite::Kind kind, Chunk chunk, TableWriter& writer) {
  if (kind == BoundWrite::Kind::kMerge) {
    STARBIT_RETURN_IF_ERROR(DeleteMatched(chunk.columns.back(), writer));
    chunk.columns.pop_back();
  } else if (kind == BoundWrite::Kind::kDelete || kind == BoundWrite::Kind::kUpdate) {
    writer.Delete(chunk.columns.back());
    chunk.columns.pop_back();
  }
  return kind == BoundWrite::Kind::kDelete ? OkStatus() : writer.Append(chunk);
}

struct Applier {
  Status operator()(BoundWrite& write) const {
    STARBIT_ASSIGN_OR_RETURN(const ExecContext* context,
                             run.Prepare(std::move(write.plan), edit.before));
    TableWriter writer(edit, write.table,
                       write.kind == BoundWrite::Kind::kReplace
                           ? TableWriter::OnDuplicateKey::kReplace
                           : TableWriter::OnDuplicateKey::kFail);
    if (write.kind == BoundWrite::Kind::kOverwrite) writer.DeleteAll();
    const OperatorPtr source = BuildOperator(*context->plan.root, *context);
    STARBIT_ASSIGN_OR_RETURN(const size_t tasks, source->Prepare());
    uint64_t rows = 0;
    STARBIT_RETURN_IF_ERROR(RunInOrder(*source, tasks, edit.work, [&](const Chunk& chunk) {
      rows += chunk.rows;
      return WriteChunk(write.kind, chunk, writer);
    }));
    run.ReportChanged(rows);
    return FinishWrite(write, writer, run);
  }

  Status operator()(BoundTruncate& truncate) const {
    ForgetBatchIds(edit, truncate.table);
    TableWriter writer(edit, truncate.table);
    run.ReportChanged(writer.DeleteAll());
    return writer.Finish();
  }

  Status operator()(BoundDropPartition& drop) const {
    TableWriter writer(edit, drop.table);
    run.ReportChanged(writer.DeletePartition(drop.partition));
    return writer.Finish();
  }

  Status operator()(BoundCreateTable& create) const {
    if (create.replaced)
      STARBIT_RETURN_IF_ERROR(DropTable(edit, *create.replaced, /*cascade=*/false));
    const TableId table = CreateTable(edit, std::move(create.schema));
    if (!create.rows) return OkStatus();
    BoundWrite write = {BoundWrite::Kind::kAppend, table, *std::move(create.rows)};
    return (*this)(write);
  }

  Status operator()(BoundCopyFrom& copy) const { return CopyFromFiles(copy, edit, run); }

  Status operator()(BoundCreateView& create) const {
    CreateView(edit, std::move(create.view));
    return OkStatus();
  }

  Status operator()(BoundDropView& drop) const {
    DropView(edit, drop.name);
    return OkStatus();
  }

  Status operator()(BoundAddUniqueKey& add) const { return AddUniqueKey(edit, add.table, add.key); }

  Status operator()(BoundRenameTable& rename) const {
    RenameTable(edit, rename.table, std::move(rename.name));
    return OkStatus();
  }

  Status operator()(BoundDropTable& drop) const {
    return DropTable(edit, drop.table, drop.cascade);
  }

  Status operator()(BoundCreateIndex& create) const {
    return CreateIndex(edit, create.table, std::move(create.index));
  }

  Status operator()(BoundCreateAggregateIndex& create) const {
    return CreateIndex(edit, create.table, std::move(create.index));
  }

  Status operator()(BoundDropIndex& drop) const {
    return DropIndex(edit, drop.table, drop.index, drop.cascade);
  }

  Status operator()(BoundAddPrimaryKey& add) const {
    return AddPrimaryKey(edit, add.table, add.key);
  }

  Status operator()(BoundAddColumn& add) const {
    return AddColumn(edit, add.table, std::move(add.column));
  }

  Status operator()(BoundClusterBy& cluster) const {
    SetClustering(edit, cluster.table, std::move(cluster.keys));
    return OkStatus();
  }

  Status operator()(BoundRenameColumn& rename) const {
    RenameColumn(edit, rename.table, rename.column, std::move(rename.name));
    return OkStatus();
  }

  Status operator()(BoundDropColumn& drop) const {
    return DropColumn(edit, drop.table, drop.column, drop.cascade);
  }

  Status operator()(BoundNothing& /*nothing*/) const { return OkStatus(); }

  template <typename Reading>
  Status operator()(Reading& /*statement*/) const {
    STARBIT_UNREACHABLE();
  }

  Edit& edit;
  StatementRun& run;
};

bool DropsFiles(const BoundStatement& statement) {
  return std::holds_alternative<BoundDropTable>(statement) ||
         std::holds_alternative<BoundTruncate>(statement) ||
         std::holds_alternative<BoundDropPartition>(statement) ||
         std::holds_alternative<BoundDropIndex>(statement);
}

}  // namespace

Status FinishWrite(const BoundWrite& write, TableWriter& writer, StatementRun& run) {
  STARBIT_RETURN_IF_ERROR(writer.Finish());
  if (writer.has_replaced_rows() && !write.columns_left_out.empty()) {
    run.Warn(StrCat("INSERT OR REPLACE has replaced whole rows, and so has reset ",
                    ListNames(write.columns_left_out),
                    " to the default or NULL; to keep stored values, use INSERT ... ON "
                    "CONFLICT DO UPDATE"));
  }
  return OkStatus();
}

Status ApplyStatement(BoundStatement statement, Edit& edit, StatementRun& run) {
  if (DropsFiles(statement)) edit.log.ReleaseReservedSpace();
  return std::visit(Applier{edit, run}, statement);
}

}  // namespace starbit

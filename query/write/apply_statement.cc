#include "query/write/apply_statement.h"

#include <memory>
#include <utility>

#include "compute/spill/chunk_store.h"
#include "formats/column_names.h"
#include "query/exec/build_operator.h"
#include "query/exec/operators.h"
#include "query/exec/run_in_order.h"
#include "query/plan/shared_sequence.h"
#include "query/write/load_files.h"
#include "table/batch_ids.h"
#include "table/catalog_changes.h"
#include "table/replace_table.h"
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

Status WriteChunk(const BoundWrite& write, Chunk chunk, TableWriter& writer) {
  using enum BoundWrite::Kind;
  std::vector<uint32_t> kept;
  if (write.marks_deletions) {
    const Vector only_deletes = chunk.columns.back().Flatten();
    chunk.columns.pop_back();
    for (uint32_t row = 0; row < chunk.rows; ++row) {
      if (only_deletes.data<int64_t>()[row] == 0) kept.push_back(row);
    }
  }
  if (write.kind == kMerge) {
    STARBIT_RETURN_IF_ERROR(DeleteMatched(chunk.columns.back(), writer));
    chunk.columns.pop_back();
  } else if (write.kind == kDelete || write.kind == kUpdate) {
    writer.Delete(chunk.columns.back());
    chunk.columns.pop_back();
  }
  if (write.kind == kDelete) return OkStatus();
  return writer.Append(write.marks_deletions ? chunk.Take(kept) : chunk);
}

struct Applier {
  // Runs the plan in order. Its last columns, `returned`, become the statement's result once it has
  // committed, and the others go to `consume`.
  Status RunPlan(Plan plan, std::vector<Field> returned,
                 absl::FunctionRef<Status(Chunk)> consume) const {
    STARBIT_ASSIGN_OR_RETURN(const ExecContext* context, run.Prepare(std::move(plan)));
    const OperatorPtr source = BuildOperator(*context->plan.root, *context);
    STARBIT_ASSIGN_OR_RETURN(const size_t tasks, source->Prepare());
    auto result =
        returned.empty() ? nullptr : std::make_unique<ChunkStore>(run.work(), "the rows to return");
    STARBIT_RETURN_IF_ERROR(RunInOrder(*source, tasks, edit.work, [&](Chunk chunk) {
      if (result != nullptr) {
        const auto first = chunk.columns.end() - std::ssize(returned);
        STARBIT_RETURN_IF_ERROR(result->Add(0, {{first, chunk.columns.end()}, chunk.rows}));
        chunk.columns.erase(first, chunk.columns.end());
      }
      return consume(std::move(chunk));
    }));
    for (const auto& sequence : context->plan.sequences) {
      if (edit.after.FindSequence(sequence->state().id) == nullptr) {
        return FailedPrecondition(
            "this statement cannot change sequence ", QuoteName(sequence->state().name),
            ": only one of it and the table is temporary, or the statement drops it");
      }
      PutSequence(edit, sequence->state());
    }
    if (result != nullptr)
      run.Stream(std::move(returned), MakeStoredRowsOperator(std::move(result)));
    return OkStatus();
  }

  Status Write(BoundWrite& write, TableWriter& writer) const {
    uint64_t rows = 0;
    STARBIT_RETURN_IF_ERROR(RunPlan(std::move(write.plan), write.returning, [&](Chunk chunk) {
      rows += chunk.rows;
      return WriteChunk(write, std::move(chunk), writer);
    }));
    run.ReportChanged(rows);
    return FinishWrite(write, writer, run);
  }

  void AddSequences(TableId table, std::vector<OwnedSequence>& sequences) const {
    for (auto& [column, sequence] : sequences) {
      sequence.owner = table;
      const SequenceId id = PutSequence(edit, std::move(sequence));
      TableSchema& schema = edit.Modify(table).schema;
      schema.columns[*schema.FindColumn(column)].sequence = id;
    }
  }

  Status DropIndexesNamed(const Table& owner, std::string_view name, bool cascade) const {
    for (const auto& [id, own] : owner.IndexNames()) {
      if (SameName(own, name)) STARBIT_RETURN_IF_ERROR(DropIndex(edit, owner.id, id, cascade));
    }
    return OkStatus();
  }

  // The binder has seen to it that any such index is inherited.
  Status FreeIndexName(TableId table, std::string_view name) const {
    const Manifest& before = edit.before.manifest();
    for (const Table& owner : before.tables) {
      if (owner.schema.schema_name == before.table(table).schema.schema_name)
        STARBIT_RETURN_IF_ERROR(DropIndexesNamed(owner, name, /*cascade=*/false));
    }
    return OkStatus();
  }

  // One that changes a sequence.
  Status operator()(BoundQuery& query) const {
    return RunPlan(std::move(query.plan), std::move(query.fields),
                   [](const Chunk&) { return OkStatus(); });
  }

  Status operator()(BoundWrite& write) const {
    TableWriter writer(edit, write.table,
                       write.kind == BoundWrite::Kind::kReplace
                           ? TableWriter::OnDuplicateKey::kReplace
                           : TableWriter::OnDuplicateKey::kFail);
    if (write.kind == BoundWrite::Kind::kOverwrite) writer.DeleteAll();
    return Write(write, writer);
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
    edit.warnings = std::move(create.warnings);
    const bool overwrites =
        create.replaced &&
        (!create.is_new_table || HasDependents(edit.before.manifest(), *create.replaced));
    if (create.replaced) {
      STARBIT_RETURN_IF_ERROR(
          overwrites ? ReplaceDefinition(edit, *create.replaced, create.schema, create.is_new_table)
                     : DropTable(edit, *create.replaced, /*cascade=*/false));
    }
    const TableId table = overwrites ? *create.replaced : CreateTable(edit, create.schema);
    if (create.replaced && create.is_new_table)
      WarnOfLostConstraints(edit, *create.replaced, table);
    for (const ColumnSchema& column : create.schema.columns) {
      // A sequence of the old table may serve the new one.
      if (column.sequence == 0 || edit.after.FindSequence(column.sequence) != nullptr) continue;
      Sequence kept = *edit.before.manifest().FindSequence(column.sequence);
      kept.owner = table;
      PutSequence(edit, std::move(kept));
    }
    AddSequences(table, create.sequences);
    TableWriter writer(edit, table);
    if (overwrites) writer.StartAnew();
    if (!create.rows) return writer.Finish();
    BoundWrite write = {BoundWrite::Kind::kAppend, table, *std::move(create.rows)};
    return Write(write, writer);
  }

  Status operator()(BoundAlterTable& alter) const {
    edit.warnings = std::move(alter.warnings);
    STARBIT_RETURN_IF_ERROR(ChangeDefinition(edit, alter.table, std::move(alter.schema)));
    AddSequences(alter.table, alter.sequences);
    return OkStatus();
  }

  Status operator()(BoundCopyFrom& copy) const { return CopyFromFiles(copy, edit, run); }

  Status operator()(BoundPutSchema& put) const {
    PutSchema(edit, std::move(put.schema));
    return OkStatus();
  }

  Status operator()(BoundPutView& put) const {
    if (!put.former_name.empty()) DropView(edit, put.view.schema_name, put.former_name);
    PutView(edit, std::move(put.view));
    return OkStatus();
  }

  Status operator()(BoundPutSequence& put) const {
    PutSequence(edit, std::move(put.sequence));
    return OkStatus();
  }

  Status operator()(BoundDropSchema& drop) const {
    return DropSchema(edit, drop.name, drop.cascade);
  }

  Status operator()(BoundDropView& drop) const {
    DropView(edit, drop.view.schema_name, drop.view.name);
    return OkStatus();
  }

  Status operator()(BoundDropSequence& drop) const {
    return DropSequence(edit, drop.sequence, drop.cascade);
  }

  Status operator()(BoundRenameTable& rename) const {
    RenameTable(edit, rename.table, std::move(rename.name));
    return OkStatus();
  }

  Status operator()(BoundDropTable& drop) const {
    return DropTable(edit, drop.table, drop.cascade);
  }

  Status operator()(BoundCreateIndex& create) const {
    STARBIT_RETURN_IF_ERROR(FreeIndexName(create.table, create.index.name));
    for (const ColumnId column : create.more_columns) {
      STARBIT_RETURN_IF_ERROR(CreateIndex(edit, create.table, create.index));
      create.index.column = column;
    }
    return CreateIndex(edit, create.table, std::move(create.index));
  }

  Status operator()(BoundCreateAggregateIndex& create) const {
    STARBIT_RETURN_IF_ERROR(FreeIndexName(create.table, create.index.name));
    return CreateIndex(edit, create.table, std::move(create.index));
  }

  Status operator()(BoundDropIndex& drop) const {
    return DropIndexesNamed(edit.before.manifest().table(drop.table), drop.name, drop.cascade);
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
         std::holds_alternative<BoundDropSchema>(statement) ||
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
  if (DropsFiles(statement) && edit.log != nullptr) edit.log->ReleaseReservedSpace();
  return std::visit(Applier{edit, run}, statement);
}

}  // namespace starbit

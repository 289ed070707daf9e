#include "query/write/load_files.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "compute/values/time_zone.h"
#include "formats/column_names.h"
#include "formats/file_options.h"
#include "formats/file_rows.h"
#include "formats/file_table.h"
#include "formats/input/globs.h"
#include "formats/output/rejects_file.h"
#include "joinindex/index_health.h"
#include "query/bind/declare_table.h"
#include "query/catalog/snapshot_catalog.h"
#include "table/batch_ids.h"
#include "table/generated_values.h"
#include "table/schema_changes.h"
#include "table/table_writer.h"

namespace starbit {
namespace {

Status CheckSameKey(std::string_view option, std::span<const std::string> wanted,
                    std::span<const ColumnId> key, const TableSchema& table) {
  std::vector<std::string> names;
  for (const ColumnId column : key) names.push_back(table.column(column).name);
  if (wanted.empty() ||
      std::equal(wanted.begin(), wanted.end(), names.begin(), names.end(), SameName)) {
    return OkStatus();
  }
  return FailedPrecondition(option, " is for a new table, but ", QuoteName(table.name),
                            " exists and has ",
                            names.empty() ? "none" : StrCat("the key (", ListNames(names), ")"));
}

// A job may give the options that created its table on every run, as long as they still hold.
Status CheckExistingTable(const TableSchema& table, const LoadOptions& options) {
  STARBIT_RETURN_IF_ERROR(CheckSameKey(NameOption(options.option_style, "primary_key"),
                                       options.primary_key, table.primary_key, table));
  STARBIT_RETURN_IF_ERROR(CheckSameKey(NameOption(options.option_style, "order_by"),
                                       options.order_by, table.sort_key, table));
  if (options.partition_by.has_value() && table.partition_by == nullptr) {
    return FailedPrecondition(
        StrCat(NameOption(options.option_style, "partition_by"), " is for a new table, but "),
        QuoteName(table.name), " exists and has no partitions");
  }
  // Other keys pass, since ALTER TABLE may have changed them.
  if (!options.cluster_by.empty() && table.cluster_by.empty()) {
    return FailedPrecondition(
        StrCat(NameOption(options.option_style, "cluster_by"), " is for a new table, but "),
        QuoteName(table.name), " exists and is not clustered",
        Remedy("use ALTER TABLE with CLUSTER BY"));
  }
  return OkStatus();
}

class FileLoad {
 public:
  FileLoad(Edit& edit, const LoadOptions& options)
      : edit_(edit), options_(options), context_(options, edit.work) {}

  StatusOr<LoadSummary> Run(const TablePlace& place, const std::vector<std::string>& patterns) && {
    if (options_.batch_id == "") return InvalidArgument("the batch id is empty");
    if (options_.rejects_path.has_value() && options_.max_errors == 0) {
      return InvalidArgument(StrCat(NameOption(options_.option_style, "rejects"), " needs ",
                                    NameOption(options_.option_style, "max_errors"),
                                    ", or no row could be set aside"));
    }
    const Table* table = edit_.before.manifest().FindTable(place.name, place.schema_name);
    if (table != nullptr) {
      STARBIT_RETURN_IF_ERROR(CheckExistingTable(table->schema, options_));
      STARBIT_RETURN_IF_ERROR(NoteBatch(table->id));
      if (summary_.repeated_batch) return std::move(summary_);
    }
    STARBIT_ASSIGN_OR_RETURN(paths_, ExpandGlobs(patterns, context_.objects));
    STARBIT_RETURN_IF_ERROR(OpenRejects());
    context_.progress.bytes_total = TotalFileBytes(paths_);
    STARBIT_RETURN_IF_ERROR(table != nullptr ? LoadInto(*table) : CreateAndLoad(place));
    // Before the rows commit, so that none is ever left out without a trace.
    if (rejects_.has_value()) STARBIT_RETURN_IF_ERROR(rejects_->Commit());
    summary_.rejected_rows = context_.rejected_rows();
    summary_.warnings = context_.warnings();
    return std::move(summary_);
  }

 private:
  Status NoteBatch(TableId table) {
    if (!options_.batch_id.has_value()) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const bool is_new, AddBatchId(edit_, table, *options_.batch_id));
    summary_.repeated_batch = !is_new;
    return OkStatus();
  }

  Status OpenRejects() {
    if (!options_.rejects_path.has_value()) return OkStatus();
    STARBIT_RETURN_IF_ERROR(CheckOutside(edit_.before.directory().path, *options_.rejects_path));
    STARBIT_ASSIGN_OR_RETURN(rejects_,
                             RejectsFile::Create(*options_.rejects_path, paths_, edit_.work));
    context_.reject_sink = [this](const RejectedRow& row) { return rejects_->Add(row); };
    return OkStatus();
  }

  Status LoadInto(const Table& table) {
    const TableSchema schema = WithOpenGeneratedColumns(table.schema);
    return Write(table.id, [&](ConsumeRows append) {
      for (const std::string& path : paths_) {
        STARBIT_RETURN_IF_ERROR(ReadFileForTable(path, schema, context_, append));
      }
      return OkStatus();
    });
  }

  Status CreateAndLoad(const TablePlace& place) {
    std::optional<uint64_t>& total_bytes = context_.progress.bytes_total;
    if (total_bytes.has_value()) *total_bytes *= 2;
    STARBIT_ASSIGN_OR_RETURN(FileTable files, FileTable::Open(paths_, context_));
    total_bytes = 2 * context_.progress.bytes_done;
    STARBIT_ASSIGN_OR_RETURN(
        const DeclaredTable declared,
        DeclareTable(place, files.fields(), options_, SnapshotCatalog(edit_.before)));
    summary_.create_table = declared.sql;
    files.UseTypesOf(declared.schema);
    const TableId table = CreateTable(edit_, declared.schema);
    STARBIT_RETURN_IF_ERROR(NoteBatch(table));
    std::vector<size_t> positions(files.fields().size());
    std::iota(positions.begin(), positions.end(), 0);
    return Write(table, [&](ConsumeRows append) {
      for (size_t file = 0; file < files.source_count(); ++file)
        STARBIT_RETURN_IF_ERROR(
            files.Read({file}, positions, declared.schema.columns, context_, append));
      return OkStatus();
    });
  }

  Status Write(TableId table, absl::FunctionRef<Status(ConsumeRows)> read) {
    const Table before = edit_.after.table(table);
    if (options_.replace_partitions &&
        (options_.overwrite || before.schema.partition_by == nullptr)) {
      return FailedPrecondition(context_.Option("replace_partitions"),
                                " needs a table with PARTITION BY, and no ",
                                context_.Option("overwrite"));
    }
    TableWriter writer(edit_, table);
    if (options_.overwrite) writer.DeleteAll();
    STARBIT_RETURN_IF_ERROR(read([&](const Chunk& rows) -> Status {
      summary_.rows += rows.rows;
      STARBIT_ASSIGN_OR_RETURN(const Chunk whole,
                               WithGeneratedValues(edit_, edit_.after.table(table).schema, rows));
      return writer.Append(whole);
    }));
    if (options_.overwrite && summary_.rows == 0 && !options_.allow_empty) {
      return FailedPrecondition(
          "the input has no rows, so overwriting would empty table ",
          QuoteName(edit_.after.table(table).schema.name),
          Remedy(NameOption(options_.option_style, "allow_empty"), " permits that"));
    }
    if (options_.replace_partitions) STARBIT_RETURN_IF_ERROR(writer.DeletePartitionsOfNewRows());
    STARBIT_RETURN_IF_ERROR(writer.Finish());
    return MeasureNewParts(before);
  }

  Status MeasureNewParts(const Table& before) {
    const Snapshot loaded = edit_.before.With(edit_.after);
    Table added = loaded.manifest().table(before.id);
    std::set<uint64_t> old_files;
    for (const Part& part : before.parts) old_files.insert(part.file.name.id);
    for (size_t i = added.parts.size(); i > 0; --i) {
      if (old_files.contains(added.parts[i - 1].file.name.id)) added.parts.Erase(i - 1);
    }
    for (const Part& part : added.parts) {
      summary_.stored_bytes += part.file.bytes;
      for (const AggregateIndex& index : added.aggregates)
        summary_.stored_bytes += part.index(index.id).file.bytes;
    }
    for (const Index& index : added.indexes) {
      STARBIT_ASSIGN_OR_RETURN(const IndexHealth health,
                               MeasureIndex(loaded, added, index, edit_.work));
      summary_.stored_bytes += health.bytes;
      if (index.schema.is_join_index()) {
        summary_.join_indexes.push_back({index.schema.name, health.orphan_rows});
      }
    }
    return OkStatus();
  }

  Edit& edit_;
  const LoadOptions& options_;
  ReadContext context_;
  std::vector<std::string> paths_;
  std::optional<RejectsFile> rejects_;
  LoadSummary summary_;
};

}  // namespace

StatusOr<LoadSummary> LoadFiles(Edit& edit, const TablePlace& place,
                                const std::vector<std::string>& paths, const LoadOptions& options) {
  STARBIT_RETURN_IF_ERROR(TimeZone::Find(options.time_zone).status());
  return FileLoad(edit, options).Run(place, paths);
}

Status CopyFromFiles(const BoundCopyFrom& copy, Edit& edit, StatementRun& run) {
  LoadOptions options;
  options.time_zone = run.settings().time_zone;
  for (const FileOption& option : copy.files.options) {
    STARBIT_RETURN_IF_ERROR(options.Set(option.name, option.value.value_or("true")));
  }
  options.on_progress = [&](const LoadProgress& progress) {
    run.ReportWritten(progress.rows);
    run.counters().rows_read = progress.rows;
    run.counters().bytes_read = progress.bytes_done;
  };
  STARBIT_ASSIGN_OR_RETURN(LoadSummary summary,
                           LoadFiles(edit, copy.table, copy.files.paths, options));
  std::vector<std::string>& notes = summary.warnings;
  if (summary.create_table.has_value()) {
    notes.insert(notes.begin(),
                 "there was no such table, so it is made by\n" + *summary.create_table);
  }
  if (summary.rejected_rows > 0)
    notes.push_back(StrCat("bad rows left out: ", summary.rejected_rows));
  if (summary.repeated_batch) {
    notes.push_back(StrCat("batch ", QuoteString(*options.batch_id), " was loaded before"));
  }
  for (std::string& note : notes) run.Warn(std::move(note));
  run.ReportChanged(summary.rows);
  return OkStatus();
}

}  // namespace starbit

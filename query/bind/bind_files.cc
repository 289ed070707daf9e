#include "query/bind/bind_files.h"

#include <algorithm>
#include <array>
#include <utility>

#include <absl/strings/ascii.h>

#include "compute/text/text.h"
#include "compute/values/time_zone.h"
#include "formats/file_table.h"
#include "formats/input/globs.h"
#include "query/bind/binder.h"
#include "query/bind/declare_table.h"

namespace starbit {
namespace {

constexpr auto kOptionsOfLoadsOnly = std::to_array<std::string_view>(
    {"primary_key", "order_by", "partition_by", "cluster_by", "overwrite", "allow_empty",
     "batch_id", "max_errors", "rejects", "replace_partitions"});

StatusOr<FileTable> OpenForQuery(const BindContext& context, const BoundFiles& files) {
  LoadOptions options;
  if (context.session.settings != nullptr) options.time_zone = context.session.settings->time_zone;
  for (const FileOption& option : files.options) {
    if (std::count(kOptionsOfLoadsOnly.begin(), kOptionsOfLoadsOnly.end(), option.name) > 0) {
      return InvalidArgument("the option ", option.name, " is for COPY FROM only");
    }
    STARBIT_RETURN_IF_ERROR(options.Set(option.name, option.value.value_or("true")));
  }
  STARBIT_RETURN_IF_ERROR(TimeZone::Find(options.time_zone).status());
  const WorkContext unlimited;
  ReadContext reading(options, context.session.work != nullptr ? *context.session.work : unlimited);
  reading.is_for_query = true;
  const CancellationScope scope(reading.work.cancellation);
  STARBIT_ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                           ExpandGlobs(files.paths, reading.objects));
  STARBIT_ASSIGN_OR_RETURN(FileTable table, FileTable::Open(paths, reading));
  if (options.types.empty()) return table;
  STARBIT_ASSIGN_OR_RETURN(
      const DeclaredTable declared,
      DeclareTable({.name = "file " + paths[0]}, table.fields(), options, context.catalog));
  table.UseTypesOf(declared.schema);
  return table;
}

Relation ScanOf(BindContext& context, std::shared_ptr<const ExternalTable> table,
                std::vector<std::string> paths) {
  auto scan = std::make_unique<FileScanNode>();
  Relation relation;
  for (const Field& field : table->fields()) {
    const ExprPtr column = context.NewStoredColumn(QuoteName(field.name), field.type);
    scan->columns.push_back({column->column, static_cast<ColumnId>(scan->columns.size())});
    relation.columns.push_back({context.Keep(field.name), column});
  }
  scan->paths = std::move(paths);
  scan->files = std::move(table);
  relation.node = std::move(scan);
  return relation;
}

}  // namespace

StatusOr<Relation> BindRegistered(BindContext& context, std::span<const Value> args) {
  if (args.size() != 1 || args[0].type().id != TypeId::kVarchar)
    return InvalidArgument("registered takes the name of a table, as text");
  const std::string name = absl::AsciiStrToLower(ToText(args[0]));
  const RegisteredTables* tables = context.session.registered;
  if (tables == nullptr || !tables->contains(name))
    return InvalidArgument("this connection has registered no table ", QuoteName(name));
  return ScanOf(context, tables->at(name), {});
}

StatusOr<BoundFiles> BindFiles(const BindContext& context, const ast::Files& files) {
  BoundFiles bound;
  for (const ast::Name& path : files.paths) bound.paths.emplace_back(path.text);
  for (const ast::Option& option : files.options) {
    for (const FileOption& earlier : bound.options) {
      if (!SameName(earlier.name, option.name.text)) continue;
      return context.source.Error(option.name.offset, "the option ", QuoteName(earlier.name),
                                  " is given twice");
    }
    bound.options.push_back({absl::AsciiStrToLower(ToAbsl(option.name.text)), option.value});
  }
  return bound;
}

StatusOr<Relation> BindFileScan(BindContext& context, const ast::Files& files) {
  STARBIT_ASSIGN_OR_RETURN(const BoundFiles bound, BindFiles(context, files));
  StatusOr<FileTable> table = OpenForQuery(context, bound);
  if (absl::IsCancelled(table.status()) || absl::IsDeadlineExceeded(table.status())) {
    return table.status();
  }
  STARBIT_RETURN_IF_ERROR(context.source.Locate(files.paths[0].offset, table.status()));
  return ScanOf(context, std::make_shared<const FileTable>(*std::move(table)), bound.paths);
}

}  // namespace starbit

#include "query/write/export_file.h"

#include <utility>

#include "formats/output/write_file.h"
#include "formats/output/write_folder.h"
#include "query/exec/build_operator.h"
#include "query/exec/row_stream.h"
#include "storage/snapshot.h"

namespace starbit {
namespace {

// Returns the positions of the partition's columns.
StatusOr<std::vector<size_t>> SortByPartition(BoundCopyTo& copy, const ExportOptions& options) {
  std::vector<size_t> positions;
  if (options.partition_by.empty()) return positions;
  const std::vector<Field>& fields = copy.query.fields;
  PlanPtr& root = copy.query.plan.root;
  auto sort = std::make_unique<SortNode>();
  for (const std::string& name : options.partition_by) {
    const auto found = std::ranges::find_if(
        fields, [&](const Field& field) { return SameName(field.name, name); });
    if (found == fields.end())
      return InvalidArgument("partition_by names ", QuoteName(name), ", which is not a column");
    sort->keys.push_back({root->Outputs()[positions.emplace_back(found - fields.begin())], {}});
  }
  sort->inputs.push_back(std::move(root));
  root = std::move(sort);
  return positions;
}

}  // namespace

Status ExportFile(BoundCopyTo copy, StatementRun& run) {
  ExportOptions options;
  for (const FileOption& option : copy.options) {
    STARBIT_RETURN_IF_ERROR(options.Set(option.name, option.value.value_or("true")));
  }
  STARBIT_RETURN_IF_ERROR(CheckOutside(run.snapshot().directory().path, copy.path));
  STARBIT_ASSIGN_OR_RETURN(const std::vector<size_t> keys, SortByPartition(copy, options));
  STARBIT_ASSIGN_OR_RETURN(const ExecContext* context, run.Prepare(std::move(copy.query.plan)));
  uint64_t rows = 0;
  Status status;
  {
    RowStream stream(BuildOperator(*context->plan.root, *context), run.work());
    const auto next = [&] {
      StatusOr<std::optional<Chunk>> chunk = stream.Next();
      if (chunk.ok() && chunk->has_value()) run.ReportWritten(rows += (*chunk)->rows);
      return chunk;
    };
    const std::vector<Field>& fields = copy.query.fields;
    status = keys.empty() ? WriteFile(copy.path, fields, next, options, run.work())
                          : WriteFolder(copy.path, fields, keys, next, options, run.work());
  }
  run.Release();
  run.ReportChanged(rows);
  return status;
}

}  // namespace starbit

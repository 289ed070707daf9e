#include "query/write/export_file.h"

#include <utility>

#include "formats/output/write_file.h"
#include "query/exec/build_operator.h"
#include "query/exec/row_stream.h"
#include "storage/snapshot.h"

namespace starbit {

Status ExportFile(BoundCopyTo copy, StatementRun& run) {
  ExportOptions options;
  for (const FileOption& option : copy.options) {
    STARBIT_RETURN_IF_ERROR(options.Set(option.name, option.value.value_or("true")));
  }
  STARBIT_RETURN_IF_ERROR(CheckOutside(run.snapshot().directory().path, copy.path));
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
    status = WriteFile(copy.path, std::move(copy.query.fields), next, options, run.work());
  }
  run.Release();
  run.ReportChanged(rows);
  return status;
}

}  // namespace starbit

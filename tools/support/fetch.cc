#include "tools/support/fetch.h"

#include <optional>

#include "tools/support/interrupt.h"
#include "tools/support/program.h"

namespace starbit::tools {

absl::Status ForEachBatch(Result& result, absl::FunctionRef<void(const Batch&)> consume) {
  while (true) {
    const absl::StatusOr<std::optional<Batch>> batch = result.Next();
    STARBIT_TRY(batch.status());
    if (!batch->has_value()) return absl::OkStatus();
    consume(**batch);
  }
}

absl::Status ForEachBatch(Connection& connection, std::string_view sql,
                          absl::FunctionRef<void(const Batch&)> consume) {
  STARBIT_TRY(CheckInterrupt());
  absl::StatusOr<Result> result = connection.Query(sql);
  STARBIT_TRY(result.status());
  return ForEachBatch(*result, consume);
}

void AppendTextRows(const Batch& batch, Rows& rows) {
  for (size_t row = 0; row < batch.row_count(); ++row) {
    std::vector<std::string>& cells = rows.emplace_back();
    for (size_t column = 0; column < batch.column_count(); ++column) {
      cells.push_back(batch.column(column).ToString(row));
    }
  }
}

absl::StatusOr<Rows> FetchRows(Connection& connection, std::string_view sql) {
  Rows rows;
  STARBIT_TRY(
      ForEachBatch(connection, sql, [&](const Batch& batch) { AppendTextRows(batch, rows); }));
  return rows;
}

}  // namespace starbit::tools

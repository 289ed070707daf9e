#include "starbit/result.h"

#include <utility>

#include "api/api_access.h"
#include "api/execution.h"
#include "api/guard.h"
#include "formats/arrow/export.h"

namespace starbit {

Result::Result(std::shared_ptr<Execution> execution) : execution_(std::move(execution)) {}

const std::vector<Field>& Result::fields() const { return *execution_->fields(); }

StatusOr<std::optional<Batch>> Result::Next(size_t max_rows) {
  return Guard([&]() -> StatusOr<std::optional<Batch>> {
    if (max_rows == 0) return InvalidArgument("max_rows must be at least 1");
    STARBIT_ASSIGN_OR_RETURN(std::optional<Chunk> chunk, execution_->Next(max_rows));
    if (!chunk) return std::nullopt;
    return ApiAccess::MakeBatch(execution_->fields(), *std::move(chunk));
  });
}

StatusOr<Batch> Result::Peek(size_t rows) {
  return Guard([&]() -> StatusOr<Batch> {
    STARBIT_ASSIGN_OR_RETURN(Chunk chunk, execution_->Peek(rows));
    return ApiAccess::MakeBatch(execution_->fields(), std::move(chunk));
  });
}

Status Result::ToArrowStream(ArrowArrayStream* out) {
  return Guard([&] {
    if (out == nullptr) return InvalidArgument("the Arrow stream to fill is null");
    ExportArrowStream(
        fields(), [execution = execution_] { return execution->Next(); }, out);
    return OkStatus();
  });
}

void Result::Cancel() { execution_->activity()->work.cancellation.Cancel(); }

std::optional<uint64_t> Result::rows_changed() const { return execution_->rows_changed(); }

const std::vector<std::string>& Result::warnings() const { return execution_->warnings(); }

QueryStats Result::stats() const { return execution_->activity()->Stats(); }

}  // namespace starbit

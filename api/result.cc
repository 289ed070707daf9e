#include "starbit/result.h"

#include <utility>

#include "api/execution.h"
#include "api/guard.h"

namespace starbit {

Result::Result(std::unique_ptr<Execution> execution) : execution_(std::move(execution)) {}
Result::Result(Result&&) noexcept = default;
Result& Result::operator=(Result&&) noexcept = default;
Result::~Result() = default;

const std::vector<Field>& Result::fields() const { return execution_->fields(); }

StatusOr<std::optional<Batch>> Result::Next() {
  return Guard([&]() -> StatusOr<std::optional<Batch>> {
    STARBIT_ASSIGN_OR_RETURN(std::optional<Chunk> chunk, execution_->Next());
    if (!chunk) return std::nullopt;
    for (Vector& column : chunk->columns) column = column.Flatten();
    return Batch(std::make_shared<const Chunk>(*std::move(chunk)));
  });
}

std::optional<uint64_t> Result::rows_changed() const { return execution_->rows_changed(); }

QueryStats Result::stats() const { return execution_->stats(); }

}  // namespace starbit

#include "api/execution.h"

#include <utility>

#include "query/catalog/snapshot_catalog.h"
#include "query/exec/operators.h"
#include "query/optimize/optimizer.h"

namespace starbit {

Execution::Execution(std::shared_ptr<Store> store, const Settings& settings,
                     std::shared_ptr<const Cancellation::InterruptCount> interrupts)
    : store_(std::move(store)),
      settings_(settings),
      work_{.threads = settings.threads,
            .memory = MemoryBudget(settings.memory_limit_bytes),
            .cancellation = Cancellation(std::move(interrupts), settings.timeout)} {}

StatusOr<const ExecContext*> Execution::Prepare(Plan plan, const Snapshot& snapshot) {
  snapshot_ = snapshot;
  plan_ = std::move(plan);
  STARBIT_RETURN_IF_ERROR(Optimize(plan_, SnapshotCatalog(snapshot), settings_));
  return &context_.emplace(ExecContext{plan_, settings_, work_, counters_, &*snapshot_});
}

void Execution::Stream(std::vector<Field> fields, OperatorPtr source) {
  fields_ = std::move(fields);
  stream_.emplace(std::move(source), work_);
}

void Execution::Return(std::vector<Field> fields, Chunk rows) {
  returned_.rows = std::move(rows);
  Stream(std::move(fields), MakeValuesOperator(returned_));
}

void Execution::Release() {
  context_.reset();
  snapshot_.reset();
}

StatusOr<std::optional<Chunk>> Execution::Next() {
  if (!stream_) return std::nullopt;
  StatusOr<std::optional<Chunk>> next = stream_->Next();
  if (!next.ok() || !next->has_value()) Release();
  return next;
}

QueryStats Execution::stats() const {
  return {.rows_read = counters_.rows_read,
          .bytes_read = counters_.bytes_read,
          .peak_memory_bytes = work_.memory.peak_bytes(),
          .primary_index_uses = counters_.primary_index_uses,
          .bitmap_index_uses = counters_.bitmap_index_uses,
          .join_index_uses = counters_.join_index_uses,
          .key_index_uses = counters_.key_index_uses,
          .key_scan_uses = counters_.key_scan_uses,
          .hash_joins = counters_.hash_joins,
          .nested_loop_joins = counters_.nested_loop_joins};
}

}  // namespace starbit

#include "api/execution.h"

#include <algorithm>
#include <utility>

#include "compute/values/time_zone.h"
#include "compute/vectors/concatenate_chunks.h"
#include "formats/external_table.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/exec/build_operator.h"
#include "query/exec/operators.h"
#include "query/exec/run_in_order.h"
#include "query/optimize/optimizer.h"
#include "query/plan/plan_tree.h"
#include "query/split/split_plan.h"

namespace starbit {

Activity::Activity(const Settings& settings,
                   std::shared_ptr<const Cancellation::InterruptCount> interrupts)
    : work{.threads = settings.threads,
           .memory = MemoryBudget(settings.memory_limit_bytes),
           .cancellation = Cancellation(std::move(interrupts), settings.timeout)} {}

QueryStats Activity::Stats() const {
  return {.rows_read = counters.rows_read,
          .bytes_read = counters.bytes_read,
          .rows_written = rows_written,
          .peak_memory_bytes = work.memory.peak_bytes(),
          .morsels_done = counters.scan_tasks_done,
          .morsels_total = counters.scan_tasks,
          .primary_index_uses = counters.primary_index_uses,
          .bitmap_index_uses = counters.bitmap_index_uses,
          .join_index_uses = counters.join_index_uses,
          .key_index_uses = counters.key_index_uses,
          .key_scan_uses = counters.key_scan_uses,
          .hash_joins = counters.hash_joins,
          .nested_loop_joins = counters.nested_loop_joins,
          .aggregate_index_uses = counters.aggregate_index_uses};
}

Execution::Execution(std::shared_ptr<Store> store, Settings settings,
                     std::shared_ptr<const Cancellation::InterruptCount> interrupts,
                     const RegisteredTables* registered)
    : store_(std::move(store)),
      settings_(std::move(settings)),
      activity_(std::make_shared<Activity>(settings_, std::move(interrupts))),
      registered_(registered),
      fields_(std::make_shared<std::vector<Field>>()) {}

void Execution::See(Snapshot snapshot, absl::flat_hash_set<TableId>* tables_read) {
  snapshot_ = std::move(snapshot);
  tables_read_ = tables_read;
}

BindSession Execution::binding() {
  return {&work(), &settings_, [this](Plan plan) { return RunAside(std::move(plan)); },
          registered_};
}

// Notes the tables that the plan reads, and what was assumed about its files, and optimizes it.
Status Execution::Ready(Plan& plan) {
  ForEachNodeOfPlan(plan, [&](const PlanPtr& node) {
    const auto* scan = node->As<ScanNode>();
    if (scan != nullptr && tables_read_ != nullptr &&
        !snapshot_->manifest().table(scan->table).schema.is_temporary())
      tables_read_->insert(scan->table);
    if (const auto* files = node->As<FileScanNode>(); files != nullptr && &plan == &plan_)
      warnings_.insert(warnings_.end(), files->files->warnings().begin(),
                       files->files->warnings().end());
  });
  return Optimize(plan, SnapshotCatalog(*snapshot_), settings_);
}

StatusOr<Chunk> Execution::RunAside(Plan plan) {
  const TimeZoneScope unbound("");
  STARBIT_RETURN_IF_ERROR(Ready(plan));
  const ExecContext context{plan, settings_, work(), activity_->counters, &*snapshot_};
  const OperatorPtr source = BuildOperator(*plan.root, context);
  STARBIT_ASSIGN_OR_RETURN(const size_t tasks, source->Prepare());
  std::vector<Chunk> chunks;
  STARBIT_RETURN_IF_ERROR(RunInOrder(*source, tasks, work(), [&](const Chunk& chunk) {
    chunks.push_back(chunk);
    return OkStatus();
  }));
  return chunks.empty() ? Chunk() : ConcatenateChunks(chunks, work());
}

StatusOr<const ExecContext*> Execution::Prepare(Plan plan) {
  plan_ = std::move(plan);
  STARBIT_RETURN_IF_ERROR(Ready(plan_));
  return &context_.emplace(ExecContext{plan_, settings_, work(), activity_->counters, &*snapshot_});
}

std::string Execution::Split(const SplitOptions& options) {
  return SplitPlan(plan_, SnapshotCatalog(*snapshot_), options, *context_);
}

void Execution::Answer(std::vector<Field> fields) {
  fields_ = std::make_shared<std::vector<Field>>(std::move(fields));
  awaits_replicas_ = std::ranges::any_of(
      plan_.shared, [](const SharedPlan& shared) { return shared.step.has_value(); });
  if (!awaits_replicas_) StreamPlan();
}

void Execution::StreamPlan() {
  awaits_replicas_ = false;
  stream_.emplace(BuildOperator(*plan_.root, *context_), activity_->work);
}

void Execution::Stream(std::vector<Field> fields, OperatorPtr source) {
  fields_ = std::make_shared<std::vector<Field>>(std::move(fields));
  stream_.emplace(std::move(source), activity_->work);
}

void Execution::Return(std::vector<Field> fields, Chunk rows) {
  returned_.rows = std::move(rows);
  Stream(std::move(fields), MakeValuesOperator(returned_));
}

void Execution::Release() {
  context_.reset();
  snapshot_.reset();
}

StatusOr<std::optional<Chunk>> Execution::Pull() {
  if (!stream_) return std::nullopt;
  StatusOr<std::optional<Chunk>> next = stream_->Next();
  if (!next.ok() || !next->has_value()) Release();
  return next;
}

Status Execution::Hold(size_t rows) {
  size_t unread = held_.rows - held_read_;
  if (unread >= rows) return OkStatus();
  std::vector<Chunk> pieces;
  while (unread < rows) {
    STARBIT_ASSIGN_OR_RETURN(std::optional<Chunk> chunk, Pull());
    if (!chunk) break;
    unread += chunk->rows;
    pieces.push_back(*std::move(chunk));
  }
  if (pieces.empty()) return OkStatus();
  if (held_read_ < held_.rows) {
    pieces.insert(pieces.begin(), held_.Slice(held_read_, held_.rows - held_read_));
  }
  held_read_ = 0;
  if (pieces.size() == 1) {
    held_ = std::move(pieces[0]);
    return OkStatus();
  }
  held_ = {.rows = unread};
  for (size_t i = 0; i < fields_->size(); ++i) {
    std::vector<Vector> column;
    for (Chunk& piece : pieces) column.push_back(std::move(piece.columns[i]));
    held_.columns.push_back(Concatenate((*fields_)[i].type, column));
  }
  return OkStatus();
}

StatusOr<std::optional<Chunk>> Execution::Next(size_t max_rows) {
  STARBIT_RETURN_IF_ERROR(CheckNotInherited());
  const std::lock_guard lock(reading_);
  if (status_.ok()) status_ = CatchExceptions([&] { return Hold(1); });
  STARBIT_RETURN_IF_ERROR(status_);
  const size_t rows = std::min(max_rows, held_.rows - held_read_);
  if (rows == 0) return std::nullopt;
  if (rows == held_.rows) return std::exchange(held_, {});
  Chunk slice = held_.Slice(held_read_, rows);
  held_read_ += rows;
  return slice;
}

StatusOr<Chunk> Execution::Peek(size_t rows) {
  STARBIT_RETURN_IF_ERROR(CheckNotInherited());
  const std::lock_guard lock(reading_);
  if (status_.ok()) status_ = CatchExceptions([&] { return Hold(rows); });
  STARBIT_RETURN_IF_ERROR(status_);
  if (held_.rows > 0) return held_.Slice(held_read_, std::min(rows, held_.rows - held_read_));
  Chunk none;
  for (const Field& field : *fields_) none.columns.emplace_back(field.type, 0);
  return none;
}

}  // namespace starbit

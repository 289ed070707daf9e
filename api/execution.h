#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "api/api_access.h"
#include "base/fork.h"
#include "query/bind/binder.h"
#include "query/exec/operator.h"
#include "query/exec/row_stream.h"
#include "query/settings.h"
#include "query/write/statement_run.h"
#include "storage/snapshot.h"

namespace starbit {

class Store;

// The part of a statement that other threads may watch and cancel. It holds no rows or files.
struct Activity {
  Activity(const Settings& settings,
           std::shared_ptr<const Cancellation::InterruptCount> interrupts);

  QueryStats Stats() const;

  WorkContext work;
  QueryCounters counters;
  std::atomic<uint64_t> rows_written = 0;
};

// One statement from its start until its result is destroyed. Its members point at each other, so
// it never moves. A forked child can only read its fields, warnings and figures.
class Execution final : public StatementRun {
 public:
  Execution(std::shared_ptr<Store> store, Settings settings,
            std::shared_ptr<const Cancellation::InterruptCount> interrupts,
            const RegisteredTables* registered = nullptr);

  const std::shared_ptr<Activity>& activity() const { return activity_; }
  const Settings& settings() const override { return settings_; }
  WorkContext& work() const override { return activity_->work; }
  QueryCounters& counters() const override { return activity_->counters; }

  Status CheckNotInherited() const { return origin_.Check("the result"); }

  // Sets what it reads. If `tables_read` is not null, Prepare and the binder add to it.
  void See(Snapshot snapshot, absl::flat_hash_set<TableId>* tables_read = nullptr);
  // These require See, and that Release has not been called.
  const Snapshot& snapshot() const override { return *snapshot_; }
  BindSession binding() override;
  StatusOr<const ExecContext*> Prepare(Plan plan) override;

  // These require Prepare, and that Release has not been called.
  const ExecContext& context() const { return *context_; }
  // Cuts the plan into steps for replicas. Returns why it stays whole, or else nothing.
  std::string Split(const SplitOptions& options);
  // Makes the plan's rows the statement's result. If it was cut, that waits for StreamPlan.
  void Answer(std::vector<Field> fields);
  bool awaits_replicas() const { return awaits_replicas_; }
  void StreamPlan();

  // Makes the rows of `source`, or the given ones, the statement's result.
  void Stream(std::vector<Field> fields, OperatorPtr source) override;
  void Return(std::vector<Field> fields, Chunk rows);

  void ReportWritten(uint64_t rows) override { activity_->rows_written = rows; }
  void ReportChanged(uint64_t rows) override { rows_changed_ = rows; }
  void Warn(std::string warning) override { warnings_.push_back(std::move(warning)); }
  void ForgetWarnings() { warnings_.clear(); }

  // For a write whose input can be read only once.
  void ForbidRepeat() { is_repeatable_ = false; }
  bool is_repeatable() const { return is_repeatable_; }

  void Release() override;

  // As in Result.
  const SharedFields& fields() const { return fields_; }
  StatusOr<std::optional<Chunk>> Next(size_t max_rows = SIZE_MAX);
  StatusOr<Chunk> Peek(size_t rows);
  std::optional<uint64_t> rows_changed() const { return rows_changed_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Status Ready(Plan& plan);
  StatusOr<Chunk> RunAside(Plan plan);
  StatusOr<std::optional<Chunk>> Pull();
  // Makes `held_` hold `rows` unread rows, unless the result ends first.
  Status Hold(size_t rows);

  const Origin origin_;
  const std::shared_ptr<Store> store_;
  const Settings settings_;
  const std::shared_ptr<Activity> activity_;
  const RegisteredTables* const registered_;  // Only for binding, since the session may go.

  std::optional<Snapshot> snapshot_;
  absl::flat_hash_set<TableId>* tables_read_ = nullptr;
  Plan plan_;
  std::optional<ExecContext> context_;
  bool awaits_replicas_ = false;
  bool is_repeatable_ = true;

  SharedFields fields_;
  std::optional<uint64_t> rows_changed_;
  std::vector<std::string> warnings_;
  ValuesNode returned_;

  std::mutex reading_;
  std::optional<RowStream> stream_;
  Status status_;
  Chunk held_;  // Rows that have left the stream, of which `held_read_` have been read.
  size_t held_read_ = 0;
};

}  // namespace starbit

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/exec/operator.h"
#include "query/exec/row_stream.h"
#include "query/settings.h"
#include "starbit/result.h"
#include "storage/snapshot.h"

namespace starbit {

class Store;

// One statement from its start until its result is destroyed. Its members point at each other, so
// it never moves.
class Execution {
 public:
  Execution(std::shared_ptr<Store> store, const Settings& settings,
            std::shared_ptr<const Cancellation::InterruptCount> interrupts);

  const WorkContext& work() const { return work_; }

  // Optimizes `plan` for `snapshot` and keeps both. Called at most once.
  StatusOr<const ExecContext*> Prepare(Plan plan, const Snapshot& snapshot);

  // Makes the rows of `source`, or the given ones, the statement's result.
  void Stream(std::vector<Field> fields, OperatorPtr source);
  void Return(std::vector<Field> fields, Chunk rows);
  void ReportChanged(uint64_t rows) { rows_changed_ = rows; }

  // Lets go of the snapshot. Requires: no operator of the plan is left.
  void Release();

  // As in Result.
  const std::vector<Field>& fields() const { return fields_; }
  StatusOr<std::optional<Chunk>> Next();
  std::optional<uint64_t> rows_changed() const { return rows_changed_; }
  QueryStats stats() const;

 private:
  const std::shared_ptr<Store> store_;
  const Settings settings_;
  WorkContext work_;
  QueryCounters counters_;
  std::optional<Snapshot> snapshot_;
  Plan plan_;
  std::optional<ExecContext> context_;

  std::vector<Field> fields_;
  std::optional<uint64_t> rows_changed_;
  ValuesNode returned_;
  std::optional<RowStream> stream_;
};

}  // namespace starbit

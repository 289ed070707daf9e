#pragma once

#include <cstdint>
#include <string>

#include "query/bind/binder.h"
#include "query/exec/operator.h"

namespace starbit {

// What a write needs of the statement that it runs in.
class StatementRun {
 public:
  virtual WorkContext& work() const = 0;
  virtual QueryCounters& counters() const = 0;
  virtual const Settings& settings() const = 0;
  // What it reads: the database, and the connection's temporary tables.
  virtual const Snapshot& snapshot() const = 0;
  virtual BindSession binding() = 0;

  // Optimizes `plan` and keeps it. Called at most once.
  virtual StatusOr<const ExecContext*> Prepare(Plan plan) = 0;
  // Makes the rows of `source` the statement's result.
  virtual void Stream(std::vector<Field> fields, OperatorPtr source) = 0;
  // Lets go of the snapshot. Requires: no operator of the plan is left.
  virtual void Release() = 0;

  // The rows written so far, for progress.
  virtual void ReportWritten(uint64_t rows) = 0;
  virtual void ReportChanged(uint64_t rows) = 0;
  virtual void Warn(std::string warning) = 0;

 protected:
  ~StatementRun() = default;
};

}  // namespace starbit

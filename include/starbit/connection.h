#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/arrow_abi.h"
#include "starbit/export.h"
#include "starbit/load.h"
#include "starbit/result.h"
#include "starbit/scalar.h"
#include "starbit/script.h"
#include "starbit/status.h"
#include "starbit/step.h"
#include "starbit/table.h"
#include "starbit/usage.h"

namespace starbit {

class Session;
class SplitQuery;

// A parsed statement. Immutable, thread-safe and cheap to copy. Its names are looked up each time
// it runs, so it serves any connection and stays valid through changes of the schema.
class STARBIT_EXPORT PreparedStatement {
 public:
  size_t parameter_count() const;
  // Those of its `$name` marks, in the order in which they take values. Empty if they are numbered.
  const std::vector<std::string>& parameter_names() const;

 private:
  friend class Connection;
  friend struct ApiAccess;
  struct Parsed;
  explicit PreparedStatement(std::shared_ptr<const Parsed> parsed);

  std::shared_ptr<const Parsed> parsed_;
};

// Runs statements, with settings of its own. One thread at a time may use a connection, apart from
// Interrupt and progress; give each thread its own. It keeps its database open, and no reference to
// any argument. Destroying it rolls back an open transaction.
//
// Each call that writes is one statement. One that fails changes nothing, and an open transaction
// goes on. One that returns OK outside a transaction is committed and survives power loss. If a
// commit fails in its last sync, the code is Unknown, as is the outcome, and writes fail until the
// database is opened again.
//
// In the child of a fork, a connection starts afresh with its settings. A transaction, result or
// snapshot stays the parent's, and fails with FailedPrecondition; Rollback leaves such a
// transaction.
class STARBIT_EXPORT Connection {
 public:
  // Calls on a connection that was moved from fail with FailedPrecondition.
  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  // SQL

  // Runs one statement. `parameters` are the values of its `?` marks, and never become SQL text.
  absl::StatusOr<Result> Query(std::string_view sql, const std::vector<Scalar>& parameters = {});
  absl::StatusOr<Result> Query(const PreparedStatement& statement,
                               const std::vector<Scalar>& parameters = {});
  // Errors give their line and column within the script.
  absl::StatusOr<Result> Query(const ScriptStatement& statement);

  // Parses one statement, for running many times. InvalidArgument: its syntax is wrong.
  absl::StatusOr<PreparedStatement> Prepare(std::string_view sql) const;

  // The columns that Query would give, without running anything. None if it gives no rows.
  // Parameters that are left out count as NULL.
  absl::StatusOr<std::vector<Field>> Describe(const PreparedStatement& statement,
                                              const std::vector<Scalar>& parameters = {}) const;

  // What a query, or the query within a write, would read. It runs nothing either.
  absl::StatusOr<QueryUsage> UsageOf(const ScriptStatement& statement) const;

  // Runs a statement that writes once for each set of parameters, and returns the rows changed.
  // Outside a transaction, all runs commit or none. Inside one, runs before a failed one may stay.
  absl::StatusOr<uint64_t> ExecuteMany(const PreparedStatement& statement,
                                       std::span<const std::vector<Scalar>> parameter_sets);
  // Also sets `warnings` to those of the runs, each once. See Result::warnings.
  absl::StatusOr<uint64_t> ExecuteMany(const PreparedStatement& statement,
                                       std::span<const std::vector<Scalar>> parameter_sets,
                                       std::vector<std::string>& warnings);

  // Runs each statement of `script` and discards its rows. Stops at the first error; the
  // statements before it stay done.
  absl::Status Execute(std::string_view script);

  // Like Query, but a query is cut into steps for parallel replicas, and EXPLAIN shows those. Any
  // other statement runs at once. Include split.h to use the result.
  absl::StatusOr<SplitQuery> Split(const PreparedStatement& statement,
                                   const std::vector<Scalar>& parameters = {},
                                   const SplitOptions& options = {});
  absl::StatusOr<SplitQuery> Split(const ScriptStatement& statement,
                                   const SplitOptions& options = {});

  // Transactions

  // A transaction reads one snapshot, and takes the writer lock at its first write. That write
  // fails with Aborted if a table which it has read has changed since: roll back and start again.
  // Commit and Rollback end the transaction, even when they fail.
  absl::Status Begin();
  absl::Status Commit();
  absl::Status Rollback();
  bool in_transaction() const;

  // Tables, without SQL. A table's name has no quotes, and may follow its schema, as "mart.shop".

  absl::Status CreateTable(const TableDefinition& table);
  absl::Status CreateIndex(const IndexDefinition& index);
  // Orders the table's new parts by these columns and join indexes, or with none no longer so.
  // `OPTIMIZE TABLE` then puts the stored rows in that order.
  absl::Status ClusterBy(std::string_view table, const std::vector<std::string>& keys);

  // Add rows and return their count. Columns are matched by name, and those left out get their
  // defaults. Values are converted to the table's types, and one that would change is an error,
  // except that floating point is rounded to FLOAT, DOUBLE or DECIMAL.
  absl::StatusOr<uint64_t> Append(std::string_view table, std::span<const Batch> batches,
                                  const WriteOptions& options = {});
  absl::StatusOr<uint64_t> Append(std::string_view table, const Batch& batch,
                                  const WriteOptions& options = {});
  // Reads `stream` on this thread, in bounded memory, and releases it whatever the outcome.
  absl::StatusOr<uint64_t> Append(std::string_view table, ArrowArrayStream* stream,
                                  const WriteOptions& options = {});

  // Like Append, but the rows replace all others. Readers see the old rows or the new.
  absl::StatusOr<uint64_t> Overwrite(std::string_view table, std::span<const Batch> batches,
                                     const WriteOptions& options = {});
  absl::StatusOr<uint64_t> Overwrite(std::string_view table, const Batch& batch,
                                     const WriteOptions& options = {});
  absl::StatusOr<uint64_t> Overwrite(std::string_view table, ArrowArrayStream* stream,
                                     const WriteOptions& options = {});

  absl::Status Truncate(std::string_view table);

  // Makes a temporary view that reads the batches of `stream` where they are, in place of any view
  // of that name. Releases the stream whatever the outcome, and keeps the batches until Unregister.
  absl::Status Register(std::string_view name, ArrowArrayStream* stream);
  // Drops such a view. Results that read it go on. Does nothing if there is none.
  absl::Status Unregister(std::string_view name);

  // Uses the same indexes as the query that it stands for.
  absl::StatusOr<Result> Scan(const TableScan& scan);

  // Loads delimited text, JSON Lines or Parquet files, and creates the table if it is missing. A
  // path may be a glob, or "-" for standard input. An error names the file, line, column and value.
  absl::StatusOr<LoadSummary> Load(std::string_view table, const std::vector<std::string>& paths,
                                   const LoadOptions& options = {});

  // From any thread

  // Makes the running statement and all unfinished results fail with Cancelled. Later statements
  // are not affected. May also be called from a signal handler.
  void Interrupt();

  // What the newest statement has done so far.
  QueryStats progress() const;

 private:
  friend struct ApiAccess;
  explicit Connection(std::unique_ptr<Session> session);

  std::unique_ptr<Session> session_;
};

}  // namespace starbit

#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include "api/execution.h"
#include "api/guard.h"
#include "query/bind/bound_statement.h"
#include "query/bind/write_target.h"
#include "query/sql/parser.h"
#include "table/store.h"
#include "table/temporary_tables.h"

namespace starbit {

// The state of a connection: its settings, its temporary tables and its transaction.
//
// BEGIN pins a snapshot and takes no lock, so a transaction that only reads blocks nobody. Its
// first write takes the writer lock and moves it to the newest version. That is refused if a table
// which it has read has changed meanwhile, so transactions are serializable.
//
// A forked child keeps the settings and the temporary tables, and starts afresh with the rest. If
// the user had a transaction open, every statement fails there until ROLLBACK or COMMIT, which end
// it only for the child.
class Session {
 public:
  // With a `fixed` snapshot, the session reads only that and never writes.
  explicit Session(std::shared_ptr<Store> store, std::shared_ptr<const Snapshot> fixed = nullptr)
      : store_(std::move(store)), fixed_(std::move(fixed)) {
    state_.Get();
  }

  // What a statement that began now would read.
  StatusOr<Snapshot> CurrentSnapshot() const;

  // Runs a statement, as far as it runs before its rows are read. One that does not write reads
  // `snapshot`, if that is set; it must have come from CurrentSnapshot.
  StatusOr<Result> Run(const ParsedStatement& parsed, std::span<const Value> parameters,
                       std::optional<Snapshot> snapshot = std::nullopt);

  // Likewise, but a query that gains from replicas is left awaiting them.
  StatusOr<Result> Split(const ParsedStatement& parsed, std::span<const Value> parameters,
                         const SplitOptions& options);

  // Resolves a statement's names and types, and runs nothing.
  StatusOr<BoundStatement> BindOnly(const ParsedStatement& parsed,
                                    std::span<const Value> parameters, const Snapshot& snapshot);
  // The one column of EXPLAIN.
  static Field PlanField() { return {"plan", TypeId::kVarchar}; }

  // Applies one change as a statement, and commits it unless a transaction is open. It is a change
  // of the table that the API calls `table`, or else the one that `parsed` makes.
  using Change = absl::FunctionRef<Status(Edit&, Execution&, const NameResolver&)>;
  Status Write(std::string_view table, Change change,
               WriteTarget::Kind kind = WriteTarget::Kind::kTableOrView);
  Status Write(const ParsedStatement& parsed, Change change);

  NameResolver NamesIn(const Catalog& catalog) const {
    return NameResolver(catalog, settings_.search_path);
  }

  Status Control(ast::Transaction action);
  bool in_transaction() const { return begun_by_user_; }
  // Runs `statements` in the open transaction, or else in one that commits if they succeed.
  // They may then run more than once.
  Status Atomically(absl::FunctionRef<Status()> statements);

  // For any thread. Interrupt is also safe in a signal handler.
  void Interrupt() { ++*interrupts_; }
  Cancellation WatchInterrupts() const { return {interrupts_, {}}; }
  QueryStats Progress() const;

  const Settings& settings() const { return settings_; }
  RegisteredTables& registered() { return registered_; }

 private:
  struct OpenTransaction {
    std::optional<Snapshot> reading;  // Until the first write.
    absl::flat_hash_set<TableId> tables_read;
    std::unique_ptr<Transaction> writing;
  };

  struct ProcessState {
    std::optional<OpenTransaction> transaction;
    CacheDemand::Claim cache_claim;
    std::mutex newest_mutex;
    std::shared_ptr<const Activity> newest;
  };

  ProcessState& own() const { return state_.Get(); }
  Status CheckNotInherited() const;
  Status Begin();
  Status End(bool commit);
  std::shared_ptr<Execution> Start(Settings settings);
  // `split` may be null.
  StatusOr<Result> RunOrSplit(const ParsedStatement& parsed, std::span<const Value> parameters,
                              std::optional<Snapshot> snapshot, const SplitOptions* split);
  // Returns a line for EXPLAIN.
  std::string SplitIfCommitted(const SplitOptions& options, Execution& execution) const;
  Status Explain(BoundExplain explain, const SplitOptions* split, Execution& execution) const;
  // Without the temporary tables.
  StatusOr<Snapshot> StoredSnapshot() const;
  Status CheckMayWrite() const;
  Status BeginWriting(const Cancellation& cancellation);
  // Null unless a transaction has yet to write.
  absl::flat_hash_set<TableId>* TablesRead() const;
  StatusOr<bool> WritesTemporary(const ParsedStatement& parsed, const Settings& settings) const;
  Status RunWrite(bool is_temporary, Execution& execution, Change change);
  Status RunWithLock(Execution& execution, absl::FunctionRef<Status(Edit&)> change);
  // Runs `commit` again while other writers come first, unless it has used up its input.
  Status RepeatLostRaces(absl::FunctionRef<Status()> commit,
                         const Execution* execution = nullptr) const;
  Status RunWithoutLock(const ParsedStatement& parsed, std::span<const Value> parameters,
                        std::optional<Snapshot> snapshot, const SplitOptions* split,
                        Execution& execution);

  const std::shared_ptr<Store> store_;
  const std::shared_ptr<const Snapshot> fixed_;
  const std::shared_ptr<Cancellation::InterruptCount> interrupts_ =
      std::make_shared<Cancellation::InterruptCount>(0);
  Settings settings_;
  RegisteredTables registered_;
  TemporaryTables temporary_;
  TemporaryTables temporary_at_begin_;
  mutable PerProcess<ProcessState> state_;
  // Without a transaction in `state_`, the transaction is that of the parent process.
  bool begun_by_user_ = false;
};

// Calls `work(*session)` under Guard. A connection that was moved from has no session.
template <typename Work>
std::invoke_result_t<Work, Session&> WithSession(const std::unique_ptr<Session>& session,
                                                 Work&& work) {
  return Guard([&]() -> std::invoke_result_t<Work, Session&> {
    if (session != nullptr) return work(*session);
    return FailedPrecondition("the connection was moved from, or there was no memory for it");
  });
}

}  // namespace starbit

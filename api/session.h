#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include "api/execution.h"
#include "query/bind/bound_statement.h"
#include "query/sql/parser.h"
#include "table/store.h"

namespace starbit {

// The state of a connection: its settings and its transaction.
//
// BEGIN pins a snapshot and takes no lock, so a transaction that only reads blocks nobody. Its
// first write takes the writer lock and moves it to the newest version. That is refused if a table
// which it has read has changed meanwhile, so transactions are serializable.
class Session {
 public:
  explicit Session(std::shared_ptr<Store> store) : store_(std::move(store)) {}

  // Begins a statement under the present settings.
  std::unique_ptr<Execution> Start() const;

  Status Run(const ParsedStatement& parsed, Execution& execution);

  // Applies one change, and commits it unless a transaction is open.
  Status Write(Execution& execution, absl::FunctionRef<Status(Edit&)> change);

  // Safe in a signal handler.
  void Interrupt() { ++*interrupts_; }

 private:
  struct OpenTransaction {
    std::optional<Snapshot> reading;  // Until the first write.
    absl::flat_hash_set<TableId> tables_read;
    std::unique_ptr<Transaction> writing;
  };

  StatusOr<Snapshot> CurrentSnapshot() const;
  Status BeginWriting(const Cancellation& cancellation);
  void NoteReads(Plan& plan);

  Status RunWithoutLock(const ParsedStatement& parsed, Execution& execution);
  Status Control(BoundTransaction action);

  const std::shared_ptr<Store> store_;
  const std::shared_ptr<Cancellation::InterruptCount> interrupts_ =
      std::make_shared<Cancellation::InterruptCount>(0);
  Settings settings_;
  std::optional<OpenTransaction> transaction_;
};

}  // namespace starbit

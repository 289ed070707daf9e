#include "api/session.h"

#include <utility>

#include "api/apply_statement.h"
#include "query/bind/binder.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/exec/build_operator.h"
#include "query/explain.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

Status Explain(BoundExplain explain, const Snapshot& snapshot, Execution& execution) {
  STARBIT_ASSIGN_OR_RETURN(const ExecContext* context,
                           execution.Prepare(std::move(explain.plan), snapshot));
  STARBIT_ASSIGN_OR_RETURN(const std::vector<std::string> lines, ExplainPlan(*context));
  std::vector<Value> values;
  values.reserve(lines.size());
  for (const std::string& line : lines) values.push_back(Value::Varchar(line));
  execution.Return({{"plan", TypeId::kVarchar}},
                   {{Vector::Of(TypeId::kVarchar, values)}, values.size()});
  return OkStatus();
}

}  // namespace

std::unique_ptr<Execution> Session::Start() const {
  return std::make_unique<Execution>(store_, settings_, interrupts_);
}

Status Session::Run(const ParsedStatement& parsed, Execution& execution) {
  if (!parsed.writes() || std::holds_alternative<ast::Optimize>(parsed.statement)) {
    return RunWithoutLock(parsed, execution);
  }
  return Write(execution, [&](Edit& edit) -> Status {
    STARBIT_ASSIGN_OR_RETURN(BoundStatement bound, Bind(parsed, SnapshotCatalog(edit.before)));
    return ApplyStatement(std::move(bound), edit, execution);
  });
}

Status Session::Write(Execution& execution, absl::FunctionRef<Status(Edit&)> change) {
  const WorkContext& work = execution.work();
  const auto apply = [&](Transaction& transaction) {
    Status status = transaction.Apply(work, change);
    execution.Release();
    return status;
  };
  if (transaction_) {
    STARBIT_RETURN_IF_ERROR(BeginWriting(work.cancellation));
    return apply(*transaction_->writing);
  }
  STARBIT_ASSIGN_OR_RETURN(auto transaction, store_->Begin(work.cancellation));
  STARBIT_RETURN_IF_ERROR(apply(*transaction));
  return store_->Commit(std::move(transaction));
}

StatusOr<Snapshot> Session::CurrentSnapshot() const {
  if (!transaction_) return store_->GetSnapshot();
  return transaction_->reading ? *transaction_->reading : transaction_->writing->snapshot();
}

Status Session::BeginWriting(const Cancellation& cancellation) {
  if (!transaction_->reading) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(auto writing, store_->Begin(cancellation));
  for (const TableId id : transaction_->tables_read) {
    const Table& read = transaction_->reading->manifest().table(id);
    const Table* newest = writing->snapshot().manifest().FindTable(id);
    if (newest != nullptr && newest->modified == read.modified) continue;
    return absl::AbortedError(StrCat("table ", QuoteName(read.schema.name),
                                     " has changed since this transaction read it, so the "
                                     "transaction cannot write; ROLLBACK and run it again"));
  }
  transaction_ = OpenTransaction{.writing = std::move(writing)};
  return OkStatus();
}

void Session::NoteReads(Plan& plan) {
  if (!transaction_ || !transaction_->reading) return;
  ForEachNode(plan.root, [&](const PlanPtr& node) {
    if (const auto* scan = node->As<ScanNode>()) transaction_->tables_read.insert(scan->table);
  });
}

Status Session::RunWithoutLock(const ParsedStatement& parsed, Execution& execution) {
  STARBIT_ASSIGN_OR_RETURN(std::optional<Snapshot> snapshot, CurrentSnapshot());
  STARBIT_ASSIGN_OR_RETURN(BoundStatement bound, Bind(parsed, SnapshotCatalog(*snapshot)));
  if (auto* query = std::get_if<BoundQuery>(&bound)) {
    NoteReads(query->plan);
    STARBIT_ASSIGN_OR_RETURN(const ExecContext* context,
                             execution.Prepare(std::move(query->plan), *snapshot));
    execution.Stream(std::move(query->fields), BuildOperator(*context->plan.root, *context));
    return OkStatus();
  }
  if (auto* explain = std::get_if<BoundExplain>(&bound)) {
    return Explain(std::move(*explain), *snapshot, execution);
  }
  if (const auto* set = std::get_if<BoundSet>(&bound)) return settings_.Set(set->name, set->value);
  snapshot.reset();  // Or it would keep the files that a rollback or a merge leaves unused.
  if (const auto* action = std::get_if<BoundTransaction>(&bound)) return Control(*action);
  if (transaction_) return FailedPrecondition("OPTIMIZE cannot run inside a transaction");
  return store_->Optimize(std::get<BoundOptimize>(bound).table, execution.work());
}

Status Session::Control(BoundTransaction action) {
  if (action == BoundTransaction::kBegin) {
    if (transaction_) return FailedPrecondition("a transaction is open already");
    STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, store_->GetSnapshot());
    transaction_ = OpenTransaction{.reading = std::move(snapshot)};
    return OkStatus();
  }
  if (!transaction_) return FailedPrecondition("no transaction is open");
  std::unique_ptr<Transaction> writing = std::move(transaction_->writing);
  transaction_.reset();
  if (writing == nullptr || action == BoundTransaction::kRollback) return OkStatus();
  return store_->Commit(std::move(writing));
}

}  // namespace starbit

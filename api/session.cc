#include "api/session.h"

#include <utility>

#include "api/apply_statement.h"
#include "api/export_file.h"
#include "query/bind/binder.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/explain.h"
#include "query/plan/plan_tree.h"

namespace starbit {

std::string Session::SplitIfCommitted(const SplitOptions& options, Execution& execution) const {
  const std::string reason = transaction_ && !transaction_->reading
                                 ? "replicas cannot see the writes of an open transaction"
                                 : execution.Split(options);
  return reason.empty() ? "Distributed. Final step, on the coordinator" : "Local: " + reason;
}

Status Session::Explain(BoundExplain explain, const Snapshot& snapshot, const SplitOptions* split,
                        Execution& execution) const {
  STARBIT_ASSIGN_OR_RETURN(const ExecContext* context,
                           execution.Prepare(std::move(explain.plan), snapshot));
  std::vector<Value> values;
  if (split != nullptr) {
    values.push_back(Value::Varchar(!explain.is_query ? "Local: it writes"
                                    : explain.analyze
                                        ? "Local: EXPLAIN ANALYZE runs on the coordinator"
                                        : SplitIfCommitted(*split, execution)));
  }
  STARBIT_ASSIGN_OR_RETURN(const std::vector<std::string> lines,
                           ExplainPlan(*context, explain.analyze));
  for (const std::string& line : lines) values.push_back(Value::Varchar(line));
  execution.Return({{"plan", TypeId::kVarchar}},
                   {{Vector::Of(TypeId::kVarchar, values)}, values.size()});
  return OkStatus();
}

std::shared_ptr<Execution> Session::Start(Settings settings) {
  auto execution = std::make_shared<Execution>(store_, std::move(settings), interrupts_);
  const std::lock_guard lock(newest_mutex_);
  newest_ = execution->activity();
  return execution;
}

QueryStats Session::Progress() const {
  const std::lock_guard lock(newest_mutex_);
  return newest_ == nullptr ? QueryStats() : newest_->Stats();
}

StatusOr<Result> Session::Run(const ParsedStatement& parsed, std::span<const Value> parameters,
                              std::optional<Snapshot> snapshot) {
  return RunOrSplit(parsed, parameters, std::move(snapshot), nullptr);
}

StatusOr<Result> Session::Split(const ParsedStatement& parsed, std::span<const Value> parameters,
                                const SplitOptions& options) {
  return RunOrSplit(parsed, parameters, std::nullopt, &options);
}

StatusOr<Result> Session::RunOrSplit(const ParsedStatement& parsed,
                                     std::span<const Value> parameters,
                                     std::optional<Snapshot> snapshot, const SplitOptions* split) {
  Settings settings = settings_;
  for (const ast::Set& set : parsed.settings) {
    STARBIT_RETURN_IF_ERROR(
        parsed.source.Locate(set.name.offset, settings.Set(set.name.text, set.value)));
  }
  std::shared_ptr<Execution> execution = Start(std::move(settings));
  if (!parsed.writes() || std::holds_alternative<ast::Optimize>(parsed.statement)) {
    STARBIT_RETURN_IF_ERROR(
        RunWithoutLock(parsed, parameters, std::move(snapshot), split, *execution));
  } else {
    snapshot.reset();
    STARBIT_RETURN_IF_ERROR(RunWithLock(*execution, [&](Edit& edit) -> Status {
      STARBIT_ASSIGN_OR_RETURN(BoundStatement bound,
                               Bind(parsed, SnapshotCatalog(edit.before), parameters, &edit.work));
      return ApplyStatement(std::move(bound), edit, *execution);
    }));
  }
  return ApiAccess::MakeResult(std::move(execution));
}

Status Session::Write(absl::FunctionRef<Status(Edit&, Execution&)> change) {
  const std::shared_ptr<Execution> execution = Start(settings_);
  return RunWithLock(*execution, [&](Edit& edit) { return change(edit, *execution); });
}

Status Session::CheckMayWrite() const {
  return fixed_ == nullptr ? OkStatus() : FailedPrecondition("a snapshot cannot be written to");
}

Status Session::RunWithLock(Execution& execution, absl::FunctionRef<Status(Edit&)> change) {
  STARBIT_RETURN_IF_ERROR(CheckMayWrite());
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
  if (fixed_ != nullptr) return *fixed_;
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
  const auto note = [&](const PlanPtr& node) {
    if (const auto* scan = node->As<ScanNode>()) transaction_->tables_read.insert(scan->table);
  };
  ForEachNode(plan.root, note);
  for (SharedPlan& shared : plan.shared) {
    if (shared.root != nullptr) ForEachNode(shared.root, note);
  }
}

Status Session::RunWithoutLock(const ParsedStatement& parsed, std::span<const Value> parameters,
                               std::optional<Snapshot> snapshot, const SplitOptions* split,
                               Execution& execution) {
  if (!snapshot) {
    STARBIT_ASSIGN_OR_RETURN(snapshot, CurrentSnapshot());
  }
  STARBIT_ASSIGN_OR_RETURN(BoundStatement bound,
                           Bind(parsed, SnapshotCatalog(*snapshot), parameters, &execution.work()));
  if (auto* query = std::get_if<BoundQuery>(&bound)) {
    NoteReads(query->plan);
    STARBIT_RETURN_IF_ERROR(execution.Prepare(std::move(query->plan), *snapshot).status());
    if (split != nullptr) SplitIfCommitted(*split, execution);
    execution.Answer(std::move(query->fields));
    return OkStatus();
  }
  if (auto* copy = std::get_if<BoundCopyTo>(&bound)) {
    NoteReads(copy->query.plan);
    return ExportFile(std::move(*copy), *snapshot, execution);
  }
  if (auto* explain = std::get_if<BoundExplain>(&bound)) {
    if (explain->analyze) NoteReads(explain->plan);
    return Explain(std::move(*explain), *snapshot, split, execution);
  }
  if (const auto* set = std::get_if<BoundSet>(&bound)) return settings_.Set(set->name, set->value);
  snapshot.reset();  // Or it would keep the files that a rollback or a merge leaves unused.
  if (const auto* action = std::get_if<BoundTransaction>(&bound)) return Control(*action);
  STARBIT_RETURN_IF_ERROR(CheckMayWrite());
  if (transaction_) return FailedPrecondition("OPTIMIZE cannot run inside a transaction");
  return store_->Optimize(std::get<BoundOptimize>(bound).table, execution.work());
}

Status Session::Control(BoundTransaction action) {
  if (action == BoundTransaction::kBegin) {
    if (transaction_) return FailedPrecondition("a transaction is open already");
    STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, CurrentSnapshot());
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

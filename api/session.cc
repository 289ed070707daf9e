#include "api/session.h"

#include <utility>

#include <absl/strings/match.h>

#include "formats/input/input_file.h"
#include "query/bind/binder.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/explain.h"
#include "query/write/apply_statement.h"
#include "query/write/export_file.h"
#include "storage/object/bucket.h"

namespace starbit {

std::string Session::SplitIfCommitted(const SplitOptions& options, Execution& execution) const {
  const std::string reason = own().transaction && !own().transaction->reading
                                 ? "replicas cannot see the writes of an open transaction"
                                 : execution.Split(options);
  return reason.empty() ? "Distributed. Final step, on the coordinator" : "Local: " + reason;
}

Status Session::Explain(BoundExplain explain, const SplitOptions* split,
                        Execution& execution) const {
  STARBIT_ASSIGN_OR_RETURN(const ExecContext* context, execution.Prepare(std::move(explain.plan)));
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
  execution.Return({PlanField()}, {{Vector::Of(TypeId::kVarchar, values)}, values.size()});
  return OkStatus();
}

std::shared_ptr<Execution> Session::Start(Settings settings) {
  store_->NoteMemoryLimit(own().cache_claim, settings.memory_limit_bytes);
  auto execution =
      MakeUninherited<Execution>(store_, std::move(settings), interrupts_, &registered_);
  const std::lock_guard lock(own().newest_mutex);
  own().newest = execution->activity();
  return execution;
}

QueryStats Session::Progress() const {
  const std::lock_guard lock(own().newest_mutex);
  return own().newest == nullptr ? QueryStats() : own().newest->Stats();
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
  const CancellationScope scope(execution->work().cancellation);
  const auto* action = std::get_if<ast::Transaction>(&parsed.statement);
  if (action != nullptr && parameters.empty()) {
    STARBIT_RETURN_IF_ERROR(Control(*action));
  } else if (!parsed.writes() || std::holds_alternative<ast::Optimize>(parsed.statement)) {
    STARBIT_RETURN_IF_ERROR(
        RunWithoutLock(parsed, parameters, std::move(snapshot), split, *execution));
  } else {
    snapshot.reset();
    STARBIT_ASSIGN_OR_RETURN(const bool is_temporary,
                             WritesTemporary(parsed, execution->settings()));
    STARBIT_RETURN_IF_ERROR(RunWrite(
        is_temporary, *execution, [&](Edit& edit, Execution&, const NameResolver& names) -> Status {
          STARBIT_ASSIGN_OR_RETURN(BoundStatement bound,
                                   Bind(parsed, names.catalog(), parameters, execution->binding()));
          return ApplyStatement(std::move(bound), edit, *execution);
        }));
  }
  return ApiAccess::MakeResult(std::move(execution));
}

StatusOr<BoundStatement> Session::BindOnly(const ParsedStatement& parsed,
                                           std::span<const Value> parameters,
                                           const Snapshot& snapshot) {
  const std::shared_ptr<Execution> execution = Start(settings_);
  execution->See(snapshot);
  return BindToExamine(parsed, SnapshotCatalog(snapshot), parameters, execution->binding());
}

StatusOr<bool> Session::WritesTemporary(const ParsedStatement& parsed,
                                        const Settings& settings) const {
  const std::optional<WriteTarget> target = TargetOf(parsed.statement);
  if (!target || (temporary_.empty() && !SameName(target->name.schema, kTemporarySchema) &&
                  !SameName(target->name.database, kTemporarySchema))) {
    return false;
  }
  STARBIT_ASSIGN_OR_RETURN(const Snapshot snapshot, CurrentSnapshot());
  return target->IsTemporary(NameResolver(SnapshotCatalog(snapshot), settings.search_path));
}

Status Session::Write(const ParsedStatement& parsed, Change change) {
  STARBIT_ASSIGN_OR_RETURN(const bool is_temporary, WritesTemporary(parsed, settings_));
  return RunWrite(is_temporary, *Start(settings_), change);
}

Status Session::Write(std::string_view table, Change change, WriteTarget::Kind kind) {
  bool is_temporary = false;
  if (!temporary_.empty() || absl::StartsWithIgnoreCase(ToAbsl(table), ToAbsl(kTemporarySchema))) {
    STARBIT_ASSIGN_OR_RETURN(const Snapshot snapshot, CurrentSnapshot());
    const SnapshotCatalog catalog(snapshot);
    is_temporary = WriteTarget{kind, NamesIn(catalog).Split(table)}.IsTemporary(NamesIn(catalog));
  }
  return RunWrite(is_temporary, *Start(settings_), change);
}

Status Session::RunWrite(bool is_temporary, Execution& execution, Change change) {
  const auto apply = [&](Edit& edit) {
    edit.may_hash_keys = execution.settings().Allows("hash_unique_keys");
    const SnapshotCatalog catalog(execution.snapshot());
    Status status =
        change(edit, execution, NameResolver(catalog, execution.settings().search_path));
    for (std::string& warning : edit.warnings) execution.Warn(std::move(warning));
    return status;
  };
  if (!is_temporary) {
    return RunWithLock(execution, [&](Edit& edit) {
      execution.See(temporary_.LayOver(edit.before));
      return apply(edit);
    });
  }
  STARBIT_ASSIGN_OR_RETURN(const Snapshot stored, StoredSnapshot());
  execution.See(temporary_.LayOver(stored), TablesRead());
  Status status = temporary_.Apply(stored, execution.work(), apply);
  execution.Release();
  return status;
}

Status Session::CheckMayWrite() const {
  STARBIT_RETURN_IF_ERROR(CheckNotInherited());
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
  if (own().transaction) {
    STARBIT_RETURN_IF_ERROR(BeginWriting(work.cancellation));
    return apply(*own().transaction->writing);
  }
  const CancellationScope scope(work.cancellation);
  const auto commit = [&]() -> Status {
    execution.ForgetWarnings();
    STARBIT_ASSIGN_OR_RETURN(auto transaction, store_->Begin(work.cancellation));
    Status status = apply(*transaction);
    // Large files take long to sync, and the timeout may pass meanwhile.
    if (status.ok() && work.cancellation.has_timeout())
      status = transaction->SyncFiles(work.cancellation);
    if (status.ok()) return store_->Commit(std::move(transaction));
    store_->Abandon(std::move(transaction));
    return status;
  };
  return RepeatLostRaces(commit, &execution);
}

// The time counts from the first loss, so that even a long statement gets a second run.
Status Session::RepeatLostRaces(absl::FunctionRef<Status()> commit,
                                const Execution* execution) const {
  using Clock = std::chrono::steady_clock;
  const uint64_t pipes = InputFile::PipesOpened();
  Status status = commit();
  if (!IsLostRace(status) || (execution != nullptr && !execution->is_repeatable())) return status;
  const Clock::time_point start = Clock::now();
  const auto waited = [&] {
    return std::chrono::floor<std::chrono::milliseconds>(Clock::now() - start);
  };
  BackOff back_off;
  while (IsLostRace(status) && InputFile::PipesOpened() == pipes &&
         waited() < store_->options().lock_timeout) {
    STARBIT_RETURN_IF_ERROR(back_off.Wait());
    status = commit();
  }
  return status;
}

StatusOr<Snapshot> Session::CurrentSnapshot() const {
  STARBIT_ASSIGN_OR_RETURN(Snapshot stored, StoredSnapshot());
  return temporary_.LayOver(std::move(stored));
}

StatusOr<Snapshot> Session::StoredSnapshot() const {
  STARBIT_RETURN_IF_ERROR(CheckNotInherited());
  if (fixed_ != nullptr) return *fixed_;
  if (!own().transaction) return store_->GetSnapshot();
  return own().transaction->reading ? *own().transaction->reading
                                    : own().transaction->writing->snapshot();
}

Status Session::BeginWriting(const Cancellation& cancellation) {
  if (!own().transaction->reading) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(auto writing, store_->Begin(cancellation));
  for (const TableId id : own().transaction->tables_read) {
    const Table& read = own().transaction->reading->manifest().table(id);
    const Table* newest = writing->snapshot().manifest().FindTable(id);
    if (newest != nullptr && newest->modified == read.modified) continue;
    return absl::AbortedError(StrCat("table ", read.schema.SqlName(),
                                     " has changed since this transaction read it, so the "
                                     "transaction cannot write; ROLLBACK and run it again"));
  }
  own().transaction = OpenTransaction{.writing = std::move(writing)};
  return OkStatus();
}

absl::flat_hash_set<TableId>* Session::TablesRead() const {
  return own().transaction && own().transaction->reading ? &own().transaction->tables_read
                                                         : nullptr;
}

Status Session::RunWithoutLock(const ParsedStatement& parsed, std::span<const Value> parameters,
                               std::optional<Snapshot> snapshot, const SplitOptions* split,
                               Execution& execution) {
  if (!snapshot) {
    STARBIT_ASSIGN_OR_RETURN(snapshot, CurrentSnapshot());
  }
  execution.See(*std::exchange(snapshot, std::nullopt),
                parsed.explain && !parsed.analyze ? nullptr : TablesRead());
  STARBIT_ASSIGN_OR_RETURN(BoundStatement bound, Bind(parsed, SnapshotCatalog(execution.snapshot()),
                                                      parameters, execution.binding()));
  if (auto* query = std::get_if<BoundQuery>(&bound)) {
    STARBIT_RETURN_IF_ERROR(execution.Prepare(std::move(query->plan)).status());
    if (split != nullptr) SplitIfCommitted(*split, execution);
    execution.Answer(std::move(query->fields));
    return OkStatus();
  }
  if (auto* copy = std::get_if<BoundCopyTo>(&bound)) return ExportFile(std::move(*copy), execution);
  if (auto* explain = std::get_if<BoundExplain>(&bound))
    return Explain(std::move(*explain), split, execution);
  execution.Release();  // Or its snapshot would keep the files that a merge leaves unused.
  if (const auto* set = std::get_if<BoundSet>(&bound)) {
    const DelayFork delay;  // A child takes the settings over.
    return settings_.Set(set->name, set->value);
  }
  const TableId table = std::get<BoundOptimize>(bound).table;
  if (table >= TemporaryTables::kFirstId) {
    STARBIT_ASSIGN_OR_RETURN(const Snapshot stored, StoredSnapshot());
    temporary_.Merge(stored, execution.work());
    return OkStatus();
  }
  STARBIT_RETURN_IF_ERROR(CheckMayWrite());
  if (own().transaction) return FailedPrecondition("OPTIMIZE cannot run inside a transaction");
  return store_->Optimize(table, execution.work());
}

Status Session::CheckNotInherited() const {
  if (fixed_ != nullptr) return fixed_->directory().origin.Check("the snapshot");
  if (!begun_by_user_ || own().transaction) return OkStatus();
  return FailedPrecondition(
      "the transaction was inherited through a fork, and only the parent can use it",
      Remedy("after ROLLBACK, which leaves it to the parent, the connection works here too"));
}

Status Session::Control(ast::Transaction action) {
  if (action == ast::Transaction::kBegin) {
    STARBIT_RETURN_IF_ERROR(Begin());
    begun_by_user_ = true;
    return OkStatus();
  }
  if (!std::exchange(begun_by_user_, false)) return FailedPrecondition("no transaction is open");
  return End(action == ast::Transaction::kCommit);
}

Status Session::Atomically(absl::FunctionRef<Status()> statements) {
  if (begun_by_user_) return statements();
  return RepeatLostRaces([&]() -> Status {
    STARBIT_RETURN_IF_ERROR(Begin());
    Status status = CatchExceptions(statements);
    status.Update(End(/*commit=*/status.ok()));
    return status;
  });
}

Status Session::Begin() {
  if (own().transaction) return FailedPrecondition("a transaction is open already");
  STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, StoredSnapshot());
  own().transaction = OpenTransaction{.reading = std::move(snapshot)};
  temporary_at_begin_ = temporary_;
  return OkStatus();
}

Status Session::End(bool commit) {
  std::optional<OpenTransaction> ended = std::exchange(own().transaction, std::nullopt);
  Status status;
  if (commit && !ended) {
    status = FailedPrecondition(
        "the transaction was inherited through a fork, and only the parent can commit it");
  } else if (commit && ended->writing != nullptr) {
    status = store_->Commit(std::move(ended->writing));
  }
  if (!commit || !status.ok()) temporary_ = temporary_at_begin_;
  temporary_at_begin_ = {};
  return status;
}

}  // namespace starbit

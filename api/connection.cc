// The SQL side of a connection. connection_tables.cc has the rest.

#include "starbit/connection.h"

#include <algorithm>
#include <utility>

#include "api/session.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/optimize/summary_usage.h"
#include "query/plan/usage.h"
#include "query/write/insert_many.h"
#include "query/write/load_files.h"

namespace starbit {
namespace {

Status Drain(Result& result) {
  while (true) {
    STARBIT_ASSIGN_OR_RETURN(const std::optional<Batch> batch, result.Next());
    if (!batch) return OkStatus();
  }
}

StatusOr<Result> RunText(Session& session, std::string_view sql, TextPosition start,
                         const std::vector<Scalar>& parameters) {
  STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(sql, start));
  STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, ParameterValues(parameters));
  return session.Run(parsed, values);
}

// What the runs of one statement add up to.
struct ManyRuns {
  void Add(std::optional<uint64_t> changed, std::span<const std::string> run_warnings) {
    rows += changed.value_or(0);
    for (const std::string& warning : run_warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }

  uint64_t rows = 0;
  std::vector<std::string> warnings;
};

Status RunOneByOne(Session& session, const ParsedStatement& parsed,
                   std::span<const std::vector<Scalar>> sets, ManyRuns& runs) {
  const Cancellation all_runs = session.WatchInterrupts();
  const auto run = [&](const std::vector<Scalar>& parameters) -> Status {
    STARBIT_RETURN_IF_ERROR(all_runs.Check());
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, ParameterValues(parameters));
    STARBIT_ASSIGN_OR_RETURN(const Result result, session.Run(parsed, values));
    runs.Add(result.rows_changed(), result.warnings());
    return OkStatus();
  };
  for (size_t i = 0; i < sets.size(); ++i) STARBIT_RETURN_IF_ERROR(InParameterSet(run(sets[i]), i));
  return OkStatus();
}

Status RunMany(Session& session, const ParsedStatement& parsed,
               std::span<const std::vector<Scalar>> sets, ManyRuns& runs) {
  std::optional<uint64_t> rows;
  STARBIT_RETURN_IF_ERROR(
      session.Write(parsed, [&](Edit& edit, Execution& execution, const NameResolver&) -> Status {
        const auto get = [&](size_t position) { return ParameterValues(sets[position]); };
        STARBIT_ASSIGN_OR_RETURN(rows, InsertMany(parsed, {sets.size(), get}, edit, execution));
        runs.Add(rows, execution.warnings());
        return OkStatus();
      }));
  return rows ? OkStatus() : RunOneByOne(session, parsed, sets, runs);
}

Status ControlTransaction(const std::unique_ptr<Session>& owner, ast::Transaction action) {
  return WithSession(owner, [&](Session& session) { return session.Control(action); });
}

}  // namespace

struct PreparedStatement::Parsed {
  std::string sql;
  std::optional<ParsedStatement> statement;  // It views `sql`.
};

PreparedStatement::PreparedStatement(std::shared_ptr<const Parsed> parsed)
    : parsed_(std::move(parsed)) {}

size_t PreparedStatement::parameter_count() const { return parsed_->statement->parameter_count; }

const std::vector<std::string>& PreparedStatement::parameter_names() const {
  return parsed_->statement->parameter_names;
}

const ParsedStatement& ApiAccess::ParsedOf(const PreparedStatement& statement) {
  return *statement.parsed_->statement;
}

Connection ApiAccess::MakeConnection(std::unique_ptr<Session> session) {
  return Connection(std::move(session));
}

Connection::Connection(std::unique_ptr<Session> session) : session_(std::move(session)) {}
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

StatusOr<Result> Connection::Query(std::string_view sql, const std::vector<Scalar>& parameters) {
  return WithSession(session_,
                     [&](Session& session) { return RunText(session, sql, {}, parameters); });
}

StatusOr<Result> Connection::Query(const PreparedStatement& statement,
                                   const std::vector<Scalar>& parameters) {
  return WithSession(session_, [&](Session& session) -> StatusOr<Result> {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, ParameterValues(parameters));
    return session.Run(*statement.parsed_->statement, values);
  });
}

StatusOr<Result> Connection::Query(const ScriptStatement& statement) {
  return WithSession(session_, [&](Session& session) {
    return RunText(session, statement.sql, statement.start, {});
  });
}

StatusOr<PreparedStatement> Connection::Prepare(std::string_view sql) const {
  return Guard([&]() -> StatusOr<PreparedStatement> {
    auto parsed = std::make_shared<PreparedStatement::Parsed>();
    parsed->sql = sql;
    STARBIT_ASSIGN_OR_RETURN(parsed->statement, Parse(parsed->sql, {}));
    return PreparedStatement(std::move(parsed));
  });
}

StatusOr<std::vector<Field>> Connection::Describe(const PreparedStatement& statement,
                                                  const std::vector<Scalar>& parameters) const {
  return WithSession(session_, [&](Session& session) -> StatusOr<std::vector<Field>> {
    STARBIT_ASSIGN_OR_RETURN(std::vector<Value> values, ParameterValues(parameters));
    values.resize(std::max(values.size(), statement.parameter_count()));
    STARBIT_ASSIGN_OR_RETURN(const Snapshot snapshot, session.CurrentSnapshot());
    STARBIT_ASSIGN_OR_RETURN(BoundStatement bound,
                             session.BindOnly(*statement.parsed_->statement, values, snapshot));
    if (auto* query = std::get_if<BoundQuery>(&bound)) return std::move(query->fields);
    if (auto* write = std::get_if<BoundWrite>(&bound)) return std::move(write->returning);
    if (std::holds_alternative<BoundExplain>(bound)) return std::vector{Session::PlanField()};
    return std::vector<Field>();
  });
}

StatusOr<QueryUsage> Connection::UsageOf(const ScriptStatement& statement) const {
  return WithSession(session_, [&](Session& session) -> StatusOr<QueryUsage> {
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(statement.sql, statement.start));
    STARBIT_ASSIGN_OR_RETURN(const Snapshot snapshot, session.CurrentSnapshot());
    STARBIT_ASSIGN_OR_RETURN(
        BoundStatement bound,
        session.BindOnly(parsed, std::vector<Value>(parsed.parameter_count), snapshot));
    const SnapshotCatalog catalog(snapshot);
    if (auto* query = std::get_if<BoundQuery>(&bound)) {
      QueryUsage usage = starbit::UsageOf(query->plan, catalog);
      usage.summaries = SummariesOf(std::move(query->plan), catalog);
      return usage;
    }
    if (const auto* write = std::get_if<BoundWrite>(&bound))
      return starbit::UsageOf(write->plan, catalog);
    return parsed.source.Error(0, "the statement is no query");
  });
}

StatusOr<uint64_t> Connection::ExecuteMany(const PreparedStatement& statement,
                                           std::span<const std::vector<Scalar>> parameter_sets) {
  std::vector<std::string> warnings;
  return ExecuteMany(statement, parameter_sets, warnings);
}

StatusOr<uint64_t> Connection::ExecuteMany(const PreparedStatement& statement,
                                           std::span<const std::vector<Scalar>> parameter_sets,
                                           std::vector<std::string>& warnings) {
  return WithSession(session_, [&](Session& session) -> StatusOr<uint64_t> {
    const ParsedStatement& parsed = *statement.parsed_->statement;
    if (!parsed.writes()) return InvalidArgument("only a statement that writes can run many times");
    if (parameter_sets.empty()) return 0;
    ManyRuns runs;
    STARBIT_RETURN_IF_ERROR(
        session.Atomically([&] { return RunMany(session, parsed, parameter_sets, runs = {}); }));
    warnings = std::move(runs.warnings);
    return runs.rows;
  });
}

Status Connection::Execute(std::string_view script) {
  return WithSession(session_, [&](Session& session) -> Status {
    // A statement notices only the interrupts that come after its start.
    const Cancellation whole_script = session.WatchInterrupts();
    ScriptSplitter splitter;
    splitter.Append(script);
    splitter.Finish();
    while (const std::optional<ScriptStatement> statement = splitter.Next()) {
      STARBIT_RETURN_IF_ERROR(whole_script.Check());
      STARBIT_ASSIGN_OR_RETURN(Result result, Query(*statement));
      STARBIT_RETURN_IF_ERROR(Drain(result));
    }
    return OkStatus();
  });
}

Status Connection::Begin() { return ControlTransaction(session_, ast::Transaction::kBegin); }

Status Connection::Commit() { return ControlTransaction(session_, ast::Transaction::kCommit); }

Status Connection::Rollback() { return ControlTransaction(session_, ast::Transaction::kRollback); }

bool Connection::in_transaction() const {
  return session_ != nullptr && session_->in_transaction();
}

StatusOr<LoadSummary> Connection::Load(std::string_view table,
                                       const std::vector<std::string>& paths,
                                       const LoadOptions& options) {
  return WithSession(session_, [&](Session& session) -> StatusOr<LoadSummary> {
    LoadSummary summary;
    STARBIT_RETURN_IF_ERROR(session.Write(
        table, [&](Edit& edit, Execution& execution, const NameResolver& names) -> Status {
          LoadOptions watched = options;
          if (watched.time_zone.empty()) watched.time_zone = execution.settings().time_zone;
          watched.on_progress = [&](const LoadProgress& progress) {
            execution.ReportWritten(progress.rows);
            if (options.on_progress) options.on_progress(progress);
          };
          STARBIT_ASSIGN_OR_RETURN(
              summary, LoadFiles(edit, *names.PlaceOf(names.Split(table)), paths, watched));
          return OkStatus();
        }));
    return summary;
  });
}

void Connection::Interrupt() {
  if (session_ != nullptr) session_->Interrupt();
}

QueryStats Connection::progress() const {
  return session_ == nullptr ? QueryStats() : session_->Progress();
}

}  // namespace starbit

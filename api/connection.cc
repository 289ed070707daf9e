#include "starbit/connection.h"

#include <utility>

#include "api/guard.h"
#include "api/load_files.h"
#include "api/session.h"

namespace starbit {
namespace {

Status Drain(Result& result) {
  while (true) {
    STARBIT_ASSIGN_OR_RETURN(const std::optional<Batch> batch, result.Next());
    if (!batch) return OkStatus();
  }
}

}  // namespace

Connection::Connection(std::unique_ptr<Session> session) : session_(std::move(session)) {}
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

StatusOr<Result> Connection::Query(std::string_view sql, TextPosition start) {
  return Guard([&]() -> StatusOr<Result> {
    std::unique_ptr<Execution> execution = session_->Start();
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(sql, start));
    STARBIT_RETURN_IF_ERROR(session_->Run(parsed, *execution));
    return Result(std::move(execution));
  });
}

Status Connection::Execute(std::string_view script) {
  return CatchExceptions([&]() -> Status {
    ScriptSplitter splitter;
    splitter.Append(script);
    splitter.Finish();
    while (const std::optional<ScriptStatement> statement = splitter.Next()) {
      STARBIT_ASSIGN_OR_RETURN(Result result, Query(statement->sql, statement->start));
      STARBIT_RETURN_IF_ERROR(Drain(result));
    }
    return OkStatus();
  });
}

StatusOr<LoadSummary> Connection::Load(std::string_view table,
                                       const std::vector<std::string>& paths,
                                       const LoadOptions& options) {
  return Guard([&]() -> StatusOr<LoadSummary> {
    LoadSummary summary;
    STARBIT_RETURN_IF_ERROR(session_->Write(*session_->Start(), [&](Edit& edit) -> Status {
      STARBIT_ASSIGN_OR_RETURN(summary, LoadFiles(edit, table, paths, options));
      return OkStatus();
    }));
    return summary;
  });
}

void Connection::Interrupt() { session_->Interrupt(); }

}  // namespace starbit

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "starbit/load.h"
#include "starbit/result.h"
#include "starbit/script.h"

namespace starbit {

class Session;

// Runs statements, with settings of its own. One thread at a time may use a connection, apart from
// Interrupt; give each thread its own. It keeps its database open.
//
// A statement or load that fails changes nothing. One that returns OK outside a transaction is
// committed and survives power loss. If a commit fails in its last sync, the error says that the
// outcome is unknown, and writes fail until the database is opened again.
class Connection {
 public:
  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  // Runs one statement. Errors count their line and column from `start`.
  absl::StatusOr<Result> Query(std::string_view sql, TextPosition start = {});

  // Runs each statement of `script` and discards its rows. Stops at the first error; the
  // statements before it stay done.
  absl::Status Execute(std::string_view script);

  // Loads delimited text files, plain or gzip, into an existing table as one statement. The path
  // "-" is standard input. An error names the file, line, column and value.
  absl::StatusOr<LoadSummary> Load(std::string_view table, const std::vector<std::string>& paths,
                                   const LoadOptions& options = {});

  // Makes the running statement and all unfinished results fail with Cancelled. Later statements
  // are not affected. May be called from any thread, and from a signal handler.
  void Interrupt();

 private:
  friend class Database;
  explicit Connection(std::unique_ptr<Session> session);

  std::unique_ptr<Session> session_;
};

}  // namespace starbit

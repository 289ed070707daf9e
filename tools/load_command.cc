#include <absl/strings/str_format.h>

#include "starbit/database.h"
#include "tools/commands.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"
#include "tools/support/stopwatch.h"
#include "tools/support/text.h"

namespace starbit::tools {

absl::Status LoadCommand::Run() const {
  const Stopwatch stopwatch;
  const absl::StatusOr<Database> opened = Database::Open(database);
  STARBIT_TRY(opened.status());
  Connection connection = opened->Connect();
  if (threads.has_value()) {
    STARBIT_TRY(connection.Execute("SET threads = " + std::to_string(*threads)));
  }
  if (memory_limit.has_value()) {
    STARBIT_TRY(connection.Execute("SET memory_limit = " + SqlString(*memory_limit)));
  }

  const InterruptScope interrupts(connection);
  STARBIT_TRY(CheckInterrupt());
  const absl::StatusOr<LoadSummary> summary = connection.Load(table, files, options);
  STARBIT_TRY(summary.status());
  PrintNotice(absl::StrFormat("Loaded %s into %s in %.2f s\n", CountOf(summary->rows, "row"),
                              ForTerminal(table).text, stopwatch.seconds()));
  return absl::OkStatus();
}

}  // namespace starbit::tools

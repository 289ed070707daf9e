#include <unistd.h>

#include "starbit/database.h"
#include "tools/commands.h"
#include "tools/run_statement.h"
#include "tools/script_input.h"
#include "tools/shell/shell.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"

namespace starbit::tools {

absl::Status SqlCommand::Run() const {
  ScriptInput input;
  if (sql.has_value()) input.UseText(*sql);
  if (file.has_value()) STARBIT_TRY(input.UseFile(*file));

  const absl::StatusOr<Database> opened = Database::Open(database);
  STARBIT_TRY(opened.status());
  Connection connection = opened->Connect();
  const InterruptScope interrupts(connection);
  if (!sql.has_value() && !file.has_value() && isatty(STDIN_FILENO) == 1) {
    RunShell(connection, output);
  } else {
    STARBIT_TRY(RunScript(connection, input, output, timer));
  }
  if (connection.in_transaction())
    PrintWarnings({"a transaction was still open, and is rolled back"});
  return absl::OkStatus();
}

}  // namespace starbit::tools

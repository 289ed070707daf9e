#include <csignal>

#include "starbit/database.h"
#include "tools/commands.h"
#include "tools/support/program.h"
#include "tools/support/text.h"

namespace starbit::tools {

absl::Status CheckCommand::Run() const {
  std::signal(SIGINT, SIG_DFL);  // A check only reads, so Ctrl-C can end it at once.
  const absl::StatusOr<Database> opened =
      Database::Open(database, {.create_if_missing = false, .read_only = true});
  STARBIT_TRY(opened.status());
  const absl::StatusOr<std::vector<std::string>> problems = opened->Check();
  STARBIT_TRY(problems.status());
  if (problems->empty()) return Print("ok\n");
  for (const std::string& problem : *problems) STARBIT_TRY(Print(ForTerminal(problem).text + "\n"));
  return absl::DataLossError(database + " has " + CountOf(problems->size(), "problem"));
}

}  // namespace starbit::tools

#include <csignal>

#include "starbit/database.h"
#include "tools/commands.h"
#include "tools/support/program.h"
#include "tools/support/text.h"

namespace starbit::tools {

absl::Status SyncCommand::Run() const {
  std::signal(SIGINT, SIG_DFL);  // The copy is whole at every moment, and the next run resumes.
  const absl::StatusOr<Database> opened =
      Database::Open(source, {.create_if_missing = false, .read_only = true});
  STARBIT_TRY(opened.status());
  const absl::StatusOr<SyncSummary> summary = opened->SyncTo(destination);
  STARBIT_TRY(summary.status());
  return Print("synced version " + std::to_string(summary->version) + ": copied " +
               CountOf(summary->files_copied, "file") + ", " +
               CountOf(summary->bytes_copied, "byte") + "\n");
}

}  // namespace starbit::tools

#pragma once

// What `starbit load` and `starbit import` share.

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "starbit/database.h"
#include "tools/commands.h"

namespace starbit::tools {

// Opens the database for `work`. If that fails and the database is new, it is removed again.
absl::Status WithDatabaseToLoad(const LoadSettings& settings,
                                absl::FunctionRef<absl::Status(Connection&)> work);

// `label` comes before the progress bar.
absl::StatusOr<LoadSummary> LoadWithProgress(Connection& connection, const std::string& table,
                                             const std::vector<std::string>& files,
                                             LoadOptions options, const std::string& label);

// Whether the name ends as that of a file which can be loaded. Gives it without those endings.
std::optional<std::string> StemOfDataFile(std::string_view name);

}  // namespace starbit::tools

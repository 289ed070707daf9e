#pragma once

#include <optional>
#include <string>

#include <absl/status/status.h>

namespace starbit::tools {

// `starbit advise`.
struct AdviseCommand {
  absl::Status Run() const;

  std::string database;
  std::optional<std::string> query_file;
  bool apply = false;
};

}  // namespace starbit::tools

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
  bool cluster = false;     // Whether the clustering is advised in statements, or in comments.
  bool aggregates = false;  // Likewise for aggregate indexes.
};

}  // namespace starbit::tools

#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "starbit/load.h"
#include "tools/result_writer.h"

namespace starbit::tools {

struct SqlCommand {
  absl::Status Run() const;

  std::string database;
  // The statements come from one of these, or else from standard input.
  std::optional<std::string> sql;
  std::optional<std::string> file;
  OutputOptions output;
  bool timer = false;
};

struct LoadCommand {
  absl::Status Run() const;

  std::string database;
  std::string table;
  std::vector<std::string> files;
  LoadOptions options;
  std::optional<int> threads;
  std::optional<std::string> memory_limit;
};

struct CheckCommand {
  absl::Status Run() const;

  std::string database;
};

struct SyncCommand {
  absl::Status Run() const;

  std::string source;
  std::string destination;
};

}  // namespace starbit::tools

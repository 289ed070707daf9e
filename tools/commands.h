#pragma once

#include <map>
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

// What `load` and `import` have in common.
struct LoadSettings {
  std::string database;
  LoadOptions options;
  std::map<std::string, std::string> reading;  // Those that say how files are read, as text.
  std::optional<int> threads;
  std::optional<std::string> memory_limit;
};

struct LoadCommand : LoadSettings {
  absl::Status Run() const;

  std::string table;
  std::vector<std::string> files;
};

struct ImportCommand : LoadSettings {
  absl::Status Run() const;

  std::string folder;
  bool apply = false;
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

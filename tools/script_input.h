#pragma once

#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "starbit/script.h"

namespace starbit::tools {

// The statements of a script, each as soon as it has arrived.
class ScriptInput {
 public:
  // Reads standard input, unless one of the next two calls chooses otherwise.
  ScriptInput() = default;
  ScriptInput(const ScriptInput&) = delete;
  ScriptInput& operator=(const ScriptInput&) = delete;
  ~ScriptInput();

  void UseText(const std::string& sql);
  absl::Status UseFile(const std::string& path);

  // Returns nullopt at the end. After Ctrl-C it returns Cancelled.
  absl::StatusOr<std::optional<ScriptStatement>> Next();

 private:
  absl::Status ReadMore();

  ScriptSplitter splitter_;
  int fd_ = 0;
  std::string name_ = "standard input";
  bool at_start_ = true;
  bool ended_ = false;
};

}  // namespace starbit::tools

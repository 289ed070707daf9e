#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/script.h"

// A script of queries, as the advisor and the benchmark tool read it.
namespace starbit::tools {

// Its text starts at its first token.
struct NamedQuery : ScriptStatement {
  // Whether it is SET or RESET, which prepares the queries after it.
  bool is_setting() const;

  std::string name;  // The last `--` comment before it, or else such as "line 7".
};

std::vector<NamedQuery> SplitQueries(std::string_view script);

// The path "-" is standard input. Fails if the file holds no query.
absl::StatusOr<std::vector<NamedQuery>> ReadQueryFile(const std::string& path);

}  // namespace starbit::tools

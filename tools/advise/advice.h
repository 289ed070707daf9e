#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/advise/index_choice.h"

// Puts the findings into words and statements.
namespace starbit::tools::advise {

struct Findings {
  std::span<const TableProfile> tables;
  std::span<const std::vector<Columns>> key_candidates;  // For each table.
  std::span<const Relationship> relationships;
  IndexChoice indexes;
  size_t query_count = 0;
};

struct Advice {
  std::string script;  // The statements among comments. Only its statements hold raw names.
  std::vector<std::string> statements;
};

Advice WriteAdvice(const Findings& findings);

}  // namespace starbit::tools::advise

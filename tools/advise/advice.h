#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/advise/cluster_choice.h"
#include "tools/advise/index_choice.h"

// Puts the findings into words and statements.
namespace starbit::tools::advise {

struct Findings {
  std::span<const TableProfile> tables;
  std::span<const std::vector<Columns>> key_candidates;  // For each table.
  std::span<const Relationship> relationships;
  IndexChoice indexes;
  std::span<const Clustering> clusterings;
  size_t query_count = 0;
};

struct Advice {
  std::string script;  // The statements among comments. Only its statements hold raw names.
  std::vector<std::string> statements;
  std::vector<std::string> rewrites;  // They follow the commit of `statements`.
};

// Without `cluster`, the statements that cluster tables are only comments.
Advice WriteAdvice(const Findings& findings, bool cluster);

}  // namespace starbit::tools::advise

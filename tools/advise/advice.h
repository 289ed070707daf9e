#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/advise/cluster_choice.h"
#include "tools/advise/index_choice.h"
#include "tools/advise/summary_choice.h"

// Puts the findings into words and statements.
namespace starbit::tools::advise {

struct Findings {
  std::span<const TableProfile> tables;
  std::span<const std::vector<Columns>> key_candidates;  // For each table.
  std::span<const Relationship> relationships;
  IndexChoice indexes;
  std::span<const Clustering> clusterings;
  std::span<const SummaryIndex> summaries;
  size_t query_count = 0;
};

struct Advice {
  std::string script;  // The statements among comments. Only its statements hold raw names.
  std::vector<std::string> statements;
  std::vector<std::string> rewrites;  // They follow the commit of `statements`.
};

// The statements that are more than comments.
struct Extras {
  bool cluster = false;
  bool aggregates = false;
};

Advice WriteAdvice(const Findings& findings, Extras extras);

}  // namespace starbit::tools::advise

#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/advise/index_candidates.h"

// Chooses aggregate indexes for the queries. Each serves as many as it can while its cells stay far
// fewer than the rows. The cells are counted, which reads the fact once for each attempt.
namespace starbit::tools::advise {

struct SummaryIndex {
  // The query that defines it.
  std::string Sql() const;

  const TableProfile* fact;
  std::vector<std::string> keys;  // As in QueryUsage::Summary.
  std::vector<std::string> measures;
  std::vector<IndexCandidate> attributes;
  size_t aggregates = 1;  // Of the queries, that it answers.
  double cells = 0;       // Over all parts.
  double bytes = 0;
};

absl::StatusOr<std::vector<SummaryIndex>> ChooseSummaries(
    Connection& connection, std::span<const TableProfile> tables,
    std::span<const Relationship> relationships, std::span<const QueryShape> queries);

}  // namespace starbit::tools::advise

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/connection.h"
#include "tools/advise/proposals.h"

// Tests proposed relationships against the data.
namespace starbit::tools::advise {

// Its key is unique in all rows, and its counts are exact.
struct Relationship : Proposal {
  uint64_t null_rows = 0;
  uint64_t orphan_rows = 0;
  uint64_t matched_rows = 0;
  uint64_t foreign_key_values = 0;
  std::vector<uint64_t> facts_of_row;  // For each row of the dimension's sample.
};

// Such as ` JOIN "shop" far ON near."shop_id" = far."id"`.
std::string JoinSql(const Relationship& join, const std::string& near, const std::string& far);

// Keeps the proposals that the data bears out. A table can have one primary key, so all that are
// kept for a dimension share theirs. Reads a whole fact once for each serious proposal.
absl::StatusOr<std::vector<Relationship>> TestProposals(Connection& connection,
                                                        std::span<const Proposal> proposals);

}  // namespace starbit::tools::advise

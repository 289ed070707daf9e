#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/advise/profile.h"

// Which tables a query joins and which columns it filters. This is read from its tokens, so a
// column that is renamed in a derived table is missed; that costs advice, and never an answer.
namespace starbit::tools::advise {

struct QueryShape {
  struct Reference {
    friend bool operator==(Reference, Reference) = default;

    size_t source;
    size_t column;
  };

  bool Equates(Reference first, Reference second) const;

  std::vector<const TableProfile*> sources;  // A table appears once for each of its roles.
  std::vector<std::pair<Reference, Reference>> equalities;
  std::vector<Reference> filtered;
  std::vector<Reference> looked_up;  // Those of `filtered` that stand before = or IN.
  std::vector<Reference> counted;    // The groups, if it only counts and filters nothing.
};

// The result points into `tables`.
QueryShape FindShape(std::string_view sql, std::span<const TableProfile> tables);

}  // namespace starbit::tools::advise

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tools/advise/query_shape.h"
#include "tools/advise/relationships.h"

// Lists the indexes that a table could have, with estimates of their size and use.
namespace starbit::tools::advise {

inline constexpr uint64_t kMorselRows = 65'536;

// A chain of joins from a fact.
using JoinPath = std::vector<const Relationship*>;

struct IndexCandidate {
  const TableProfile& owner() const { return path.empty() ? *fact : *path.back()->dimension; }
  const ExistingIndex* FindExisting() const;
  bool exists() const { return FindExisting() != nullptr; }
  bool IsSameAs(const IndexCandidate& other) const {
    return fact == other.fact && path == other.path && column == other.column;
  }

  // How many times fewer bytes a filter on one value reads with the index than without.
  double gain() const { return scanned_bytes * values / bytes; }

  const TableProfile* fact;
  JoinPath path;  // Empty for an index on a column of the fact.
  size_t column;  // Of owner().

  double values = 0;
  double bytes = 0;
  double scanned_bytes = 0;  // Of the fact's column that a filter reads without the index.
  size_t queries = 0;        // How many could use it.
  bool is_in_hierarchy = false;
};

// Whether each value of `fine` goes with one value of `coarse`, as a city does with its country.
bool RollsUp(const ColumnProfile& fine, const ColumnProfile& coarse);

// Whether the query joins its sources `from` and `to` in this way.
bool Joins(const QueryShape& query, size_t from, const Relationship& join, size_t to);

// A candidate for each attribute of each dimension that `fact` reaches in up to three joins.
std::vector<IndexCandidate> ListJoinIndexes(const TableProfile& fact,
                                            std::span<const Relationship> relationships,
                                            std::span<const QueryShape> queries);

// `values` is the number of distinct ones.
IndexCandidate DescribeColumnIndex(const TableProfile& fact, size_t column, uint64_t values,
                                   std::span<const QueryShape> queries);

}  // namespace starbit::tools::advise

#pragma once

// Estimates what queries cost when a fact's rows are in some order.
//
// The keys cut the fact into cells. A filter touches the cells in which its value occurs, so it
// gains from a key at any level of its hierarchy. A query finds its rows within the cells that all
// of its filters touch, and reads the cache lines that hold them. Each stretch of cells is also
// read beyond its ends: a little when the data is cached, and to whole granules when it is not.

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "tools/advise/facets.h"

namespace starbit::tools::advise {

// Positions in Facets::attributes.
using Keys = std::vector<size_t>;

struct AttributeFilter {
  size_t attribute;
  bool is_range = false;  // Or else it asks for one value.
};

// The filters of one query.
using Slice = std::vector<AttributeFilter>;

class OrderCosts {
 public:
  // Keeps the reference.
  explicit OrderCosts(const Facets& facets) : facets_(facets) {}

  // In no unit: only ratios have a meaning.
  std::vector<double> CostOfEach(std::span<const Slice> slices, const Keys& keys);

  // In the cell of an average row.
  double CellRows(const Keys& keys);

  // How much the columns grow whose runs of equal values the keys break up.
  double AddedBytes(const Keys& keys);

 private:
  // How some keys of one facet divide its rows.
  struct Division {
    std::vector<uint32_t> class_of_row;
    std::vector<double> shares;        // Of the facts, for each class.
    double typical_share = 1;          // Of the class of an average fact.
    std::map<size_t, double> touched;  // By attribute, once it is known.
  };

  // What the first few keys do.
  struct Prefix {
    std::vector<Division*> divisions;  // For each facet.
    double cell_rows = 0;
  };

  bool MixesDays(const Keys& keys) const;
  Division& Divide(size_t facet, const Keys& keys);
  Prefix PrefixOf(std::span<const size_t> keys);
  double Touched(Division& division, size_t attribute);
  double Cost(const Slice& slice, const Prefix& prefix, double edge_rows, double line_rows);

  const Facets& facets_;
  std::map<std::pair<size_t, Keys>, Division> divisions_;
  std::map<std::pair<size_t, size_t>, double> repeats_;  // By two columns of the fact.
};

}  // namespace starbit::tools::advise

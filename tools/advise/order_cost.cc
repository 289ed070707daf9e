#include "tools/advise/order_cost.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace starbit::tools::advise {
namespace {

// The unit is reading one row's values in sequence.
constexpr double kCostPerQuery = 200'000;
constexpr double kCostPerTestedRow = 0.1;
constexpr double kCostPerListedRow = 2;
constexpr double kCostPerSelectedRow = 2;

constexpr double kRowsPerCacheLine = 32;
constexpr double kRowsPerGranule = 8192;
constexpr double kCachedEdgeRows = 128;
constexpr double kColdWeight = 0.1;

// While a day's rows are together, functions of the date, groups by it and searches for the newest
// rows work on runs. Which queries do so is unknown, so all bear this when days are broken up.
constexpr double kCostOfMixedDays = 1.3;

// Constants are unknown. A range is taken to be halfway between one value and all, by ratio, and
// to be wide if it is of a measure.
double ShareOfRange(const Facets& facets, size_t position) {
  const Attribute& attribute = facets.attributes[position];
  const bool is_measure = !attribute.index && position != facets.order;
  return std::max(1 / std::sqrt(attribute.values), is_measure ? 0.4 : 0);
}

bool IsLevel(const Facets& facets, size_t position) {
  const Attribute& attribute = facets.attributes[position];
  const bool is_of_order =
      facets.order && attribute.facet == facets.attributes[*facets.order].facet;
  return is_of_order ? attribute.is_period || position == facets.order : attribute.is_in_hierarchy;
}

// The share of the rows that repeat the value before them in `first`, and also in `second`.
double RepeatShare(const Hashes& first, const Hashes& second) {
  size_t repeats = 0;
  for (size_t row = 1; row < first.size(); ++row) {
    repeats += first[row] == first[row - 1] && second[row] == second[row - 1] ? 1 : 0;
  }
  return static_cast<double>(repeats) / static_cast<double>(first.size());
}

}  // namespace

OrderCosts::Division& OrderCosts::Divide(size_t facet, const Keys& keys) {
  const auto [entry, is_new] = divisions_.try_emplace({facet, keys});
  Division& division = entry->second;
  if (!is_new) return division;
  const std::vector<double>& shares = facets_.shares[facet];
  if (keys.empty()) {
    division.class_of_row.assign(shares.size(), 0);
    division.shares = {1};
    return division;
  }
  const Division& coarser = Divide(facet, {keys.begin(), keys.end() - 1});
  const std::vector<uint32_t>& codes = facets_.attributes[keys.back()].codes;
  std::unordered_map<uint64_t, uint32_t> classes;
  for (size_t row = 0; row < shares.size(); ++row) {
    const uint64_t both = uint64_t{coarser.class_of_row[row]} << 32 | codes[row];
    division.class_of_row.push_back(classes.try_emplace(both, classes.size()).first->second);
    division.shares.resize(classes.size());
    division.shares[division.class_of_row[row]] += shares[row];
  }
  division.typical_share = std::inner_product(division.shares.begin(), division.shares.end(),
                                              division.shares.begin(), 0.0);
  return division;
}

OrderCosts::Prefix OrderCosts::PrefixOf(std::span<const size_t> keys) {
  std::vector<Keys> by_facet(facets_.shares.size());
  for (const size_t key : keys) by_facet[facets_.attributes[key].facet].push_back(key);
  Prefix prefix{.cell_rows = static_cast<double>(facets_.fact->rows)};
  for (size_t facet = 0; facet < by_facet.size(); ++facet) {
    prefix.divisions.push_back(&Divide(facet, by_facet[facet]));
    prefix.cell_rows *= prefix.divisions.back()->typical_share;
  }
  return prefix;
}

// The share of the facts in the classes that hold a value, averaged over the values.
double OrderCosts::Touched(Division& division, size_t attribute) {
  const auto [entry, is_new] = division.touched.try_emplace(attribute, 0);
  if (!is_new) return entry->second;
  const Attribute& filtered = facets_.attributes[attribute];
  std::vector<std::vector<uint32_t>> classes_of_value(filtered.values);
  for (size_t row = 0; row < filtered.codes.size(); ++row) {
    classes_of_value[filtered.codes[row]].push_back(division.class_of_row[row]);
  }
  std::vector<uint32_t> last_value(division.shares.size(), filtered.values);
  for (uint32_t value = 0; value < filtered.values; ++value) {
    for (const uint32_t one : classes_of_value[value]) {
      if (std::exchange(last_value[one], value) != value) entry->second += division.shares[one];
    }
  }
  return entry->second /= filtered.values;
}

double OrderCosts::Cost(const Slice& slice, const Prefix& prefix, double edge_rows,
                        double line_rows) {
  const auto rows = static_cast<double>(facets_.fact->rows);
  // Of the filters on the levels of one facet only the narrowest counts. Others multiply.
  std::vector<double> touched(prefix.divisions.size(), 1);
  std::vector<double> selected(prefix.divisions.size(), 1);
  double cost_per_row = 0;
  for (const auto [attribute, is_range] : slice) {
    const size_t facet = facets_.attributes[attribute].facet;
    const double one_value = 1.0 / facets_.attributes[attribute].values;
    const double passing = is_range ? ShareOfRange(facets_, attribute) : one_value;
    const double cells = std::clamp(
        Touched(*prefix.divisions[facet], attribute) + passing - one_value, passing, 1.0);
    if (IsLevel(facets_, attribute)) {
      touched[facet] = std::min(touched[facet], cells);
      selected[facet] = std::min(selected[facet], passing);
    } else {
      touched.push_back(cells);
      selected.push_back(passing);
    }
    cost_per_row += std::min(kCostPerTestedRow, kCostPerListedRow * passing / cells);
  }
  const auto rows_of = [&](const std::vector<double>& shares) {
    return std::accumulate(shares.begin(), shares.end(), rows, std::multiplies());
  };
  const double searched = std::min(rows, rows_of(touched) * (1 + edge_rows / prefix.cell_rows));
  const double found = rows_of(selected);
  const double read = -searched * std::expm1(-line_rows * found / searched);
  return kCostPerQuery + cost_per_row * searched + read + kCostPerSelectedRow * found;
}

std::vector<double> OrderCosts::CostOfEach(std::span<const Slice> slices, const Keys& keys) {
  Keys all = keys;
  if (facets_.order) all.push_back(*facets_.order);
  std::vector<Prefix> prefixes;
  for (size_t count = 0; count <= all.size(); ++count) {
    prefixes.push_back(PrefixOf(std::span(all).first(count)));
  }
  // Any query may read the columns that grow.
  double factor = 1 + AddedBytes(keys) / static_cast<double>(facets_.fact->bytes);
  if (MixesDays(keys)) factor *= kCostOfMixedDays;
  std::vector<double> costs;
  for (const Slice& slice : slices) {
    // Keys after the last that a query filters by do not break up its stretches.
    double cached = HUGE_VAL;
    double cold = HUGE_VAL;
    for (size_t count = 0; count < prefixes.size(); ++count) {
      const Prefix& prefix = prefixes[count];
      // Within a cell, only the bounds of granules tell the order.
      const double edge_rows =
          count > keys.size() && !keys.empty() ? kRowsPerGranule : kCachedEdgeRows;
      cached = std::min(cached, Cost(slice, prefix, edge_rows, kRowsPerCacheLine));
      cold = std::min(cold, Cost(slice, prefix, kRowsPerGranule, kRowsPerGranule));
    }
    costs.push_back(factor * std::pow(cached, 1 - kColdWeight) * std::pow(cold, kColdWeight));
  }
  return costs;
}

bool OrderCosts::MixesDays(const Keys& keys) const {
  if (!facets_.day) return false;
  const Attribute& day = facets_.attributes[*facets_.day];
  bool is_cut = false;
  for (const size_t key : keys) {
    const Attribute& attribute = facets_.attributes[key];
    if (attribute.facet == day.facet && attribute.values >= day.values) return false;
    is_cut = is_cut || !attribute.is_period;
  }
  return is_cut;
}

double OrderCosts::CellRows(const Keys& keys) { return PrefixOf(keys).cell_rows; }

double OrderCosts::AddedBytes(const Keys& keys) {
  constexpr double kMinRepeats = 0.5;
  // Values that are packed need no run lengths.
  constexpr double kSizeWithoutLengths = 0.6;
  const std::vector<ColumnProfile>& columns = facets_.fact->columns;
  const auto repeats = [&](size_t first, size_t second) {
    const auto [entry, is_new] = repeats_.try_emplace({first, second});
    if (is_new) entry->second = RepeatShare(columns[first].sample, columns[second].sample);
    return entry->second;
  };
  const Prefix prefix = PrefixOf(keys);
  double added = 0;
  for (size_t column = 0; column < columns.size(); ++column) {
    const double before = repeats(column, column);
    if (before < kMinRepeats || columns[column].sample_values < 2) continue;
    // Two neighbours stay together if their keys come from equal columns, or agree by chance.
    std::map<size_t, double> together;
    for (const size_t key : keys) {
      const Attribute& attribute = facets_.attributes[key];
      const double same = repeats(column, attribute.root) / before;
      const double by_facet = same + (1 - same) * prefix.divisions[attribute.facet]->typical_share;
      double& share = together.try_emplace(attribute.facet, 1).first->second;
      share = std::min(share, by_facet);
    }
    double after = before;
    for (const auto& [facet, share] : together) after *= share;
    const auto bytes = static_cast<double>(columns[column].bytes);
    const double packed = static_cast<double>(facets_.fact->rows) * sizeof(int64_t);
    const double grown = std::min(kSizeWithoutLengths * bytes * (1 - after) / (1 - before), packed);
    if (std::ranges::count(facets_.in_order, column) == 0) added += std::max(0.0, grown - bytes);
  }
  return added;
}

}  // namespace starbit::tools::advise

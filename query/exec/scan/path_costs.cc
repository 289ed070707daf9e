#include "query/exec/scan/path_costs.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace starbit {
namespace {

double FilterNanos(const PathEstimate& estimate, double rows, double share) {
  if (!estimate.filter) return std::numeric_limits<double>::infinity();
  const double per_row = std::min(estimate.filter->nanos_per_row, share * cost::kListedRow);
  return estimate.filter->setup_nanos + rows * estimate.unsure_share * per_row;
}

double TestNanos(const PathEstimate& estimate, double rows, double share) {
  return rows * estimate.unsure_share * share * estimate.test_nanos_per_row;
}

bool PrefersLookup(const PathEstimate& estimate, double rows, double share) {
  if (!estimate.lookup) return false;
  const PathEstimate::Lookup& lookup = *estimate.lookup;
  const double rest =
      lookup.suffices
          ? 0
          : NanosWithoutLookup(estimate, rows, share * lookup.selectivity) - cost::kScan;
  return lookup.is_forced || lookup.nanos + rest < NanosWithoutLookup(estimate, rows, share);
}

}  // namespace

double NanosWithoutLookup(const PathEstimate& estimate, double rows, double share) {
  return cost::kScan + estimate.key_nanos +
         std::min(FilterNanos(estimate, rows, share), TestNanos(estimate, rows, share));
}

std::vector<PathChoice> ChoosePaths(std::span<const PathEstimate> estimates, double rows) {
  std::vector<PathChoice> choices(estimates.size());
  for (size_t i = 0; i < choices.size(); ++i) choices[i].estimate = i;
  std::sort(choices.begin(), choices.end(), [&](const PathChoice& a, const PathChoice& b) {
    return std::pair(estimates[a.estimate].selectivity, a.estimate) <
           std::pair(estimates[b.estimate].selectivity, b.estimate);
  });
  double share = 1;
  for (PathChoice& choice : choices) {
    const PathEstimate& estimate = estimates[choice.estimate];
    choice.looks_up = PrefersLookup(estimate, rows, share);
    choice.filters = FilterNanos(estimate, rows, share) <= TestNanos(estimate, rows, share);
    share *= estimate.selectivity;
  }
  return choices;
}

double NanosPerDroppedRow(const PathEstimate& estimate) {
  constexpr double kLeastDropped = 0.001;
  const double nanos = estimate.filter ? estimate.filter->nanos_per_row : cost::kDecodedRow;
  return nanos * estimate.unsure_share / (1 - estimate.selectivity + kLeastDropped);
}

}  // namespace starbit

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

// Fills in the choices, for conditions that are settled in this order. Returns their time.
double ChooseInOrder(std::span<const PathEstimate> estimates, double rows,
                     std::span<PathChoice> choices) {
  double share = 1;
  double nanos = 0;
  for (PathChoice& choice : choices) {
    const PathEstimate& estimate = estimates[choice.estimate];
    const double without = NanosWithoutLookup(estimate, rows, share);
    double with = std::numeric_limits<double>::infinity();
    if (const auto& lookup = estimate.lookup) {
      with = lookup->nanos;
      if (!lookup->suffices)
        with += NanosWithoutLookup(estimate, rows, share * lookup->selectivity) - cost::kScan;
    }
    choice.looks_up = estimate.lookup && (estimate.lookup->is_forced || with < without);
    choice.filters = FilterNanos(estimate, rows, share) <= TestNanos(estimate, rows, share);
    nanos += choice.looks_up ? with : without;
    share *= estimate.selectivity;
  }
  return nanos;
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
  double least = ChooseInOrder(estimates, rows, choices);
  // A costly lookup may lose against decoding the few rows that the other conditions leave.
  for (size_t i = choices.size(); i-- > 0;) {
    if (i + 1 == choices.size() || !choices[i].looks_up || estimates[choices[i].estimate].filter)
      continue;
    std::vector<PathChoice> later = choices;
    std::rotate(&later[i], &later[i] + 1, later.data() + later.size());
    if (const double nanos = ChooseInOrder(estimates, rows, later); nanos < least) {
      least = nanos;
      choices = std::move(later);
    }
  }
  return choices;
}

double NanosPerDroppedRow(const PathEstimate& estimate) {
  constexpr double kLeastDropped = 0.001;
  const double nanos = estimate.filter ? estimate.filter->nanos_per_row : cost::kDecodedRow;
  return nanos * estimate.unsure_share / (1 - estimate.selectivity + kLeastDropped);
}

}  // namespace starbit

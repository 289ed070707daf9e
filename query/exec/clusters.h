#pragma once

#include <optional>
#include <vector>

#include "query/exec/operator.h"

namespace starbit {

// A column that follows the order of its table, as an order's number follows its date, has nearly
// disjoint ranges in the tasks of a scan. Each task's rows are then a cluster.
struct Clusters {
  size_t key;                 // A position among the candidates.
  std::vector<IntRange> own;  // By task: values that no other task has. It may be kNoIntegers.
};

// Of the candidates that are such columns of `input`, which is prepared, the one with the most
// values. Null ones are passed over.
std::optional<Clusters> FindClusters(const Operator& input, std::span<const ExprPtr> candidates);

}  // namespace starbit

#pragma once

// A tree can be divided if its rows are those that it gives for each range of some scans, taken
// together. That holds for a scan, and carries up through filters, projections and unions, and
// through a join from each side whose rows are matched and kept one by one.
//
// A join, a grouping or a window can also be divided by its keys, if each partition gets all the
// input rows of some keys. Those are shuffled to it, or it picks them out of the tables itself.
// That carries up in the same way.

#include <memory>
#include <optional>
#include <vector>

#include "query/plan/plan.h"
#include "query/split/work_estimate.h"

namespace starbit {

struct Division;

// An input that becomes a step of its own, whose rows are dealt to the partitions.
struct Shuffle {
  PlanPtr* input;
  std::vector<ExprPtr> keys;
  std::shared_ptr<const Division> division;
};

struct KeyedScan {
  ScanNode* scan;
  ScanColumn key;
};

struct Division {
  bool is_by_keys() const { return scans.empty(); }

  std::vector<ScanNode*> scans = {};  // Cut into ranges, in the order of their rows.
  std::vector<PlanPtr*> sides = {};  // The other inputs of the joins, which every range sees whole.
  uint64_t table_rows = 0;           // Of the scans' tables.
  uint64_t morsels = 0;
  double divided_nanos = 0;   // The work that the ranges share.
  double repeated_nanos = 0;  // The work that each range does in full.

  std::vector<Shuffle> shuffles = {};
  // Each list is cut at the same values, which are taken from its last.
  std::vector<std::vector<KeyedScan>> keyed_scans = {};
  double shuffling_nanos = 0;  // For each partition, with that of earlier shuffles.
  bool has_counts = false;     // A ValueCountsNode runs one of the scans.
};

class Divider {
 public:
  Divider(const Catalog& catalog, const SplitOptions& options, WorkEstimate& work)
      : catalog_(catalog), options_(options), work_(work) {}

  // Nullopt if `root` cannot be divided.
  std::optional<Division> Divide(PlanNode& root);

 private:
  struct KeyedInput {
    PlanPtr* node;
    std::vector<ExprPtr> keys;
    std::optional<Division> division;
  };

  std::optional<Division> DivideJoin(JoinNode& join);
  std::optional<Division> DivideOneSide(JoinNode& join, std::optional<Division> probe,
                                        std::optional<Division> build);
  std::optional<Division> DivideUnion(PlanNode& node);
  std::optional<Division> DivideGroups(AggregateNode& node);
  std::optional<Division> DivideByKeys(std::vector<KeyedInput> inputs);
  // The scans to cut, if all inputs come from tables that are ordered or partitioned by one key.
  std::vector<KeyedScan> FindOrderedScans(const std::vector<KeyedInput>& inputs) const;

  const Catalog& catalog_;
  const SplitOptions& options_;
  WorkEstimate& work_;
};

}  // namespace starbit

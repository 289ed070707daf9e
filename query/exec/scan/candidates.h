#pragma once

// Step 1 of access_paths.h. It reads directories and the sizes of bitmaps, but no row of the part.

#include <deque>
#include <optional>
#include <vector>

#include "index/row_selector.h"
#include "query/exec/scan/condition.h"
#include "query/exec/scan/path_costs.h"
#include "query/exec/scan/paths_used.h"

namespace starbit {

// The means to check one condition in one part.
struct Candidate {
  const Condition* condition;
  PathEstimate estimate = {};

  // Unset if there is none, or if making it is costly and may not be needed.
  std::optional<ColumnFilter> filter = {};
  bool filter_suffices = false;
  std::optional<ValueSet> values = {};  // What the filter passes, for the index on its column.

  std::optional<RowSet> rows = {};  // Those of `estimate.lookup`.
  PathsUsed paths_of_rows = {};

  PathsUsed used = {};  // What has ruled rows in or out already.
  bool is_met = false;  // By every row left.
};

class CandidateLister {
 public:
  // Rules granules out in `selector`.
  CandidateLister(const ScanInput& input, const Part& part, RowSelector& selector);

  // One for each condition. They are incomplete if no granule is left.
  StatusOr<std::vector<Candidate>> List(const std::deque<Condition>& conditions);

  // Makes the filter that List put off, if it turns out that there is one.
  Status MakeDeferredFilter(Candidate& candidate);

  double RowsInRange() const;

 private:
  Status PruneByLeadingIndex(Candidate& candidate);
  Status NarrowGranules(std::vector<Candidate>& candidates);
  StatusOr<bool> DefersFilter(Candidate& candidate) const;
  Status MakeFilter(Candidate& candidate) const;
  Status MakePreimageFilter(const ColumnReaderPtr& column, Candidate& candidate) const;
  ColumnFilter::Tally Classify(Candidate& candidate) const;
  void ApplyBounds(Candidate& candidate);
  void NoteBounds(Candidate& candidate) const;
  bool IsForced(const Condition& condition) const;
  void AssessOffer(Candidate& candidate) const;

  Status Assess(Candidate& candidate);
  Status FindRows(Candidate& candidate) const;
  Status LookUpKeys(Candidate& candidate) const;
  Status LookUpHashes(Candidate& candidate) const;
  Status MatchNullKeys(Candidate& candidate) const;
  Status CombineTerms(Candidate& candidate) const;
  Status FindRowsOfTerm(Candidate& term) const;
  void SetRows(Candidate& candidate, RowSet rows, bool suffice) const;

  const ScanInput& input_;
  const Table& table_;
  const Part& part_;
  const bool use_bounds_;
  RowSelector& selector_;
};

// How a condition is served if its rows are tested.
inline AccessPath ScanPathOf(const Condition& condition) {
  return condition.tests_keys() ? kKeyScanPath : kColumnScanPath;
}

}  // namespace starbit

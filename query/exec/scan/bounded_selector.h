#pragma once

// The part of a scan that serves a top-N. Of the rows that the scan's conditions select, it passes
// on only those whose sort key does not lie after the top-N's bound, so the other columns and the
// dimensions' attributes are read for few rows. The bound is applied in three steps:
//
//  1. A first key that is a column, or monotonic in one, tells by the granules' bounds the best key
//     of each task. The top-N runs the tasks best first, and leaves out those that cannot matter.
//  2. A column is tested on its packed ordinals. A morsel in which no row passes is skipped.
//  3. Any key is computed for the selected rows and compared, and the next for those that tie.
//
// Rows are always passed on in the order in which they are stored, as ties depend on that.

#include <memory>
#include <optional>
#include <vector>

#include "compute/eval/evaluator.h"
#include "index/row_selector.h"
#include "query/exec/scan/scan_input.h"

namespace starbit {

// For one part. Thread-safe.
class BoundedSelector {
 public:
  // The offer with those leading keys that a scan can compute from its own table, if there are any.
  static std::optional<BoundOffer> ServedPartOf(BoundOffer offer, const ScanInput& input);

  // Keeps references to `offer` and `selector`. Requires: the offer is served whole.
  static StatusOr<std::unique_ptr<BoundedSelector>> Open(const ScanInput& input,
                                                         const BoundOffer& offer, const Part& part,
                                                         const RowSelector& selector);

  // Whether so many rows are selected that each morsel should be a task.
  bool is_dense() const;

  // As Operator::BestKeyOf, for these morsels.
  std::optional<Value> BestKey(uint32_t begin_morsel, uint32_t end_morsel) const;

  // As RowSelector::Select.
  Status Select(uint32_t begin_morsel, uint32_t end_morsel, RowSelector::Scratch& scratch,
                RowSelector::Consume consume) const;

 private:
  struct Key {
    std::vector<ColumnReaderPtr> columns;  // Those that it reads.
    Evaluator evaluator;
  };

  BoundedSelector(const ExecContext& context, const BoundOffer& offer, const RowSelector& selector,
                  std::vector<Key> keys);

  GranuleRange GranulesOf(uint32_t begin_morsel, uint32_t end_morsel) const;
  const ColumnReaderPtr& first_column() const { return keys_[0].columns[0]; }
  Value FirstValueIn(GranuleRange range, SortDirection direction) const;
  std::optional<Value> BestOfMonotonicKey(GranuleRange range) const;
  Value BestKeyAmong(RowSpan rows) const;
  StatusOr<Vector> ReadKeys(size_t key, RowSpan rows) const;
  StatusOr<std::vector<uint32_t>> RowsNotAfter(std::span<const Value> bound, size_t key,
                                               RowSpan rows) const;
  Status MarkCandidates(const Value& bound, MorselBits& bits) const;
  Status TightenFromTheEnd(RowSpan rows) const;
  Status ConsumeCandidates(RowSpan rows, RowSelector::Consume consume) const;

  const ExecContext& context_;
  const BoundOffer& offer_;
  const SortDirection direction_;
  const RowSelector& selector_;
  const std::vector<Key> keys_;
  const bool uses_bounds_;
};

}  // namespace starbit

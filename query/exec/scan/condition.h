#pragma once

// A scan's filters, dimensions and offers, each restated as a condition with every means that the
// settings allow to check it. Nothing here depends on a part; access_paths.h chooses among the
// means.

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "compute/eval/evaluator.h"
#include "index/preimage.h"
#include "index/row_selector.h"
#include "query/exec/scan/index_query.h"
#include "query/exec/scan/scan_input.h"

namespace starbit {

class JoinedPredicate;
class RowFinder;

// One thing that a scan's rows must meet: either a predicate, or that some columns hold one of a
// set of keys. Thread-safe once filled in.
class Condition {
 public:
  Condition();
  ~Condition();

  bool tests_keys() const { return key_source.has_value() || offered_keys != nullptr; }

  // These are made on first use. `keys` runs the dimension's scan, and `joined` loads images.
  const Evaluator& evaluator(const ExecContext& context) const;
  StatusOr<const JoinedPredicate*> joined(const ScanInput& input) const;
  StatusOr<const KeySet*> keys() const;
  // The dimension's scan, if `keys` has run one. Requires: no call to it is under way.
  const RowFinder* key_finder() const { return key_finder_.get(); }

  // Of the table: those that the predicate reads, or the key. Empty if it reads a dimension's.
  std::vector<ColumnId> columns;

  ExprPtr predicate;  // Beside keys, it is the filter on attributes that they stand for.
  std::optional<ValueSet> values;  // The same as the predicate, if that can be said of columns[0].
  std::optional<Preimage> preimage;  // For any other predicate on one column.
  // The predicate as an OR or an AND of conditions, each on one column or one dimension.
  std::vector<std::unique_ptr<Condition>> terms;
  bool is_union = false;

  const Dimension* dimension = nullptr;
  std::unique_ptr<Dimension> filtered_dimension;  // Owns that, if it was made for the predicate.
  std::optional<ScanInput> key_source;            // The dimension's scan.
  std::shared_ptr<const KeySet> offered_keys;
  KeyMatch key_match;
  double keys_per_row = 0;  // The dimension's rows, or the offered keys, over the table's rows.
  // Whether to find the keys even if `lookup` suffices, as they are likely to rule out granules.
  bool wants_keys = false;

  bool may_hash = false;  // The offered keys are of a unique key, or of its first column.
  const Index* column_index = nullptr;  // On columns[0], for keys or for a preimage.
  std::optional<IndexQuery> lookup;     // Finds at least the rows that meet the condition.
  bool lookup_suffices = false;         // And no others.

 private:
  mutable std::once_flag once_;
  mutable std::optional<Evaluator> evaluator_;
  mutable StatusOr<std::unique_ptr<const JoinedPredicate>> joined_;
  mutable StatusOr<std::shared_ptr<const KeySet>> keys_;
  mutable std::unique_ptr<RowFinder> key_finder_;
};

// Those that can fail come last, in the order in which they guard one another.
StatusOr<std::deque<Condition>> MakeConditions(const ScanInput& input);

// Finds the keys that every part will ask for, while all threads are free to help.
Status FindKeysAhead(const Condition& condition);

}  // namespace starbit

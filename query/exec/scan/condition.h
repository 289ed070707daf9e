#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "compute/evaluator.h"
#include "query/exec/scan/index_query.h"
#include "query/exec/scan/scan_input.h"

namespace starbit {

// The ways to serve a condition in a part, as bits.
enum AccessPath : uint8_t {
  kPrimaryIndexPath = 1,  // Granules of a sorted column were ruled in or out.
  kMinMaxPath = 2,        // Likewise for another column.
  kIndexPath = 4,         // Bitmap indexes for a predicate, join indexes for a dimension.
  kKeyIndexPath = 8,      // Star transformation.
  kScanPath = 16,
};

// One thing that a scan's rows must meet, with every means to check it: either a predicate, or that
// some columns hold one of a set of keys. Thread-safe once filled in.
class Condition {
 public:
  bool is_predicate() const { return predicate != nullptr; }

  // These are made on first use. `keys` runs the dimension's scan.
  const Evaluator& evaluator() const;
  StatusOr<const KeySet*> keys() const;

  std::vector<ColumnId> columns;  // Of the table: those that the predicate reads, or the key.

  ExprPtr predicate;
  std::optional<ValueSet> values;  // The same as the predicate, if that can be said of columns[0].

  const Dimension* dimension = nullptr;
  std::optional<ScanInput> key_source;  // The dimension's scan.
  std::shared_ptr<const KeySet> offered_keys;
  double keys_per_row = 0;  // The dimension's rows, or the offered keys, over the table's rows.
  // Whether to find the keys even if `lookup` suffices, as they are likely to rule out granules.
  bool wants_keys = false;
  const Index* key_index = nullptr;

  std::optional<IndexQuery> lookup;  // Finds at least the rows that meet the condition.
  bool lookup_suffices = false;      // And no others.

  mutable std::atomic<uint8_t> paths_used = 0;  // In any part.

 private:
  mutable std::once_flag once_;
  mutable std::optional<Evaluator> evaluator_;
  mutable StatusOr<std::shared_ptr<const KeySet>> keys_;
};

// The conditions of a scan, with the means that the settings allow. Those that can fail come last.
StatusOr<std::deque<Condition>> MakeConditions(const ScanInput& input);

}  // namespace starbit

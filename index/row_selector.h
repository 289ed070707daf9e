#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "index/column_filter.h"
#include "index/key_set.h"
#include "index/row_set.h"
#include "storage/deletions.h"

namespace starbit {

// Finds the rows of one part that pass a set of conditions, a morsel at a time, cheapest means
// first. Thread-safe once filled in.
//
//  1. Granules are ruled out by their bounds, and by the outlines of index lookups.
//  2. Index lookups and deletions are combined in a bitset, or if the first is sparse in a list.
//  3. Column filters run on packed ordinals: on the bitset while it is dense, then on a row list.
//  4. Row tests see batches of what is left, and may decode what they need.
struct RowSelector {
  // Moves the rows that pass to the front, and returns their count.
  using RowTest = std::function<StatusOr<size_t>(uint32_t* rows, size_t count)>;
  using Consume = absl::FunctionRef<Status(RowSpan rows)>;
  // Returns whether it has dealt with a morsel's rows, which are then not listed. If it has dealt
  // with some, it clears their bits. It counts those that lookups found as read.
  using TakeBits = absl::FunctionRef<StatusOr<bool>(MorselBits&)>;

  // Memory for one thread, and a tally of its work.
  struct Scratch {
    Buffer rows;
    uint64_t rows_read = 0;
  };

  // Selects every row, deleted or not.
  explicit RowSelector(const Part& part);

  uint32_t first_morsel() const { return (granules.begin << granule_shift) / kMorselRows; }
  uint32_t end_morsel() const;

  // Passes the selected rows of these morsels to `consume`, ascending, in batches. Those that
  // are found as bits are first offered to `take`.
  Status Select(uint32_t begin_morsel, uint32_t end_morsel, Scratch& scratch, Consume consume,
                std::optional<TakeBits> take = std::nullopt) const;

  // Counts them instead.
  StatusOr<uint64_t> Count(uint32_t begin_morsel, uint32_t end_morsel, Scratch& scratch) const;

  // Passes those of one morsel as bits, unless it is sure to have none.
  Status Mark(uint32_t morsel, Scratch& scratch,
              absl::FunctionRef<Status(MorselBits&)> consume) const;

  bool KeepsAllLiveRows() const;

  uint32_t part_rows;
  int granule_shift;

  GranuleRange granules;
  std::vector<uint8_t> skipped;  // Empty, or a flag for each of `granules`.
  std::vector<RowSet> row_sets;  // The most selective first.
  Outline outline;               // Empty, or where all of them may have rows.
  std::shared_ptr<const Deletions> deletions;
  std::vector<ColumnFilter> filters;  // Classified. Their kNone granules must be `skipped`.
  std::vector<RowTest> tests;
  size_t batch_rows = kChunkRows;  // What dense morsels are cut into. Less for long texts.

  // Adds the kNone granules of a classified filter to `skipped`.
  void SkipRuledOut(const ColumnFilter& filter);
  // Once the row sets are loaded, rules out what lies outside their outlines.
  Status SkipOutsideOutlines();
  // Whether any of its granules is left.
  bool Covers(uint32_t morsel) const;

 private:
  class Morsel;

  // Step 4.
  Status Test(uint32_t* rows, size_t row_count, Consume consume) const;
};

// Departures from keeping the rows whose key is in a set.
struct KeyMatch {
  bool null_matches = false;  // A key of one column counts as found if it is NULL.
  bool is_negated = false;    // The rows that are not found are kept instead.
};

// A test for rows whose `columns` hold a key of `keys`, which must outlive it.
RowSelector::RowTest MakeKeyTest(std::vector<ColumnReaderPtr> columns, const KeySet& keys,
                                 KeyMatch match = {});

}  // namespace starbit

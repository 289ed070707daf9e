#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "compute/hash/int_set.h"
#include "compute/hash/value_set.h"
#include "storage/column_reader.h"

namespace starbit {

// Granules `begin` to `end` - 1.
struct GranuleRange {
  bool empty() const { return begin >= end; }

  uint32_t begin;
  uint32_t end;
};

// Tests one column of one part against a set. It rules granules in or out by their bounds, and
// tests the rest on their packed ordinals, without decoding them. Thread-safe after Classify.
class ColumnFilter {
 public:
  ColumnFilter(ColumnReaderPtr column, std::shared_ptr<const IntSet> ordinals, bool keeps_null);
  // Keeps a pointer to `values`.
  ColumnFilter(ColumnReaderPtr column, const ValueSet& values);

  const ColumnReader& column() const { return *column_; }

  // These come before Classify.
  void KeepNull() { keeps_null_ = true; }
  // Makes it pass just the rows that it would have dropped. Requires: it tests rows.
  void Negate() {
    is_negated_ = !is_negated_;
    keeps_null_ = !keeps_null_;
  }

  // Whether it can test rows. On a column without ordinals it only knows granules.
  bool tests_rows() const { return ordinals_ != nullptr; }

  // The granules of `range` from the first to the last that can match. On a sorted column, this is
  // a search of the sparse primary index.
  GranuleRange Search(GranuleRange range) const;

  // Classifies each granule of `range`. With `use_bounds` off, all are kSome. Everything below
  // requires this, and rows of these granules.
  struct Tally {
    uint32_t none = 0;
    uint32_t some = 0;
    uint32_t all = 0;
  };
  Tally Classify(GranuleRange range, bool use_bounds);
  Overlap overlap(uint32_t granule) const { return overlaps_[granule - first_granule_]; }

  // The estimated share of the rows of kSome granules that pass.
  double Selectivity() const;
  // The estimated time to test a row when most are tested.
  double DenseNanosPerRow() const;

  // Clears the bits of the rows that fail in kSome granules. `words` begin at the first row of
  // `range`. Requires: granules of 64 rows or more, and at most one morsel of them.
  Status KeepBits(GranuleRange range, uint64_t* words) const;

  // Clears the bits of all rows that fail or lie outside the classified granules. `words` are those
  // of the morsel that begins at `first_row`. Returns false if it is sure that none is left.
  StatusOr<bool> KeepInMorsel(uint32_t first_row, std::span<uint64_t> words) const;

  // Moves the rows that pass to the front, and returns their count. Requires: they ascend, and none
  // is in a kNone granule. `rows` is padded.
  StatusOr<size_t> KeepRows(uint32_t* rows, size_t count) const;

 private:
  bool Passes(int64_t ordinal) const { return ordinals_->Contains(ordinal) != is_negated_; }
  Overlap ClassifyOrdinals(IntRange bounds) const;
  void KeepPassing(const GranuleView& view, std::span<uint64_t> bits) const;
  Overlap ClassifyGranule(uint32_t position) const;
  size_t KeepRowsIn(const GranuleView& view, RowSpan rows, uint32_t first_row,
                    uint32_t* kept) const;

  ColumnReaderPtr column_;
  std::shared_ptr<const IntSet> ordinals_;
  const ValueSet* values_ = nullptr;  // Used if there are no ordinals.
  bool keeps_null_;
  bool is_negated_ = false;  // The ordinals that pass are those outside the set.
  uint32_t first_granule_ = 0;
  std::vector<Overlap> overlaps_;
};

}  // namespace starbit

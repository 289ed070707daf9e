#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "index/column_filter.h"
#include "index/index_reader.h"
#include "storage/roaring.h"

namespace starbit {

// One bit for each row of a morsel.
struct MorselBits {
  // The bits are left as they are.
  MorselBits(uint32_t number, uint32_t row_count)
      : morsel(number), rows(row_count), word_count((row_count + 63) / 64) {}

  uint64_t* data() { return words.data(); }
  uint32_t first_row() const { return morsel * kMorselRows; }

  const uint32_t morsel;
  const uint32_t rows;  // Fewer than all in a part's last morsel.
  const uint32_t word_count;
  alignas(64) std::array<uint64_t, kMorselRows / 64> words;
};

// A bit for each word of 64 rows of a part, up to the end of its last morsel.
using Outline = std::vector<uint64_t>;
inline constexpr size_t kOutlineWordsPerMorsel = kMorselRows / 64 / 64;

// Sets the words of `bits` that have their bit, and clears the others.
void FillFromOutline(const Outline& outline, MorselBits& bits);

// Rows of a part, grouped by morsel but otherwise in no order.
class RowBuckets {
 public:
  RowBuckets() = default;
  RowBuckets(RowSpan rows, uint32_t part_rows);

  size_t size() const { return offsets_.size(); }
  // Counted from the morsel's first row.
  std::span<const uint16_t> In(uint32_t morsel) const {
    if (offsets_.empty()) return {};
    return {offsets_.data() + starts_[morsel], starts_[morsel + 1] - starts_[morsel]};
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint16_t> offsets_;
};

// Rows of one part that indexes or column filters name. They are never listed as a whole:
// containers are combined in place, one morsel at a time, in bitsets on the stack. Thread-safe
// after Load.
class RowSet {
 public:
  RowSet(std::shared_ptr<const IndexReader> index, IndexMatch match, uint32_t part_rows);

  RowSet(RowSpan rows, uint32_t part_rows);

  // The rows that a classified filter passes, with its estimates for the whole part.
  RowSet(ColumnFilter filter, double selectivity, double nanos);

  static RowSet Complement(RowSet set);
  static RowSet Intersection(std::vector<RowSet> sets);
  static RowSet Union(std::vector<RowSet> sets);

  // Makes a lookup (rows - `stale`) + `matching`, where `matching` are among `stale`.
  void Correct(std::shared_ptr<const RowBuckets> stale, RowBuckets matching);

  // The estimated share of the part's rows.
  double selectivity() const { return selectivity_; }
  // The estimated time to use it on this share of the part's morsels.
  double Nanos(double morsel_share) const;
  // Whether it is known to hold every row, or none.
  bool is_full() const;
  bool is_empty() const;

  // Reads the short lists. What follows requires it.
  Status Load();

  // The words that may hold its rows. Empty if that is not known without much work.
  StatusOr<Outline> FindOutline() const;
  // Whether its rows are found by testing codes, which costs less the fewer are left.
  bool tests_codes() const { return kind_ == Kind::kLookup && filter_ != nullptr; }

  // These return false, and may leave any bits, if the morsel is sure to have no rows. Bits past
  // the part's last row may be set.
  StatusOr<bool> WriteTo(MorselBits& bits) const;
  StatusOr<bool> IntersectWith(MorselBits& bits) const;

  // For sparse rows, a list is cheaper than a bitset. `rows` has room for a morsel, and is padded.
  struct List {
    uint32_t* rows;
    size_t count = 0;
    bool ascends = true;
  };
  // Returns false, and lists nothing, unless the morsel that `bits` names is sparse.
  StatusOr<bool> ListIfSparse(List& list, const MorselBits& bits) const;
  // Drops the rows that are not in this set. Overwrites `scratch`, which names their morsel.
  Status KeepIn(List& list, MorselBits& scratch) const;

 private:
  enum class Kind : uint8_t { kLookup, kFilter, kComplement, kIntersection, kUnion };

  RowSet(Kind kind, std::vector<RowSet> children) : kind_(kind), children_(std::move(children)) {}

  // What a lookup finds in one morsel.
  struct Pieces;

  Status LoadOutline();
  void MarkLooseRows(Outline& outline) const;
  StatusOr<bool> TestCodes(MorselBits& bits, bool intersect) const;
  StatusOr<bool> Lookup(MorselBits& bits, bool intersect) const;
  bool Write(const Pieces& pieces, MorselBits& bits) const;

  Kind kind_ = Kind::kLookup;
  std::vector<RowSet> children_;
  double selectivity_ = 1;

  std::shared_ptr<const ColumnFilter> filter_;  // For a lookup with outlines, on the codes.
  double filter_nanos_ = 0;

  std::shared_ptr<const IndexReader> index_;
  IndexMatch match_;
  uint32_t part_rows_ = 0;
  RowBuckets listed_;
  Outline outline_;
  std::shared_ptr<const RowBuckets> stale_;
  RowBuckets matching_stale_;
};

}  // namespace starbit

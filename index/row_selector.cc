#include "index/row_selector.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"
#include "index/costs.h"

namespace starbit {
namespace {

// More rows than this are put in order through a bitset.
constexpr size_t kMaxSortedRows = 16;

// Room for one morsel after a batch that is not yet full.
uint32_t* RowMemory(uint32_t part_rows, RowSelector::Scratch& scratch) {
  const size_t bytes = std::min<size_t>(part_rows, kMorselRows + kChunkRows) * sizeof(uint32_t);
  if (scratch.rows.capacity() < bytes) scratch.rows = Buffer(bytes);
  return scratch.rows.as<uint32_t>();
}

}  // namespace

RowSelector::RowSelector(const Part& part)
    : part_rows(part.rows),
      granule_shift(std::countr_zero(part.granule_rows)),
      granules{0, (part.rows + part.granule_rows - 1) / part.granule_rows} {}

uint32_t RowSelector::end_morsel() const {
  if (granules.empty()) return first_morsel();
  return ((granules.end - 1) << granule_shift) / kMorselRows + 1;
}

void RowSelector::SkipRuledOut(const ColumnFilter& filter) {
  for (uint32_t granule = granules.begin; granule < granules.end; ++granule) {
    if (filter.overlap(granule) != Overlap::kNone) continue;
    skipped.resize(granules.end - granules.begin);
    skipped[granule - granules.begin] = 1;
  }
}

Status RowSelector::SkipOutsideOutlines() {
  Outline common;
  for (const RowSet& set : row_sets) {
    STARBIT_ASSIGN_OR_RETURN(Outline own, set.FindOutline());
    if (common.empty()) common.swap(own);
    CombineBits(BitOp::kAnd, common.data(), own.data(), own.size());
  }
  if (common.empty()) return OkStatus();
  skipped.resize(granules.end - granules.begin);
  const uint32_t words = std::max(1U, (1U << granule_shift) / 64);
  for (uint32_t granule = granules.begin; granule < granules.end; ++granule) {
    skipped[granule - granules.begin] |=
        HasBitsIn(common.data(), (granule << granule_shift) / 64, words) ? 0 : 1;
  }
  if (std::ranges::count(skipped, 0) == 0) granules = {0, 0};
  if (granules.empty() || std::ranges::count(skipped, 1) == 0) skipped.clear();
  const auto coded =
      std::stable_partition(row_sets.begin(), row_sets.end(), std::not_fn(&RowSet::tests_codes));
  if (coded != row_sets.end()) outline = std::move(common);
  return OkStatus();
}

bool RowSelector::Covers(uint32_t morsel) const {
  if (skipped.empty()) return true;
  const uint32_t per_morsel = kMorselRows >> granule_shift;
  for (uint32_t granule = std::max(granules.begin, morsel * per_morsel);
       granule < std::min(granules.end, (morsel + 1) * per_morsel); ++granule) {
    if (skipped[granule - granules.begin] == 0) return true;
  }
  return false;
}

// Steps 1 to 3 for one morsel. Its rows are held as bits while that is cheaper, and then as a list.
class RowSelector::Morsel {
 public:
  Morsel(const RowSelector& selector, uint32_t morsel, uint32_t* rows)
      : selector_(selector),
        bits_(morsel, std::min(kMorselRows, selector.part_rows - morsel * kMorselRows)),
        list_{rows} {
    const uint32_t per_morsel = kMorselRows >> selector.granule_shift;
    range_ = {std::max(selector.granules.begin, morsel * per_morsel),
              std::min(selector.granules.end, (morsel + 1) * per_morsel)};
    for (uint32_t granule = range_.begin; granule < range_.end; ++granule) {
      if (!IsSkipped(granule)) candidates_ += OffsetOf(granule + 1) - OffsetOf(granule);
    }
  }

  // Returns the number of rows. With `count_only`, it may leave the list unwritten.
  StatusOr<size_t> Find(bool count_only, uint64_t& rows_read,
                        const std::optional<TakeBits>& take = std::nullopt) {
    const std::vector<RowSet>& sets = selector_.row_sets;
    if (candidates_ == 0) return 0;
    SkipMetFilters();
    if (selector_.deletions != nullptr) deleted_ = selector_.deletions->view().Find(bits_.morsel);
    if (sets.empty()) rows_read += candidates_;
    if (sets.empty() && !HasFilter() && deleted_.count == 0 && !HasGaps() && !take) {
      if (!count_only) ListRange(FirstRowOf(range_.begin), candidates_, list_.rows);
      return candidates_;
    }
    STARBIT_ASSIGN_OR_RETURN(const Form form, LookUp());
    if (form == Form::kNoRows) return 0;
    if (form == Form::kList) {
      NarrowList();
    } else {
      STARBIT_RETURN_IF_ERROR(NarrowBits());
      if (take && !HasFilter() && selector_.tests.empty()) {
        STARBIT_ASSIGN_OR_RETURN(const bool is_taken, (*take)(bits_));
        if (is_taken) return 0;
      }
      list_.count = count_only && !HasFilter()
                        ? CountBits(bits_.data(), bits_.word_count)
                        : BitsToRows(bits_.data(), bits_.word_count, bits_.first_row(), list_.rows);
    }
    if (!sets.empty()) rows_read += list_.count;
    while (HasFilter() && list_.count > 0) {
      STARBIT_ASSIGN_OR_RETURN(list_.count, TakeFilter().KeepRows(list_.rows, list_.count));
    }
    return list_.count;
  }

  // Returns the rows as bits, or null if there are none.
  StatusOr<MorselBits*> Mark() {
    if (candidates_ == 0) return nullptr;
    SkipMetFilters();
    if (selector_.deletions != nullptr) deleted_ = selector_.deletions->view().Find(bits_.morsel);
    STARBIT_ASSIGN_OR_RETURN(const Form form, MarkLookups());
    if (form == Form::kNoRows) return nullptr;
    STARBIT_RETURN_IF_ERROR(NarrowBits());
    if (!HasFilter() && selector_.tests.empty()) return &bits_;
    list_.count = BitsToRows(bits_.data(), bits_.word_count, bits_.first_row(), list_.rows);
    while (HasFilter() && list_.count > 0) {
      STARBIT_ASSIGN_OR_RETURN(list_.count, TakeFilter().KeepRows(list_.rows, list_.count));
    }
    std::fill_n(bits_.data(), bits_.word_count, 0);
    STARBIT_RETURN_IF_ERROR(selector_.Test(list_.rows, list_.count, [&](RowSpan rows) {
      for (const uint32_t row : rows) SetBit(bits_.data(), row % kMorselRows);
      return OkStatus();
    }));
    return &bits_;
  }

 private:
  enum class Form : uint8_t { kNoRows, kBits, kList };

  uint32_t FirstRowOf(uint32_t granule) const { return granule << selector_.granule_shift; }
  uint32_t OffsetOf(uint32_t granule) const {
    return std::min(bits_.rows, FirstRowOf(granule) - bits_.first_row());
  }
  bool IsSkipped(uint32_t granule) const {
    return !selector_.skipped.empty() && selector_.skipped[granule - selector_.granules.begin] != 0;
  }
  bool HasGaps() const { return candidates_ != OffsetOf(range_.end) - OffsetOf(range_.begin); }

  bool HasFilter() const { return next_filter_ < selector_.filters.size(); }
  const ColumnFilter& TakeFilter() {
    const ColumnFilter& filter = selector_.filters[next_filter_++];
    SkipMetFilters();
    return filter;
  }
  void SkipMetFilters() {
    for (; HasFilter(); ++next_filter_) {
      for (uint32_t granule = range_.begin; granule < range_.end; ++granule) {
        if (selector_.filters[next_filter_].overlap(granule) == Overlap::kSome) return;
      }
    }
  }
  // Whether the next filter is faster on bits, with so many rows left.
  bool FilterPrefersBits(size_t rows) const {
    return HasFilter() && selector_.granule_shift >= 6 &&
           static_cast<double>(rows) * cost::kListedRow >=
               candidates_ * selector_.filters[next_filter_].DenseNanosPerRow();
  }

  StatusOr<Form> MarkLookups() {
    const std::vector<RowSet>& sets = selector_.row_sets;
    const bool is_outlined = !selector_.outline.empty();
    if (is_outlined) FillFromOutline(selector_.outline, bits_);
    if (sets.empty()) std::fill_n(bits_.data(), bits_.word_count, ~uint64_t{0});
    for (const RowSet& set : sets) {
      const bool is_first = &set == sets.data() && !is_outlined;
      STARBIT_ASSIGN_OR_RETURN(const bool any,
                               is_first ? set.WriteTo(bits_) : set.IntersectWith(bits_));
      if (!any) return Form::kNoRows;
    }
    return Form::kBits;
  }

  StatusOr<Form> LookUp() {
    const std::span<const RowSet> sets = selector_.row_sets;
    if (sets.empty()) return MarkLookups();
    STARBIT_ASSIGN_OR_RETURN(const bool is_sparse, sets[0].ListIfSparse(list_, bits_));
    if (!is_sparse) return MarkLookups();
    for (const RowSet& set : sets.subspan(1)) {
      if (list_.count > 0) STARBIT_RETURN_IF_ERROR(set.KeepIn(list_, bits_));
    }
    if (list_.count == 0) return Form::kNoRows;
    if (list_.count <= kMaxSortedRows) {
      if (!list_.ascends) std::sort(list_.rows, list_.rows + list_.count);
      return Form::kList;
    }
    const bool has_dense_filter = FilterPrefersBits(list_.count / 2 * candidates_ / bits_.rows);
    if (list_.ascends && !has_dense_filter) return Form::kList;
    std::fill_n(bits_.data(), bits_.word_count, 0);
    for (const uint32_t row : RowSpan(list_.rows, list_.count)) {
      SetBit(bits_.data(), row % kMorselRows);
    }
    return Form::kBits;
  }

  void NarrowList() {
    if (candidates_ < bits_.rows) {
      const auto is_ruled_out = [&](uint32_t row) {
        const uint32_t granule = row >> selector_.granule_shift;
        return granule < range_.begin || granule >= range_.end || IsSkipped(granule);
      };
      list_.count = std::remove_if(list_.rows, list_.rows + list_.count, is_ruled_out) - list_.rows;
    }
    if (deleted_.count == 0) return;
    std::fill_n(bits_.data(), bits_.word_count, 0);
    deleted_.AddTo(bits_.data(), bits_.word_count);
    list_.count = KeepRowsByBit(bits_.data(), false, bits_.first_row(), list_.rows, list_.count);
  }

  Status NarrowBits() {
    uint64_t* const words = bits_.data();
    ClearBits(words, 0, OffsetOf(range_.begin));
    ClearBits(words, OffsetOf(range_.end), size_t{64} * bits_.word_count);
    for (uint32_t granule = range_.begin; HasGaps() && granule < range_.end; ++granule) {
      if (IsSkipped(granule)) ClearBits(words, OffsetOf(granule), OffsetOf(granule + 1));
    }
    if (deleted_.count > 0) {
      MorselBits deleted(bits_.morsel, bits_.rows);
      std::fill_n(deleted.data(), bits_.word_count, 0);
      deleted_.AddTo(deleted.data(), bits_.word_count);
      CombineBits(BitOp::kAndNot, words, deleted.data(), bits_.word_count);
    }
    while (HasFilter() && FilterPrefersBits(CountBits(words, bits_.word_count))) {
      STARBIT_RETURN_IF_ERROR(TakeFilter().KeepBits(range_, words + OffsetOf(range_.begin) / 64));
    }
    return OkStatus();
  }

  const RowSelector& selector_;
  MorselBits bits_;
  RowSet::List list_;
  GranuleRange range_;
  uint32_t candidates_ = 0;  // The rows of the granules that are not ruled out.
  BitmapView::Container deleted_;
  size_t next_filter_ = 0;
};

Status RowSelector::Select(uint32_t begin_morsel, uint32_t end_morsel, Scratch& scratch,
                           Consume consume, std::optional<TakeBits> take) const {
  uint32_t* const rows = RowMemory(part_rows, scratch);
  // Sparse morsels are gathered into one batch, and dense ones are cut into several.
  size_t pending = 0;
  for (uint32_t morsel = begin_morsel; morsel < end_morsel; ++morsel) {
    STARBIT_ASSIGN_OR_RETURN(
        const size_t found,
        Morsel(*this, morsel, rows + pending).Find(false, scratch.rows_read, take));
    pending += found;
    if (pending < kChunkRows && morsel + 1 < end_morsel) continue;
    STARBIT_RETURN_IF_ERROR(Test(rows, std::exchange(pending, 0), consume));
  }
  return OkStatus();
}

Status RowSelector::Test(uint32_t* rows, size_t row_count, Consume consume) const {
  for (size_t done = 0; done < row_count;) {
    uint32_t* batch = rows + done;
    const size_t slack = batch_rows < kChunkRows ? 0 : kChunkRows;
    size_t count = row_count - done < batch_rows + slack ? row_count - done : batch_rows;
    done += count;
    for (size_t i = 0; i < tests.size() && count > 0; ++i) {
      STARBIT_ASSIGN_OR_RETURN(count, tests[i](batch, count));
    }
    if (count > 0) STARBIT_RETURN_IF_ERROR(consume({batch, count}));
  }
  return OkStatus();
}

Status RowSelector::Mark(uint32_t morsel, Scratch& scratch,
                         absl::FunctionRef<Status(MorselBits&)> consume) const {
  Morsel finder(*this, morsel, RowMemory(part_rows, scratch));
  STARBIT_ASSIGN_OR_RETURN(MorselBits* const bits, finder.Mark());
  return bits != nullptr ? consume(*bits) : OkStatus();
}

bool RowSelector::KeepsAllLiveRows() const {
  return row_sets.empty() && filters.empty() && tests.empty() && skipped.empty() &&
         granules.begin == 0 && (uint64_t{granules.end} << granule_shift) >= part_rows;
}

StatusOr<uint64_t> RowSelector::Count(uint32_t begin_morsel, uint32_t end_morsel,
                                      Scratch& scratch) const {
  uint64_t count = 0;
  if (!tests.empty()) {
    STARBIT_RETURN_IF_ERROR(Select(begin_morsel, end_morsel, scratch, [&](RowSpan rows) {
      count += rows.size();
      return OkStatus();
    }));
    return count;
  }
  uint32_t* const rows = RowMemory(part_rows, scratch);
  for (uint32_t morsel = begin_morsel; morsel < end_morsel; ++morsel) {
    STARBIT_ASSIGN_OR_RETURN(const size_t found,
                             Morsel(*this, morsel, rows).Find(true, scratch.rows_read));
    count += found;
  }
  return count;
}

RowSelector::RowTest MakeKeyTest(std::vector<ColumnReaderPtr> columns, const KeySet& keys,
                                 KeyMatch match) {
  return [columns = std::move(columns), &keys, match](uint32_t* rows,
                                                      size_t count) -> StatusOr<size_t> {
    const RowRuns runs({rows, count}, columns[0]->directory().granule_shift);
    std::vector<Vector> values(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      STARBIT_ASSIGN_OR_RETURN(values[i], columns[i]->Read(runs));
    }
    const Buffer found(count);
    keys.Test(values, found.as<uint8_t>());
    for (size_t i = 0; match.null_matches && i < count; ++i) {
      if (values[0].IsNull(i)) found.as<uint8_t>()[i] = 1;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      rows[kept] = rows[i];
      kept += found.as<uint8_t>()[i] ^ uint8_t { match.is_negated };
    }
    return kept;
  };
}

}  // namespace starbit

#include "index/column_filter.h"

#include <algorithm>
#include <array>
#include <bit>

#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"
#include "compute/kernels/packed.h"
#include "compute/kernels/packed_filter.h"
#include "index/costs.h"
#include "storage/roaring.h"

namespace starbit {
namespace {

// The first granule of `range` for which `is_before` is false. It is true for all before that.
template <typename Predicate>
uint32_t PartitionPoint(GranuleRange range, Predicate is_before) {
  while (!range.empty()) {
    const uint32_t middle = (range.begin + range.end) / 2;
    if (is_before(middle)) {
      range.begin = middle + 1;
    } else {
      range.end = middle;
    }
  }
  return range.begin;
}

// A bit for each word of a granule's rows that has any left.
using UsedWords = std::array<uint64_t, kMaxGranuleRows / 64 / 64>;

// The kernels fetch ahead in a straight line, which misses short stretches. See Packed::Prefetch on
// why this must be inlined.
[[gnu::always_inline]] inline void PrefetchIfFew(const GranuleView& view, const UsedWords& used) {
  constexpr size_t kFewWords = 48;
  if (view.is_stepped() || CountBits(used.data(), used.size()) > kFewWords) return;
  const size_t word_bytes = size_t{8} * view.granule.width;
  for (size_t i = 0; i < used.size(); ++i) {
    for (uint64_t rest = used[i]; rest != 0; rest &= rest - 1) {
      const char* first = view.block + (64 * i + std::countr_zero(rest)) * word_bytes;
      for (size_t at = 0; at < word_bytes + 63; at += 64) __builtin_prefetch(first + at);
    }
  }
}

}  // namespace

ColumnFilter::ColumnFilter(ColumnReaderPtr column, std::shared_ptr<const IntSet> ordinals,
                           bool keeps_null)
    : column_(std::move(column)), ordinals_(std::move(ordinals)), keeps_null_(keeps_null) {}

ColumnFilter::ColumnFilter(ColumnReaderPtr column, const ValueSet& values)
    : column_(std::move(column)), values_(&values), keeps_null_(values.has_null) {
  const ColumnDirectory& directory = column_->directory();
  if (!directory.ordinals) return;
  ordinals_ = std::make_shared<IntSet>(directory.ordinals->Translate(values, directory.bounds));
}

Overlap ColumnFilter::ClassifyOrdinals(IntRange bounds) const {
  const Overlap overlap = ordinals_->Classify(bounds);
  if (!is_negated_ || overlap == Overlap::kSome) return overlap;
  return overlap == Overlap::kAll ? Overlap::kNone : Overlap::kAll;
}

Overlap ColumnFilter::ClassifyGranule(uint32_t position) const {
  const ColumnDirectory& directory = column_->directory();
  const Granule& granule = directory.granules[position];
  const Overlap of_nulls = keeps_null_ ? Overlap::kAll : Overlap::kNone;
  if (granule.nulls == directory.RowsIn(position)) return of_nulls;
  const Overlap of_values =
      tests_rows() ? ClassifyOrdinals(granule.bounds)
                   : values_->Classify(directory.lows.Get(position), directory.highs.Get(position));
  return granule.nulls == 0 || of_values == of_nulls ? of_values : Overlap::kSome;
}

GranuleRange ColumnFilter::Search(GranuleRange range) const {
  const ColumnDirectory& directory = column_->directory();
  if (tests_rows() && !(keeps_null_ && directory.nulls > 0)) {
    if (ClassifyOrdinals(directory.bounds) == Overlap::kNone) return {0, 0};
    if (directory.sorted && !is_negated_) {
      const IntRange wanted = ordinals_->bounds();
      const auto has_values = [&](uint32_t i) {
        return directory.granules[i].nulls < directory.RowsIn(i);
      };
      range.end = PartitionPoint(range, [&](uint32_t i) {
        return has_values(i) && directory.granules[i].bounds.low <= wanted.high;
      });
      range.begin = PartitionPoint(
          range, [&](uint32_t i) { return directory.granules[i].bounds.high < wanted.low; });
    }
  }
  while (!range.empty() && ClassifyGranule(range.begin) == Overlap::kNone) ++range.begin;
  while (!range.empty() && ClassifyGranule(range.end - 1) == Overlap::kNone) --range.end;
  return range;
}

ColumnFilter::Tally ColumnFilter::Classify(GranuleRange range, bool use_bounds) {
  const ColumnDirectory& directory = column_->directory();
  const uint32_t granules = range.end - range.begin;
  first_granule_ = range.begin;
  if (use_bounds && tests_rows() && directory.nulls == 0 &&
      ClassifyOrdinals(directory.bounds) == Overlap::kAll) {
    overlaps_.assign(granules, Overlap::kAll);
    return {.all = granules};
  }
  overlaps_.assign(granules, Overlap::kSome);
  Tally tally;
  for (uint32_t i = range.begin; i < range.end; ++i) {
    // A granule of NULLs has no block to test.
    if (!use_bounds && directory.granules[i].nulls < directory.RowsIn(i)) continue;
    const Overlap overlap = overlaps_[i - range.begin] = ClassifyGranule(i);
    tally.none += overlap == Overlap::kNone ? 1 : 0;
    tally.all += overlap == Overlap::kAll ? 1 : 0;
  }
  tally.some = granules - tally.none - tally.all;
  return tally;
}

double ColumnFilter::Selectivity() const {
  const ColumnDirectory& directory = column_->directory();
  if (!tests_rows() || directory.sorted) return cost::kUnknownSelectivity;
  // Evenly spread ordinals are assumed. Its bounds may lie outside the column's.
  const double span = static_cast<double>(directory.bounds.extent()) + 1;
  const double wanted_span = static_cast<double>(ordinals_->bounds().extent()) + 1;
  const double in_set = ordinals_->empty() ? 0 : ordinals_->count() / std::max(span, wanted_span);
  const double of_values = is_negated_ ? 1 - in_set : in_set;
  const double nulls = static_cast<double>(directory.nulls) / directory.rows;
  return of_values * (1 - nulls) + (keeps_null_ ? nulls : 0);
}

double ColumnFilter::DenseNanosPerRow() const {
  if (!tests_rows()) return cost::kDecodedRow;
  const ColumnDirectory& directory = column_->directory();
  const bool tests_only_nulls = ClassifyOrdinals(directory.bounds) != Overlap::kSome;
  if (directory.mostly_steps || tests_only_nulls) return cost::kRowInRun;
  // Where the column follows the order of the rows, a granule meets few of the ranges.
  const Granule& typical = directory.granules[directory.granules.size() / 2];
  const IntRange bounds = typical.width > 0 ? typical.bounds : directory.bounds;
  const int width = PackedWidth(bounds.extent());
  const double one_range = cost::kRowInRange + cost::kRowInRangePerBit * width;
  if (ordinals_->is_range()) return one_range;
  if (width <= kMaxWidthOfTable) return one_range + cost::kRowInFurtherRange;
  if (const auto ranges = ordinals_->RangesMeeting(bounds);
      ranges && ranges->size() <= kMaxRangesInLanes) {
    return one_range + cost::kRowInFurtherRange * static_cast<double>(ranges->size());
  }
  return ordinals_->bits().empty() ? cost::kRowInManyRanges : cost::kRowInBitset;
}

void ColumnFilter::KeepPassing(const GranuleView& view, std::span<uint64_t> bits) const {
  if (view.granule.nulls > 0) {
    const Overlap of_values = ClassifyOrdinals(view.granule.bounds);
    if (of_values == Overlap::kNone) std::fill(bits.begin(), bits.end(), 0);
    if (of_values != Overlap::kSome) return;
  }
  if (!is_negated_) return KeepMembers(view.ordinals(), *ordinals_, bits);
  std::array<uint64_t, kMaxGranuleRows / 64> members;
  std::copy(bits.begin(), bits.end(), members.begin());
  KeepMembers(view.ordinals(), *ordinals_, {members.data(), bits.size()});
  CombineBits(BitOp::kAndNot, bits.data(), members.data(), bits.size());
}

Status ColumnFilter::KeepBits(GranuleRange range, uint64_t* words) const {
  const ColumnDirectory& directory = column_->directory();
  const auto words_of = [&](uint32_t granule) {
    return std::span(words + (directory.FirstRow(granule) - directory.FirstRow(range.begin)) / 64,
                     WordsFor(directory.RowsIn(granule)));
  };
  std::array<RowRuns::Run, kMorselRows / 64> runs;
  std::array<UsedWords, runs.size()> used;
  size_t count = 0;
  for (uint32_t granule = range.begin; granule < range.end; ++granule) {
    if (overlap(granule) != Overlap::kSome) continue;
    used[count] = {};
    MarkUsedWords(words_of(granule).data(), words_of(granule).size(), used[count].data());
    if (used[count] != UsedWords{}) runs[count++].granule = granule;
  }
  std::array<const char*, runs.size()> blocks;
  const BlockCache::Guard guard(column_->cache());
  STARBIT_RETURN_IF_ERROR(column_->Fetch(guard, {runs.data(), count}, blocks.data()));

  for (size_t i = 0; i < count; ++i)
    PrefetchIfFew(column_->View(runs[i].granule, blocks[i]), used[i]);
  for (size_t i = 0; i < count; ++i) {
    const GranuleView view = column_->View(runs[i].granule, blocks[i]);
    const std::span<uint64_t> bits = words_of(runs[i].granule);
    if (view.is_stepped()) {
      view.ForEachStep([&](uint32_t begin, uint32_t end, int64_t ordinal) {
        if (!Passes(ordinal)) ClearBits(bits.data(), begin, end);
      });
      continue;
    }
    std::array<uint64_t, kMaxGranuleRows / 64> kept_nulls;
    const bool restores_nulls = view.granule.nulls > 0 && keeps_null_;
    if (restores_nulls) {
      std::copy(bits.begin(), bits.end(), kept_nulls.begin());
      CombineBits(BitOp::kAnd, kept_nulls.data(), view.null_bits(), bits.size());
    }
    if (view.granule.nulls > 0) {
      CombineBits(BitOp::kAndNot, bits.data(), view.null_bits(), bits.size());
    }
    KeepPassing(view, bits);
    if (restores_nulls) CombineBits(BitOp::kOr, bits.data(), kept_nulls.data(), bits.size());
  }
  return OkStatus();
}

StatusOr<bool> ColumnFilter::KeepInMorsel(uint32_t first_row, std::span<uint64_t> words) const {
  const ColumnDirectory& directory = column_->directory();
  const int shift = directory.granule_shift;
  const GranuleRange range = {
      std::max(first_granule_, first_row >> shift),
      std::min<uint32_t>(first_granule_ + overlaps_.size(), (first_row + kMorselRows) >> shift)};
  size_t kept_end = 0;
  for (uint32_t granule = range.begin; granule < range.end; ++granule) {
    if (overlap(granule) == Overlap::kNone) continue;
    const size_t begin = directory.FirstRow(granule) - first_row;
    ClearBits(words.data(), kept_end, begin);
    kept_end = begin + directory.RowsIn(granule);
  }
  if (kept_end == 0) return false;
  ClearBits(words.data(), kept_end, 64 * words.size());
  if (shift >= 6) {
    STARBIT_RETURN_IF_ERROR(
        KeepBits(range, &words[(directory.FirstRow(range.begin) - first_row) / 64]));
    return true;
  }
  const Buffer memory(kept_end * sizeof(uint32_t));
  auto* rows = memory.as<uint32_t>();
  STARBIT_ASSIGN_OR_RETURN(const size_t count,
                           KeepRows(rows, BitsToRows(words.data(), words.size(), first_row, rows)));
  std::fill(words.begin(), words.end(), 0);
  for (const uint32_t row : RowSpan(rows, count)) SetBit(words.data(), row - first_row);
  return count > 0;
}

size_t ColumnFilter::KeepRowsIn(const GranuleView& view, RowSpan rows, uint32_t first_row,
                                uint32_t* kept) const {
  size_t count = 0;
  if (view.is_stepped()) {
    auto row = rows.begin();
    view.ForEachStep([&](uint32_t /*begin*/, uint32_t end, int64_t ordinal) {
      const size_t passes = Passes(ordinal) ? 1 : 0;
      for (; row != rows.end() && *row - first_row < end; count += passes) kept[count] = *row++;
    });
    return count;
  }
  if (view.granule.nulls == 0 && !is_negated_) {
    return KeepMembers(view.ordinals(), *ordinals_, rows, first_row, kept);
  }
  const char* nulls = view.granule.nulls > 0 ? view.null_bits() : nullptr;
  const Overlap unlike_nulls = keeps_null_ ? Overlap::kNone : Overlap::kAll;
  if (nulls != nullptr && ClassifyOrdinals(view.granule.bounds) == unlike_nulls) {
    std::memmove(kept, rows.data(), rows.size_bytes());
    return KeepRowsByBit(nulls, keeps_null_, first_row, kept, rows.size());
  }
  if (nulls != nullptr && !keeps_null_ && !is_negated_) {
    count = KeepMembers(view.ordinals(), *ordinals_, rows, first_row, kept);
    return KeepRowsByBit(nulls, false, first_row, kept, count);
  }
  const Packed ordinals = view.ordinals();
  for (const uint32_t row : rows) {
    kept[count] = row;
    const bool is_null = nulls != nullptr && TestBit(nulls, row - first_row);
    count += is_null ? keeps_null_ : Passes(ordinals[row - first_row]);
  }
  return count;
}

StatusOr<size_t> ColumnFilter::KeepRows(uint32_t* rows, size_t count) const {
  if (count == 0) return 0;
  const ColumnDirectory& directory = column_->directory();
  const RowRuns runs({rows, count}, directory.granule_shift);
  const Buffer unsure_memory(runs.runs().size_bytes());
  auto* unsure = unsure_memory.as<RowRuns::Run>();
  const size_t unsure_count = std::copy_if(runs.runs().begin(), runs.runs().end(), unsure,
                                           [&](const RowRuns::Run& run) {
                                             return overlap(run.granule) == Overlap::kSome;
                                           }) -
                              unsure;
  if (unsure_count == 0) return count;
  const Buffer block_memory(unsure_count * sizeof(char*));
  const auto** block = block_memory.as<const char*>();
  const BlockCache::Guard guard(column_->cache());
  STARBIT_RETURN_IF_ERROR(column_->Fetch(guard, {unsure, unsure_count}, block));

  for (size_t i = 0; i < unsure_count; ++i) {
    const GranuleView view = column_->View(unsure[i].granule, block[i]);
    if (view.is_stepped()) continue;
    view.ordinals().Prefetch(runs.rows(unsure[i]), directory.FirstRow(unsure[i].granule));
  }

  size_t kept = 0;
  for (const RowRuns::Run& run : runs.runs()) {
    const RowSpan tested = runs.rows(run);
    if (overlap(run.granule) == Overlap::kAll) {
      std::memmove(rows + kept, tested.data(), tested.size_bytes());
      kept += tested.size();
      continue;
    }
    const GranuleView view = column_->View(run.granule, *block++);
    const uint32_t first_row = directory.FirstRow(run.granule);
    kept += KeepRowsIn(view, tested, first_row, rows + kept);
  }
  return kept;
}

}  // namespace starbit

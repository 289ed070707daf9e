#include "index/row_selector.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compute/kernels/bitset.h"

namespace starbit {
namespace {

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

GranuleRange RowSelector::GranulesIn(uint32_t morsel) const {
  const uint32_t per_morsel = kMorselRows >> granule_shift;
  return {std::max(granules.begin, morsel * per_morsel),
          std::min(granules.end, (morsel + 1) * per_morsel)};
}

// Steps 1 and 2, and as much of step 3 as suits a bitset. Returns false if no row is left.
StatusOr<bool> RowSelector::MarkRows(uint32_t morsel, MorselBits& bits, size_t& filters_done,
                                     Scratch& scratch) const {
  const uint32_t first_row = morsel * kMorselRows;
  const uint32_t rows = std::min(kMorselRows, part_rows - first_row);
  const GranuleRange range = GranulesIn(morsel);
  const auto offset_of = [&](uint32_t granule) {
    return std::min(rows, (granule << granule_shift) - first_row);
  };
  const auto is_skipped = [&](uint32_t granule) {
    return !skipped.empty() && skipped[granule - granules.begin] != 0;
  };
  uint32_t candidates = 0;
  for (uint32_t granule = range.begin; granule < range.end; ++granule) {
    if (!is_skipped(granule)) candidates += offset_of(granule + 1) - offset_of(granule);
  }
  if (candidates == 0) return false;

  bits.morsel = morsel;
  bits.word_count = WordsFor(rows);
  if (row_sets.empty()) std::fill_n(bits.data(), bits.word_count, ~uint64_t{0});
  for (const RowSet& set : row_sets) {
    STARBIT_ASSIGN_OR_RETURN(const bool any,
                             &set == row_sets.data() ? set.WriteTo(bits) : set.IntersectWith(bits));
    if (!any) return false;
  }
  ClearBits(bits.data(), 0, offset_of(range.begin));
  ClearBits(bits.data(), offset_of(range.end), size_t{64} * bits.word_count);
  for (uint32_t granule = range.begin; granule < range.end; ++granule) {
    if (is_skipped(granule)) ClearBits(bits.data(), offset_of(granule), offset_of(granule + 1));
  }
  if (deletions != nullptr) {
    if (const BitmapView::Container gone = deletions->view().Find(morsel); gone.count > 0) {
      MorselBits deleted;
      std::fill_n(deleted.data(), bits.word_count, 0);
      gone.AddTo(deleted.data(), bits.word_count);
      CombineBits(BitOp::kAndNot, bits.data(), deleted.data(), bits.word_count);
    }
  }

  scratch.rows_read += row_sets.empty() ? candidates : 0;
  for (; filters_done < filters.size() && granule_shift >= 6; ++filters_done) {
    const ColumnFilter& filter = filters[filters_done];
    bool unsure = false;
    for (uint32_t granule = range.begin; granule < range.end; ++granule) {
      unsure |= filter.overlap(granule) == Overlap::kSome;
    }
    if (!unsure) continue;
    const size_t left = row_sets.empty() && filters_done == 0
                            ? candidates
                            : CountBits(bits.data(), bits.word_count);
    if (static_cast<double>(left) * kNanosPerListedRow < candidates * filter.DenseNanosPerRow())
      break;
    STARBIT_RETURN_IF_ERROR(filter.KeepBits(range, bits.data() + offset_of(range.begin) / 64));
  }
  return true;
}

// Steps 1 to 3. With `count_only`, it may leave `rows` unwritten.
StatusOr<size_t> RowSelector::ListRows(uint32_t morsel, bool count_only, uint32_t* rows,
                                       Scratch& scratch) const {
  if (row_sets.empty() && filters.empty() && skipped.empty() && deletions == nullptr) {
    const GranuleRange range = GranulesIn(morsel);
    const uint32_t first = range.begin << granule_shift;
    const uint32_t count = std::min(part_rows, range.end << granule_shift) - first;
    if (!count_only) std::iota(rows, rows + count, first);
    scratch.rows_read += count;
    return count;
  }
  MorselBits bits;
  size_t filters_done = 0;
  STARBIT_ASSIGN_OR_RETURN(const bool any, MarkRows(morsel, bits, filters_done, scratch));
  if (!any) return 0;
  size_t count = count_only && filters_done == filters.size()
                     ? CountBits(bits.data(), bits.word_count)
                     : BitsToRows(bits.data(), bits.word_count, morsel * kMorselRows, rows);
  scratch.rows_read += row_sets.empty() ? 0 : count;
  for (; filters_done < filters.size() && count > 0; ++filters_done) {
    STARBIT_ASSIGN_OR_RETURN(count, filters[filters_done].KeepRows(rows, count));
  }
  return count;
}

Status RowSelector::Select(uint32_t begin_morsel, uint32_t end_morsel, Scratch& scratch,
                           Consume consume) const {
  uint32_t* const rows = RowMemory(part_rows, scratch);
  // Sparse morsels are gathered into one batch, and dense ones are cut into several.
  size_t pending = 0;
  for (uint32_t morsel = begin_morsel; morsel < end_morsel; ++morsel) {
    STARBIT_ASSIGN_OR_RETURN(const size_t found, ListRows(morsel, false, rows + pending, scratch));
    pending += found;
    if (pending < kChunkRows && morsel + 1 < end_morsel) continue;
    for (size_t done = 0; done < pending;) {
      uint32_t* batch = rows + done;
      size_t count = pending - done < 2 * kChunkRows ? pending - done : kChunkRows;
      done += count;
      for (size_t i = 0; i < tests.size() && count > 0; ++i) {
        STARBIT_ASSIGN_OR_RETURN(count, tests[i](batch, count));
      }
      if (count > 0) STARBIT_RETURN_IF_ERROR(consume({batch, count}));
    }
    pending = 0;
  }
  return OkStatus();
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
    STARBIT_ASSIGN_OR_RETURN(const size_t found, ListRows(morsel, true, rows, scratch));
    count += found;
  }
  return count;
}

RowSelector::RowTest MakeKeyTest(std::vector<ColumnReaderPtr> columns, const KeySet& keys) {
  return [columns = std::move(columns), &keys](uint32_t* rows, size_t count) -> StatusOr<size_t> {
    const RowRuns runs({rows, count}, columns[0]->directory().granule_shift);
    std::vector<Vector> values(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      STARBIT_ASSIGN_OR_RETURN(values[i], columns[i]->Read(runs));
    }
    const Buffer found(count);
    keys.Test(values, found.as<uint8_t>());
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      rows[kept] = rows[i];
      kept += found.as<uint8_t>()[i];
    }
    return kept;
  };
}

}  // namespace starbit

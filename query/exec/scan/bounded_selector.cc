#include "query/exec/scan/bounded_selector.h"

#include <algorithm>
#include <utility>

#include "compute/kernels/bitset.h"
#include "compute/sort_bound.h"
#include "compute/top_rows.h"

namespace starbit {
namespace {

// Where an index selects fewer rows, reading their keys costs less than testing all packed ones.
constexpr double kMinDenseShare = 1.0 / 64;

Value BestKeyOfGranule(const ColumnDirectory& directory, uint32_t position,
                       SortDirection direction) {
  const Granule& granule = directory.granules[position];
  if (granule.nulls >= (direction.nulls_first ? 1 : directory.RowsIn(position))) {
    return Value::Null(directory.type);
  }
  if (!directory.ordinals) {
    return (direction.descending ? directory.highs : directory.lows).Get(position);
  }
  return directory.ordinals->ValueOf(direction.descending ? granule.bounds.high
                                                          : granule.bounds.low);
}

}  // namespace

bool BoundedSelector::Serves(const ScanInput& input, const BoundOffer& offer) {
  const std::vector<ColumnId> columns = ColumnsOf(*offer.key);
  // With nothing else to read, computing a key twice would spare nothing.
  const bool spares_work =
      offer.key->kind == ExprKind::kColumn || columns.size() < input.node.outputs.size();
  return !columns.empty() && spares_work && input.SourcesOf(columns).has_value();
}

StatusOr<std::unique_ptr<BoundedSelector>> BoundedSelector::Open(const ScanInput& input,
                                                                 const BoundOffer& offer,
                                                                 const Part& part,
                                                                 const RowSelector& selector) {
  STARBIT_ASSIGN_OR_RETURN(
      auto columns, input.snapshot().OpenColumns(input.table(), part,
                                                 input.SourcesOf(ColumnsOf(*offer.key)).value()));
  return std::unique_ptr<BoundedSelector>(
      new BoundedSelector(input.context, offer, selector, std::move(columns)));
}

BoundedSelector::BoundedSelector(const ExecContext& context, const BoundOffer& offer,
                                 const RowSelector& selector, std::vector<ColumnReaderPtr> columns)
    : context_(context),
      offer_(offer),
      direction_(offer.bound->direction()),
      selector_(selector),
      columns_(std::move(columns)),
      key_(offer.key, ColumnsOf(*offer.key)),
      uses_bounds_(offer.key->kind == ExprKind::kColumn && context.settings.use_primary_index) {}

bool BoundedSelector::is_dense() const {
  return selector_.row_sets.empty() || selector_.row_sets[0].selectivity() >= kMinDenseShare;
}

GranuleRange BoundedSelector::GranulesOf(uint32_t begin_morsel, uint32_t end_morsel) const {
  const uint32_t per_morsel = kMorselRows >> selector_.granule_shift;
  return {std::max(selector_.granules.begin, begin_morsel * per_morsel),
          std::min(selector_.granules.end, end_morsel * per_morsel)};
}

Value BoundedSelector::BestKeyIn(GranuleRange range) const {
  const ColumnDirectory& directory = columns_[0]->directory();
  Value best = BestKeyOfGranule(directory, range.begin, direction_);
  for (uint32_t granule = range.begin + 1; granule < range.end; ++granule) {
    Value own = BestKeyOfGranule(directory, granule, direction_);
    if (CompareInOrder(own, best, direction_) < 0) best = std::move(own);
  }
  return best;
}

Value BoundedSelector::BestKeyAmong(RowSpan rows) const {
  const int shift = selector_.granule_shift;
  return BestKeyIn({rows.front() >> shift, (rows.back() >> shift) + 1});
}

std::optional<Value> BoundedSelector::BestKey(uint32_t begin_morsel, uint32_t end_morsel) const {
  const GranuleRange range = GranulesOf(begin_morsel, end_morsel);
  if (!uses_bounds_ || range.empty()) return std::nullopt;
  return BestKeyIn(range);
}

StatusOr<Vector> BoundedSelector::ReadKeys(RowSpan rows) const {
  STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
  Chunk chunk{.rows = rows.size()};
  for (const ColumnReaderPtr& column : columns_) {
    STARBIT_ASSIGN_OR_RETURN(chunk.columns.emplace_back(), column->Read(rows));
  }
  return key_.Evaluate(chunk);
}

Status BoundedSelector::MarkCandidates(const Value& bound, MorselBits& bits) const {
  const ColumnDirectory& directory = columns_[0]->directory();
  const GranuleRange range = GranulesOf(bits.morsel, bits.morsel + 1);
  const ValueSet values = ValuesNotAfter(bound, direction_);
  ColumnFilter filter(columns_[0], values);
  filter.Classify(range, /*use_bounds=*/true);
  std::fill_n(bits.data(), bits.word_count, 0);
  for (uint32_t granule = range.begin; granule < range.end; ++granule) {
    if (filter.overlap(granule) == Overlap::kNone) continue;
    const uint32_t first = directory.FirstRow(granule) - bits.first_row();
    SetBits(bits.data(), first, first + directory.RowsIn(granule));
  }
  if (!filter.tests_rows() || selector_.granule_shift < 6) return OkStatus();
  return filter.KeepBits(range,
                         bits.data() + (directory.FirstRow(range.begin) - bits.first_row()) / 64);
}

// Where the keys get better from row to row, each batch would replace the one before it in the
// top-N. So the keys alone are first read from the end, until they settle the bound.
Status BoundedSelector::TightenFromTheEnd(RowSpan rows) const {
  SortBound& bound = *offer_.bound;
  if (rows.size() / 2 < bound.rows() ||
      CompareInOrder(BestKeyAmong(rows.last(1)), BestKeyAmong(rows.first(1)), direction_) >= 0) {
    return OkStatus();
  }
  TopRows top({{0}, {direction_}}, bound.rows(), context_.work);
  while (!rows.empty()) {
    const RowSpan batch = rows.last(std::min({rows.size(), kChunkRows, selector_.batch_rows}));
    rows = rows.first(rows.size() - batch.size());
    const std::optional<Value> known = bound.Get();
    if (known && CompareInOrder(BestKeyAmong(batch), *known, direction_) >= 0) continue;
    STARBIT_ASSIGN_OR_RETURN(Vector keys, ReadKeys(batch));
    STARBIT_RETURN_IF_ERROR(top.Add({{std::move(keys)}, batch.size()}));
    if (!top.last_keys().empty()) bound.Tighten(top.last_keys()[0]);
  }
  return OkStatus();
}

Status BoundedSelector::ConsumeCandidates(RowSpan rows, RowSelector::Consume consume) const {
  const std::optional<Value> bound = offer_.bound->Get();
  if (!bound) return consume(rows);
  if (uses_bounds_ && CompareInOrder(BestKeyAmong(rows), *bound, direction_) > 0) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const Vector keys, ReadKeys(rows));
  const Buffer memory(rows.size() * sizeof(uint32_t));
  auto* kept = memory.as<uint32_t>();
  const size_t count = SelectRowsNotAfter(keys, *bound, direction_, kept);
  for (size_t i = 0; i < count; ++i) kept[i] = rows[kept[i]];
  return count == 0 ? OkStatus() : consume({kept, count});
}

Status BoundedSelector::Select(uint32_t begin_morsel, uint32_t end_morsel,
                               RowSelector::Scratch& scratch, RowSelector::Consume consume) const {
  if (!uses_bounds_ || !is_dense()) {
    return selector_.Select(begin_morsel, end_morsel, scratch,
                            [&](RowSpan rows) { return ConsumeCandidates(rows, consume); });
  }
  for (uint32_t morsel = begin_morsel; morsel < end_morsel; ++morsel) {
    MorselBits candidates(morsel,
                          std::min(kMorselRows, selector_.part_rows - morsel * kMorselRows));
    const std::optional<Value> bound = offer_.bound->Get();
    if (bound) {
      STARBIT_RETURN_IF_ERROR(MarkCandidates(*bound, candidates));
      if (CountBits(candidates.data(), candidates.word_count) == 0) continue;
    }
    const Buffer memory(candidates.rows * sizeof(uint32_t));
    size_t count = 0;
    STARBIT_RETURN_IF_ERROR(selector_.Mark(morsel, scratch, [&](MorselBits& selected) {
      scratch.rows_read += CountBits(selected.data(), selected.word_count);
      if (bound) CombineBits(BitOp::kAnd, selected.data(), candidates.data(), selected.word_count);
      count = BitsToRows(selected.data(), selected.word_count, selected.first_row(),
                         memory.as<uint32_t>());
      return OkStatus();
    }));
    const RowSpan rows(memory.as<uint32_t>(), count);
    if (offer_.is_direct) STARBIT_RETURN_IF_ERROR(TightenFromTheEnd(rows));
    const size_t step = std::min(kChunkRows, selector_.batch_rows);
    for (size_t first = 0; first < count; first += step) {
      STARBIT_RETURN_IF_ERROR(
          ConsumeCandidates(rows.subspan(first, std::min(step, count - first)), consume));
    }
  }
  return OkStatus();
}

}  // namespace starbit

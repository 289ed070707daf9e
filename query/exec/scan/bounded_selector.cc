#include "query/exec/scan/bounded_selector.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "compute/expr/monotonic.h"
#include "compute/kernels/bitset.h"
#include "compute/sort/sort_bound.h"
#include "compute/sort/top_rows.h"
#include "query/exec/forward_offers.h"

namespace starbit {
namespace {

// Where an index selects fewer rows, reading their keys costs less than testing all packed ones.
constexpr double kMinDenseShare = 1.0 / 64;
constexpr size_t kLeastTiesWorthReading = 8;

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

std::optional<BoundOffer> BoundedSelector::ServedPartOf(BoundOffer offer, const ScanInput& input) {
  const auto is_served = [&](const Expr& key) {
    const std::vector<ColumnId> columns = ColumnsOf(key);
    // With nothing else to read, computing a key twice would spare nothing.
    const bool spares_work = key.kind == ExprKind::kColumn || MonotonicInput(key) != nullptr ||
                             columns.size() < input.node.outputs.size();
    return !columns.empty() && spares_work && input.SourcesOf(columns).has_value();
  };
  return KeepLeadingKeys(offer, is_served) ? std::optional(std::move(offer)) : std::nullopt;
}

StatusOr<std::unique_ptr<BoundedSelector>> BoundedSelector::Open(const ScanInput& input,
                                                                 const BoundOffer& offer,
                                                                 const Part& part,
                                                                 const RowSelector& selector) {
  std::vector<Key> keys;
  for (const ExprPtr& key : offer.keys) {
    const std::vector<ColumnId> read = ColumnsOf(*key);
    STARBIT_ASSIGN_OR_RETURN(auto columns, input.snapshot().OpenColumns(
                                               input.table(), part, input.SourcesOf(read).value()));
    keys.push_back({std::move(columns), Evaluator(key, read, input.context.EvaluationMemory())});
  }
  return std::unique_ptr<BoundedSelector>(
      new BoundedSelector(input.context, offer, selector, std::move(keys)));
}

BoundedSelector::BoundedSelector(const ExecContext& context, const BoundOffer& offer,
                                 const RowSelector& selector, std::vector<Key> keys)
    : context_(context),
      offer_(offer),
      direction_(offer.bound->direction()),
      selector_(selector),
      keys_(std::move(keys)),
      uses_bounds_(offer.keys[0]->kind == ExprKind::kColumn && context.settings.use_primary_index) {
}

bool BoundedSelector::is_dense() const {
  return selector_.row_sets.empty() || selector_.row_sets[0].selectivity() >= kMinDenseShare;
}

GranuleRange BoundedSelector::GranulesOf(uint32_t begin_morsel, uint32_t end_morsel) const {
  const uint32_t per_morsel = kMorselRows >> selector_.granule_shift;
  return {std::max(selector_.granules.begin, begin_morsel * per_morsel),
          std::min(selector_.granules.end, end_morsel * per_morsel)};
}

Value BoundedSelector::FirstValueIn(GranuleRange range, SortDirection direction) const {
  const ColumnDirectory& directory = first_column()->directory();
  Value best = BestKeyOfGranule(directory, range.begin, direction);
  for (uint32_t granule = range.begin + 1; granule < range.end; ++granule) {
    Value own = BestKeyOfGranule(directory, granule, direction);
    if (CompareInOrder(own, best, direction) < 0) best = std::move(own);
  }
  return best;
}

Value BoundedSelector::BestKeyAmong(RowSpan rows) const {
  const int shift = selector_.granule_shift;
  return FirstValueIn({rows.front() >> shift, (rows.back() >> shift) + 1}, direction_);
}

// It is that of the column's least value, of its greatest, or of a NULL.
std::optional<Value> BoundedSelector::BestOfMonotonicKey(GranuleRange range) const {
  if (MonotonicInput(*offer_.keys[0]) == nullptr ||
      !first_column()->directory().HasPlainIntegers()) {
    return std::nullopt;
  }
  std::optional<Value> best;
  for (const SortDirection end : {SortDirection{false, false}, {true, false}, {false, true}}) {
    const StatusOr<Vector> key =
        keys_[0].evaluator.Evaluate({{Vector::Repeat(FirstValueIn(range, end), 1)}, 1});
    if (!key.ok()) return std::nullopt;
    if (!best || CompareInOrder(key->Get(0), *best, direction_) < 0) best = key->Get(0);
  }
  return best;
}

std::optional<Value> BoundedSelector::BestKey(uint32_t begin_morsel, uint32_t end_morsel) const {
  const GranuleRange range = GranulesOf(begin_morsel, end_morsel);
  if (!context_.settings.use_primary_index || range.empty()) return std::nullopt;
  return uses_bounds_ ? FirstValueIn(range, direction_) : BestOfMonotonicKey(range);
}

StatusOr<Vector> BoundedSelector::ReadKeys(size_t key, RowSpan rows) const {
  STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
  Chunk chunk{.rows = rows.size()};
  for (const ColumnReaderPtr& column : keys_[key].columns) {
    STARBIT_ASSIGN_OR_RETURN(chunk.columns.emplace_back(), column->Read(rows));
  }
  return keys_[key].evaluator.Evaluate(chunk);
}

// Requires: the rows tie with `bound` in the keys before `key`.
StatusOr<std::vector<uint32_t>> BoundedSelector::RowsNotAfter(std::span<const Value> bound,
                                                              size_t key, RowSpan rows) const {
  STARBIT_ASSIGN_OR_RETURN(const Vector values, ReadKeys(key, rows));
  const Buffer positions(rows.size_bytes());
  const auto select = [&](SortDirection direction) {
    const uint32_t* selected = positions.as<uint32_t>();
    std::vector<uint32_t> kept(
        SelectRowsNotAfter(values, bound[key], direction, positions.as<uint32_t>()));
    for (uint32_t& row : kept) row = rows[*selected++];
    return kept;
  };
  const SortDirection direction = offer_.bound->direction(key);
  std::vector<uint32_t> kept = select(direction);
  if (key + 1 == std::min(bound.size(), keys_.size()) || kept.size() < kLeastTiesWorthReading) {
    return kept;
  }
  const std::vector<uint32_t> not_before = select({!direction.descending, !direction.nulls_first});
  if (kept.size() + not_before.size() == rows.size()) return kept;
  std::vector<uint32_t> ties;
  std::vector<uint32_t> before;
  if (not_before.size() == rows.size()) {
    ties = std::move(kept);
  } else {
    std::ranges::set_intersection(kept, not_before, std::back_inserter(ties));
    std::ranges::set_difference(kept, not_before, std::back_inserter(before));
  }
  STARBIT_ASSIGN_OR_RETURN(ties, RowsNotAfter(bound, key + 1, ties));
  kept.clear();
  std::ranges::merge(before, ties, std::back_inserter(kept));
  return kept;
}

Status BoundedSelector::MarkCandidates(const Value& bound, MorselBits& bits) const {
  const ColumnDirectory& directory = first_column()->directory();
  const GranuleRange range = GranulesOf(bits.morsel, bits.morsel + 1);
  const ValueSet values = ValuesNotAfter(bound, direction_);
  ColumnFilter filter(first_column(), values);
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
    const std::vector<Value> known = bound.Get();
    if (!known.empty() && CompareInOrder(BestKeyAmong(batch), known[0], direction_) >= 0) continue;
    STARBIT_ASSIGN_OR_RETURN(Vector keys, ReadKeys(0, batch));
    STARBIT_RETURN_IF_ERROR(top.Add({{std::move(keys)}, batch.size()}));
    if (!top.last_keys().empty()) bound.Tighten(top.last_keys());
  }
  return OkStatus();
}

Status BoundedSelector::ConsumeCandidates(RowSpan rows, RowSelector::Consume consume) const {
  const std::vector<Value> bound = offer_.bound->Get();
  if (bound.empty()) return consume(rows);
  if (uses_bounds_ && CompareInOrder(BestKeyAmong(rows), bound[0], direction_) > 0)
    return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> kept, RowsNotAfter(bound, 0, rows));
  if (kept.empty()) return OkStatus();
  const Buffer padded(kept.size() * sizeof(uint32_t));
  std::ranges::copy(kept, padded.as<uint32_t>());
  return consume({padded.as<uint32_t>(), kept.size()});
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
    const std::vector<Value> bound = offer_.bound->Get();
    if (!bound.empty()) {
      STARBIT_RETURN_IF_ERROR(MarkCandidates(bound[0], candidates));
      if (CountBits(candidates.data(), candidates.word_count) == 0) continue;
    }
    const Buffer memory(candidates.rows * sizeof(uint32_t));
    size_t count = 0;
    STARBIT_RETURN_IF_ERROR(selector_.Mark(morsel, scratch, [&](MorselBits& selected) {
      scratch.rows_read += CountBits(selected.data(), selected.word_count);
      if (!bound.empty())
        CombineBits(BitOp::kAnd, selected.data(), candidates.data(), selected.word_count);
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

#include "query/exec/scan/candidates.h"

#include <algorithm>

#include "index/key_hashes.h"
#include "joinindex/stale_rows.h"

namespace starbit {
namespace {

ValueSet ValuesOfPreimage(const Preimage::Ordinals& found, const OrdinalMap& map) {
  ValueSet values{.has_null = found.has_null};
  for (const IntRange& range : found.ranges) {
    values.cuts.push_back({map.ValueOf(range.low), false});
    values.cuts.push_back({map.ValueOf(range.high), true});
  }
  return values;
}

}  // namespace

CandidateLister::CandidateLister(const ScanInput& input, const Part& part, RowSelector& selector)
    : input_(input),
      table_(input.table()),
      part_(part),
      use_bounds_(input.context.settings.optimizer && input.context.settings.use_primary_index),
      selector_(selector) {}

StatusOr<std::vector<Candidate>> CandidateLister::List(const std::deque<Condition>& conditions) {
  std::vector<Candidate> candidates;
  candidates.reserve(conditions.size());
  for (const Condition& condition : conditions) candidates.push_back({&condition});
  for (Candidate& candidate : candidates) {
    if (!selector_.granules.empty()) STARBIT_RETURN_IF_ERROR(PruneByLeadingIndex(candidate));
  }
  if (selector_.granules.empty()) return candidates;
  STARBIT_RETURN_IF_ERROR(NarrowGranules(candidates));
  // A lookup may show that the part has no rows, before any filter has classified its granules.
  for (const bool has_filter : {false, true}) {
    for (Candidate& candidate : candidates) {
      if (candidate.filter.has_value() != has_filter || selector_.granules.empty()) continue;
      STARBIT_RETURN_IF_ERROR(Assess(candidate));
    }
  }
  return candidates;
}

double CandidateLister::RowsInRange() const {
  const uint64_t granules = selector_.granules.end - selector_.granules.begin;
  return static_cast<double>(std::min<uint64_t>(part_.rows, granules * part_.granule_rows));
}

// Most parts lack a given value of the dimension that leads the clustering. Nothing else of them is
// then opened.
Status CandidateLister::PruneByLeadingIndex(Candidate& candidate) {
  const Condition& condition = *candidate.condition;
  const std::vector<ClusterKey>& keys = table_.schema.cluster_by;
  if (keys.empty() || keys[0].expr != nullptr || !condition.lookup ||
      condition.key_match.is_negated || condition.key_match.null_matches ||
      table_.index(keys[0].index).schema.path[0].foreign_key != condition.columns) {
    return OkStatus();
  }
  STARBIT_ASSIGN_OR_RETURN(const RowSet rows, condition.lookup->Run(input_.snapshot(), table_,
                                                                    part_, input_.context.work));
  if (!rows.is_empty()) return OkStatus();
  condition.lookup->ForEachIndex([&](const Index& index) { candidate.used.AddIndex(index); });
  selector_.granules = {0, 0};
  return OkStatus();
}

// Plain comparisons go first: they may leave nothing to make the other filters for.
Status CandidateLister::NarrowGranules(std::vector<Candidate>& candidates) {
  for (const bool plain : {true, false}) {
    for (Candidate& candidate : candidates) {
      if (candidate.condition->values.has_value() != plain) continue;
      STARBIT_ASSIGN_OR_RETURN(const bool is_deferred, DefersFilter(candidate));
      if (!is_deferred) STARBIT_RETURN_IF_ERROR(MakeFilter(candidate));
      if (!candidate.filter || !use_bounds_) continue;
      const GranuleRange before = selector_.granules;
      selector_.granules = candidate.filter->Search(before);
      if (selector_.granules.begin != before.begin || selector_.granules.end != before.end) {
        NoteBounds(candidate);
      }
      if (selector_.granules.empty()) return OkStatus();
    }
  }
  return OkStatus();
}

// If so, it estimates the filter instead.
StatusOr<bool> CandidateLister::DefersFilter(Candidate& candidate) const {
  const Condition& condition = *candidate.condition;
  if (condition.key_source && condition.lookup_suffices && !condition.wants_keys) {
    candidate.estimate.filter = {cost::kRowInBitset};
    return true;
  }
  if (!condition.preimage) return false;
  STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr column,
                           input_.snapshot().OpenColumn(table_, part_, condition.columns[0]));
  if (!column->directory().ordinals) return true;
  const double pieces = condition.preimage->Pieces(column->directory());
  if (pieces <= std::max(cost::kFewTriedValues, RowsInRange() / cost::kRowsPerTriedValue)) {
    return false;
  }
  candidate.estimate.filter = {cost::kRowInBitset, pieces * cost::kTriedValue};
  return true;
}

Status CandidateLister::MakeFilter(Candidate& candidate) const {
  const Condition& condition = *candidate.condition;
  candidate.estimate.filter.reset();
  if (!condition.tests_keys() && !condition.values && !condition.preimage) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr column,
                           input_.snapshot().OpenColumn(table_, part_, condition.columns[0]));
  candidate.filter_suffices = true;
  if (condition.preimage) return MakePreimageFilter(column, candidate);
  if (condition.values) {
    candidate.filter.emplace(column, *condition.values);
    return OkStatus();
  }
  STARBIT_ASSIGN_OR_RETURN(const KeySet* keys, condition.keys());
  auto [filter, exact] = keys->FilterOn(column);
  if (condition.key_match.null_matches) filter.KeepNull();
  if (condition.key_match.is_negated) {
    if (!exact) return OkStatus();
    filter.Negate();
  }
  candidate.filter = std::move(filter);
  candidate.filter_suffices = exact;
  return OkStatus();
}

Status CandidateLister::MakePreimageFilter(const ColumnReaderPtr& column,
                                           Candidate& candidate) const {
  const Condition& condition = *candidate.condition;
  const ColumnDirectory& directory = column->directory();
  STARBIT_ASSIGN_OR_RETURN(const auto found,
                           condition.preimage->Find(directory, input_.context.work));
  if (!found) return OkStatus();
  candidate.filter.emplace(column, std::make_shared<IntSet>(found->ranges), found->has_null);
  // An index cannot tell -0 from 0.
  if (condition.column_index != nullptr && found->ranges.size() <= cost::kFewKeys &&
      !directory.type.is_floating()) {
    candidate.values = ValuesOfPreimage(*found, *directory.ordinals);
  }
  return OkStatus();
}

Status CandidateLister::MakeDeferredFilter(Candidate& candidate) {
  STARBIT_RETURN_IF_ERROR(MakeFilter(candidate));
  if (candidate.filter) ApplyBounds(candidate);
  return OkStatus();
}

ColumnFilter::Tally CandidateLister::Classify(Candidate& candidate) const {
  ColumnFilter& filter = *candidate.filter;
  const ColumnFilter::Tally tally = filter.Classify(selector_.granules, use_bounds_);
  const double granules = selector_.granules.end - selector_.granules.begin;
  PathEstimate& estimate = candidate.estimate;
  estimate.unsure_share = candidate.filter_suffices ? tally.some / granules : 1;
  estimate.selectivity = (tally.all + tally.some * filter.Selectivity()) / granules;
  if (candidate.filter_suffices && filter.tests_rows())
    estimate.filter = {filter.DenseNanosPerRow()};
  return tally;
}

void CandidateLister::ApplyBounds(Candidate& candidate) {
  const ColumnFilter::Tally tally = Classify(candidate);
  if (tally.none > 0) selector_.SkipRuledOut(*candidate.filter);
  candidate.is_met = candidate.filter_suffices && tally.some == 0;
  if (tally.none > 0 || candidate.is_met) NoteBounds(candidate);
}

void CandidateLister::NoteBounds(Candidate& candidate) const {
  const bool is_sorted = table_.schema.IsLedBy(candidate.condition->columns[0]);
  candidate.used.paths |= is_sorted ? kPrimaryIndexPath : kMinMaxPath;
}

bool CandidateLister::IsForced(const Condition& condition) const {
  if (condition.dimension != nullptr && condition.dimension->needs_join_index) return true;
  return input_.context.settings.join_strategy != JoinStrategy::kAuto &&
         (condition.tests_keys() || condition.columns.empty());
}

void CandidateLister::AssessOffer(Candidate& candidate) const {
  const Condition& condition = *candidate.condition;
  double& selectivity = candidate.estimate.selectivity;
  if (condition.columns.size() > 1) {
    selectivity = condition.keys_per_row;  // The key may tell any two rows apart.
  } else if (!candidate.filter_suffices) {
    const double distinct = candidate.filter->column().directory().sketch.Estimate();
    selectivity = static_cast<double>(condition.offered_keys->size()) / std::max(distinct, 1.0);
  }
  candidate.is_met = selectivity > cost::kMaxOfferSelectivity && !IsForced(condition);
}

Status CandidateLister::Assess(Candidate& candidate) {
  if (candidate.filter) ApplyBounds(candidate);
  if (candidate.condition->offered_keys != nullptr && !candidate.is_met) AssessOffer(candidate);
  if (candidate.is_met) return OkStatus();
  STARBIT_RETURN_IF_ERROR(FindRows(candidate));
  if (!candidate.rows) return OkStatus();
  if (candidate.rows->is_empty()) selector_.granules = {0, 0};
  candidate.is_met = candidate.estimate.lookup->suffices && candidate.rows->is_full();
  if (candidate.is_met || selector_.granules.empty()) candidate.used.Add(candidate.paths_of_rows);
  return OkStatus();
}

Status CandidateLister::FindRows(Candidate& candidate) const {
  const Condition& condition = *candidate.condition;
  if (!condition.terms.empty()) return CombineTerms(candidate);
  const Snapshot& snapshot = input_.snapshot();
  if (candidate.values) {
    STARBIT_ASSIGN_OR_RETURN(RowSet rows, LookUp(snapshot, table_, part_, *condition.column_index,
                                                 *candidate.values, input_.context.work));
    candidate.paths_of_rows.AddIndex(*condition.column_index);
    SetRows(candidate, std::move(rows), true);
    return OkStatus();
  }
  const bool prefers_join_index =
      condition.lookup && (condition.lookup_suffices || IsForced(condition));
  if (condition.tests_keys() && condition.column_index != nullptr && !prefers_join_index) {
    STARBIT_RETURN_IF_ERROR(LookUpKeys(candidate));
  }
  if (condition.may_hash && !candidate.rows) STARBIT_RETURN_IF_ERROR(LookUpHashes(candidate));
  if (condition.lookup && !candidate.rows) {
    STARBIT_ASSIGN_OR_RETURN(RowSet rows,
                             condition.lookup->Run(snapshot, table_, part_, input_.context.work));
    condition.lookup->ForEachIndex(
        [&](const Index& index) { candidate.paths_of_rows.AddIndex(index); });
    SetRows(candidate, std::move(rows), condition.lookup_suffices);
  }
  if (candidate.rows && condition.key_match.null_matches) {
    STARBIT_RETURN_IF_ERROR(MatchNullKeys(candidate));
  }
  if (candidate.rows && condition.key_match.is_negated) {
    SetRows(candidate, RowSet::Complement(*std::move(candidate.rows)), true);
  }
  return OkStatus();
}

// Searching the index is most of the cost, so it is left undone where it cannot pay.
Status CandidateLister::LookUpKeys(Candidate& candidate) const {
  const Condition& condition = *candidate.condition;
  const Index& index = *condition.column_index;
  STARBIT_ASSIGN_OR_RETURN(const KeySet* keys, condition.keys());
  STARBIT_ASSIGN_OR_RETURN(const auto reader,
                           IndexReader::Open(input_.snapshot(), part_, index.schema.id));
  if (!IsForced(condition) && cost::OfKeyLookup(keys->size(), reader->value_count(), part_.rows) >
                                  NanosWithoutLookup(candidate.estimate, RowsInRange(), 1)) {
    return OkStatus();
  }
  STARBIT_ASSIGN_OR_RETURN(RowSet rows, LookUp(input_.snapshot(), table_, part_, index,
                                               keys->FirstColumnValues(), input_.context.work));
  candidate.paths_of_rows.AddIndex(index, /*finds_keys=*/true);
  SetRows(candidate, std::move(rows), condition.columns.size() == 1);
  return OkStatus();
}

Status CandidateLister::LookUpHashes(Candidate& candidate) const {
  constexpr double kMostRowsPerKey = 16;
  const Condition& condition = *candidate.condition;
  const std::span<const Vector> keys = condition.offered_keys->keys();
  if (candidate.filter->column().directory().sketch.Estimate() * kMostRowsPerKey < part_.rows) {
    return OkStatus();
  }
  const Part* part = &part_;
  STARBIT_ASSIGN_OR_RETURN(
      const auto hashes,
      KeyHashes::For(input_.snapshot(), table_,
                     {{&part, 1}, condition.columns, keys, RowsInRange() / part_.rows},
                     input_.context.work));
  if (hashes == nullptr) return OkStatus();
  candidate.paths_of_rows = {kKeyHashPath};
  // The join that offered the keys drops the few rows too many.
  SetRows(candidate, RowSet(hashes->Candidates(keys), part_.rows), true);
  return OkStatus();
}

// No index knows of the row that a NULL key stands for.
Status CandidateLister::MatchNullKeys(Candidate& candidate) const {
  Condition is_null;
  is_null.columns = candidate.condition->columns;
  is_null.values = ValueSet{.has_null = true};
  Candidate nulls{&is_null};
  STARBIT_RETURN_IF_ERROR(FindRowsOfTerm(nulls));
  if (!nulls.rows) {
    candidate.rows.reset();
    candidate.estimate.lookup.reset();
    return OkStatus();
  }
  std::vector<RowSet> both;
  both.push_back(*std::move(candidate.rows));
  both.push_back(*std::move(nulls.rows));
  SetRows(candidate, RowSet::Union(std::move(both)), candidate.estimate.lookup->suffices);
  return OkStatus();
}

// An AND can do without some of its terms, at the price of a test of the rows that are left.
Status CandidateLister::CombineTerms(Candidate& candidate) const {
  const Condition& condition = *candidate.condition;
  candidate.estimate.test_nanos_per_row *= static_cast<double>(condition.terms.size());
  std::vector<RowSet> sets;
  bool suffice = true;
  for (const auto& own : condition.terms) {
    Candidate term{own.get()};
    STARBIT_RETURN_IF_ERROR(FindRowsOfTerm(term));
    if (!term.rows && condition.is_union) return OkStatus();
    suffice &= term.rows && term.estimate.lookup->suffices;
    if (!term.rows) continue;
    candidate.paths_of_rows.Add(term.paths_of_rows);
    sets.push_back(*std::move(term.rows));
  }
  if (sets.empty()) return OkStatus();
  SetRows(
      candidate,
      condition.is_union ? RowSet::Union(std::move(sets)) : RowSet::Intersection(std::move(sets)),
      suffice);
  return OkStatus();
}

// A term is checked for all rows of a morsel, by its bitmaps or by its filter.
Status CandidateLister::FindRowsOfTerm(Candidate& term) const {
  STARBIT_ASSIGN_OR_RETURN(const bool is_deferred, DefersFilter(term));
  if (!is_deferred) STARBIT_RETURN_IF_ERROR(MakeFilter(term));
  if (term.filter) Classify(term);
  STARBIT_RETURN_IF_ERROR(FindRows(term));
  const PathChoice choice = ChoosePaths({&term.estimate, 1}, RowsInRange())[0];
  const bool has_rows = choice.looks_up && term.estimate.lookup->suffices;
  if (has_rows || !choice.filters) return OkStatus();
  if (is_deferred) {
    STARBIT_RETURN_IF_ERROR(MakeFilter(term));
    if (term.filter) Classify(term);
    if (!term.estimate.filter) return OkStatus();
  }
  const PathEstimate& estimate = term.estimate;
  const double nanos = part_.rows * estimate.unsure_share * estimate.filter->nanos_per_row;
  term.paths_of_rows = {ScanPathOf(*term.condition)};
  SetRows(term, RowSet(*term.filter, estimate.selectivity, nanos), true);
  return OkStatus();
}

void CandidateLister::SetRows(Candidate& candidate, RowSet rows, bool suffice) const {
  const Condition& condition = *candidate.condition;
  PathEstimate& estimate = candidate.estimate;
  estimate.lookup = {rows.Nanos(RowsInRange() / part_.rows), rows.selectivity(), suffice,
                     IsForced(condition)};
  // An index counts the whole part, but bounds on a sorted column have kept just its matches.
  if (!candidate.filter || (suffice && !candidate.filter->column().directory().sorted)) {
    estimate.selectivity = rows.selectivity();
  }
  if (condition.key_source && !candidate.filter) {
    // The keys are not known yet, and this part would bear its share of finding them.
    const double found =
        condition.key_match.is_negated ? 1 - rows.selectivity() : rows.selectivity();
    estimate.key_nanos =
        condition.keys_per_row * part_.rows * (cost::kDimensionRow + found * cost::kFoundKey);
  }
  candidate.rows = std::move(rows);
}

}  // namespace starbit

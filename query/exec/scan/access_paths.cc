#include "query/exec/scan/access_paths.h"

#include <algorithm>

#include "index/key_search.h"
#include "joinindex/stale_rows.h"

namespace starbit {
namespace {

// Estimated times.
constexpr double kNanosPerDecodedRow = 8;
constexpr double kNanosPerDimensionRow = 1;
constexpr double kNanosPerFoundKey = 4;
// Starting a scan, which also settles ties on tiny tables in favor of a declared index.
constexpr double kNanosPerScan = 2000;

// The join that offered keys tests every row again, so they must drop a good share of the rows.
constexpr double kMaxOfferSelectivity = 0.6;

RowSelector::RowTest MakePredicateTest(std::vector<ColumnReaderPtr> columns,
                                       const Evaluator& evaluator, const ExecContext& context) {
  return [columns = std::move(columns), &evaluator, &context](uint32_t* rows,
                                                              size_t count) -> StatusOr<size_t> {
    STARBIT_RETURN_IF_ERROR(context.CheckRunning());
    Chunk chunk{.rows = count};
    for (const ColumnReaderPtr& column : columns) {
      STARBIT_ASSIGN_OR_RETURN(chunk.columns.emplace_back(), column->Read({rows, count}));
    }
    const Buffer passed(count * sizeof(uint32_t));
    STARBIT_ASSIGN_OR_RETURN(const size_t kept, evaluator.Select(chunk, passed.as<uint32_t>()));
    for (size_t i = 0; i < kept; ++i) rows[i] = rows[passed.as<uint32_t>()[i]];
    return kept;
  };
}

// Turns any predicate on a column with a dictionary into a set of its codes.
StatusOr<ColumnFilter> FilterByDictionary(const ColumnReaderPtr& column, const Vector& dictionary,
                                          const Evaluator& evaluator) {
  const Buffer passed(dictionary.size() * sizeof(uint32_t));
  STARBIT_ASSIGN_OR_RETURN(const size_t count, evaluator.Select({{dictionary}, dictionary.size()},
                                                                passed.as<uint32_t>()));
  std::vector<uint64_t> codes(WordsFor(dictionary.size()));
  for (const uint32_t code : RowSpan(passed.as<uint32_t>(), count)) SetBit(codes.data(), code);
  const bool keeps_null = TestBit(codes.data(), dictionary.size() - 1);
  ClearBit(codes.data(), dictionary.size() - 1);
  return ColumnFilter(column, std::make_shared<IntSet>(0, std::move(codes)), keeps_null);
}

class PartPlanner {
 public:
  PartPlanner(const ScanInput& input, const Part& part)
      : input_(input),
        table_(input.table()),
        part_(part),
        use_bounds_(input.context.settings.optimizer && input.context.settings.use_primary_index),
        selector_(part) {}

  StatusOr<RowSelector> Plan(const std::deque<Condition>& conditions) && {
    for (const Condition& condition : conditions) candidates_.push_back({&condition});
    STARBIT_RETURN_IF_ERROR(NarrowGranules());
    for (Candidate& candidate : candidates_) {
      if (!selector_.granules.empty()) STARBIT_RETURN_IF_ERROR(Assess(candidate));
    }
    if (!selector_.granules.empty()) STARBIT_RETURN_IF_ERROR(Choose());
    return std::move(selector_);
  }

 private:
  // What is known of one condition in this part.
  struct Candidate {
    const Condition* condition;
    std::optional<ColumnFilter> filter;
    bool filter_suffices = false;
    double unsure_share = 1;  // Of the granules left, those that `filter` must look into.
    std::optional<RowSet> rows;
    bool rows_suffice = false;
    AccessPath rows_path = kIndexPath;
    double selectivity = 0.5;
    bool is_met = false;  // By every row left.
  };

  double RowsInRange() const {
    const uint64_t granules = selector_.granules.end - selector_.granules.begin;
    return static_cast<double>(std::min<uint64_t>(part_.rows, granules * part_.granule_rows));
  }

  void Note(const Candidate& candidate, AccessPath path) const {
    const Condition& condition = *candidate.condition;
    condition.paths_used |= path;
    QueryCounters& counters = input_.context.counters;
    if (path == kPrimaryIndexPath) ++counters.primary_index_uses;
    if (path == kKeyIndexPath) ++counters.key_index_uses;
    if (path == kScanPath && !condition.is_predicate()) ++counters.key_scan_uses;
    if (path == kIndexPath) {
      ++(condition.is_predicate() ? counters.bitmap_index_uses : counters.join_index_uses);
    }
  }

  void NoteBounds(const Candidate& candidate) const {
    const std::vector<ColumnId>& key = table_.schema.sort_key;
    const bool is_sorted = !key.empty() && key[0] == candidate.condition->columns[0];
    Note(candidate, is_sorted ? kPrimaryIndexPath : kMinMaxPath);
  }

  Status MakeFilter(Candidate& candidate) const {
    const Condition& condition = *candidate.condition;
    if (condition.is_predicate() &&
        (condition.columns.size() != 1 || CanFail(*condition.predicate))) {
      return OkStatus();
    }
    STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr column,
                             input_.snapshot().OpenColumn(table_, part_, condition.columns[0]));
    const std::optional<OrdinalMap>& ordinals = column->directory().ordinals;
    candidate.filter_suffices = true;
    if (!condition.is_predicate()) {
      STARBIT_ASSIGN_OR_RETURN(const KeySet* keys, condition.keys());
      KeySet::Filter filter = keys->FilterOn(column);
      candidate.filter = std::move(filter.filter);
      candidate.filter_suffices = filter.exact;
    } else if (condition.values) {
      candidate.filter.emplace(column, *condition.values);
    } else if (ordinals && ordinals->dictionary() != nullptr &&
               static_cast<double>(ordinals->dictionary()->size()) <= RowsInRange()) {
      STARBIT_ASSIGN_OR_RETURN(candidate.filter, FilterByDictionary(column, *ordinals->dictionary(),
                                                                    condition.evaluator()));
    }
    return OkStatus();
  }

  // Plain comparisons go first: they may leave nothing to run a dimension's scan for.
  Status NarrowGranules() {
    for (const bool plain : {true, false}) {
      for (Candidate& candidate : candidates_) {
        const Condition& condition = *candidate.condition;
        const bool can_wait =
            !condition.is_predicate() && condition.lookup_suffices && !condition.wants_keys;
        if (condition.values.has_value() != plain || can_wait) continue;
        STARBIT_RETURN_IF_ERROR(MakeFilter(candidate));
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

  void Classify(Candidate& candidate) {
    const GranuleRange range = selector_.granules;
    const ColumnFilter::Tally tally = candidate.filter->Classify(range, use_bounds_);
    const double granules = range.end - range.begin;
    if (tally.none > 0) selector_.SkipRuledOut(*candidate.filter);
    candidate.unsure_share = candidate.filter_suffices ? tally.some / granules : 1;
    candidate.selectivity = (tally.all + tally.some * candidate.filter->Selectivity()) / granules;
    candidate.is_met = candidate.filter_suffices && tally.some == 0;
    if (tally.none > 0 || candidate.is_met) NoteBounds(candidate);
  }

  bool IsForced(const Candidate& candidate) const {
    return !candidate.condition->is_predicate() &&
           input_.context.settings.join_strategy != JoinStrategy::kAuto;
  }

  Status LookUpKeys(Candidate& candidate) const {
    const Condition& condition = *candidate.condition;
    STARBIT_ASSIGN_OR_RETURN(const KeySet* keys, condition.keys());
    STARBIT_ASSIGN_OR_RETURN(const auto index, IndexReader::Open(input_.snapshot(), part_,
                                                                 condition.key_index->schema.id));
    const double nanos = KeyLookupNanos(keys->size(), index->value_count(), part_.rows);
    if (!IsForced(candidate) && nanos > ScanNanos(candidate, 1)) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(
        candidate.rows,
        LookUp(input_.snapshot(), table_, part_, *condition.key_index, keys->FirstColumnValues()));
    candidate.rows_suffice = condition.columns.size() == 1;
    candidate.rows_path = kKeyIndexPath;
    return OkStatus();
  }

  void AssessOffer(Candidate& candidate) const {
    const Condition& condition = *candidate.condition;
    if (condition.columns.size() > 1) {
      candidate.selectivity = condition.keys_per_row;  // The key may tell any two rows apart.
    } else if (!candidate.filter_suffices) {
      const double distinct = candidate.filter->column().directory().sketch.Estimate();
      candidate.selectivity =
          static_cast<double>(condition.offered_keys->size()) / std::max(distinct, 1.0);
    }
    candidate.is_met = candidate.selectivity > kMaxOfferSelectivity && !IsForced(candidate);
  }

  Status Assess(Candidate& candidate) {
    const Condition& condition = *candidate.condition;
    if (candidate.filter) Classify(candidate);
    if (condition.offered_keys != nullptr && !candidate.is_met) AssessOffer(candidate);
    if (candidate.is_met) return OkStatus();
    const bool prefers_join_index =
        condition.lookup && (condition.lookup_suffices || IsForced(candidate));
    if (condition.key_index != nullptr && !prefers_join_index) {
      STARBIT_RETURN_IF_ERROR(LookUpKeys(candidate));
    }
    if (condition.lookup && !candidate.rows) {
      STARBIT_ASSIGN_OR_RETURN(candidate.rows,
                               condition.lookup->Run(input_.snapshot(), table_, part_));
      candidate.rows_suffice = condition.lookup_suffices;
    }
    if (!candidate.rows) return OkStatus();
    if (candidate.rows->is_empty()) selector_.granules = {0, 0};
    candidate.is_met = candidate.rows_suffice && candidate.rows->is_full();
    if (candidate.is_met || selector_.granules.empty()) Note(candidate, candidate.rows_path);
    // An index counts the whole part, but bounds on a sorted column have kept just its matches.
    if (!candidate.filter ||
        (candidate.rows_suffice && !candidate.filter->column().directory().sorted)) {
      candidate.selectivity = candidate.rows->selectivity();
    }
    return OkStatus();
  }

  // The time to test the condition on this share of the rows in range.
  double ScanNanos(const Candidate& candidate, double share) const {
    const double rows = RowsInRange() * candidate.unsure_share;
    if (candidate.filter && candidate.filter->tests_rows() && candidate.filter_suffices) {
      return kNanosPerScan +
             rows * std::min(candidate.filter->DenseNanosPerRow(), share * kNanosPerListedRow);
    }
    const Condition& condition = *candidate.condition;
    if (candidate.filter || !condition.key_source) {
      return kNanosPerScan + rows * share * kNanosPerDecodedRow;
    }
    // The keys are not known yet, and this part would bear its share of finding them.
    const double key_nanos = condition.keys_per_row * part_.rows *
                             (kNanosPerDimensionRow + candidate.selectivity * kNanosPerFoundKey);
    return kNanosPerScan + key_nanos +
           rows * std::min(kNanosPerKeyTest, share * kNanosPerListedRow);
  }

  bool PrefersRows(const Candidate& candidate, double share) const {
    if (!candidate.rows) return false;
    if (IsForced(candidate)) return true;
    double nanos = candidate.rows->Nanos(RowsInRange() / part_.rows);
    if (!candidate.rows_suffice) {
      nanos += ScanNanos(candidate, share * candidate.rows->selectivity()) - kNanosPerScan;
    }
    return nanos < ScanNanos(candidate, share);
  }

  // The most selective conditions are settled first, and leave fewer rows for the others to test.
  Status Choose() {
    std::vector<Candidate*> open;
    for (Candidate& candidate : candidates_) {
      if (!candidate.is_met) open.push_back(&candidate);
    }
    std::sort(open.begin(), open.end(), [](const Candidate* a, const Candidate* b) {
      return std::pair(a->selectivity, a) < std::pair(b->selectivity, b);
    });
    double share = 1;
    for (Candidate* candidate : open) {
      if (PrefersRows(*candidate, share)) {
        Note(*candidate, candidate->rows_path);
        STARBIT_RETURN_IF_ERROR(
            selector_.row_sets.emplace_back(*std::move(candidate->rows)).Load());
        candidate->is_met = candidate->rows_suffice;
      } else if (!candidate->filter && !candidate->condition->is_predicate()) {
        STARBIT_RETURN_IF_ERROR(MakeFilter(*candidate));
        Classify(*candidate);
      }
      share *= candidate->selectivity;
    }
    std::erase_if(open, [](const Candidate* candidate) { return candidate->is_met; });
    AddFilters(open);
    for (const Candidate& candidate : candidates_) {
      if (!candidate.is_met) STARBIT_RETURN_IF_ERROR(AddTest(*candidate.condition));
    }
    STARBIT_ASSIGN_OR_RETURN(selector_.deletions, input_.snapshot().OpenDeletions(part_));
    return OkStatus();
  }

  // In the order of their cost per dropped row.
  void AddFilters(std::vector<Candidate*>& open) {
    const auto rank = [](const Candidate* candidate) {
      const double nanos = candidate->filter ? candidate->filter->DenseNanosPerRow() : 0;
      return std::pair(nanos * candidate->unsure_share / (1.001 - candidate->selectivity),
                       candidate);
    };
    std::sort(open.begin(), open.end(), [&](auto* a, auto* b) { return rank(a) < rank(b); });
    for (Candidate* candidate : open) {
      Note(*candidate, kScanPath);
      if (!candidate->filter || !candidate->filter->tests_rows()) continue;
      selector_.filters.push_back(*std::move(candidate->filter));
      candidate->is_met = candidate->filter_suffices;
    }
  }

  Status AddTest(const Condition& condition) {
    STARBIT_ASSIGN_OR_RETURN(auto columns,
                             input_.snapshot().OpenColumns(table_, part_, condition.columns));
    if (condition.is_predicate()) {
      selector_.tests.push_back(
          MakePredicateTest(std::move(columns), condition.evaluator(), input_.context));
    } else {
      STARBIT_ASSIGN_OR_RETURN(const KeySet* keys, condition.keys());
      selector_.tests.push_back(MakeKeyTest(std::move(columns), *keys));
    }
    return OkStatus();
  }

  const ScanInput& input_;
  const Table& table_;
  const Part& part_;
  const bool use_bounds_;
  RowSelector selector_;
  std::vector<Candidate> candidates_;
};

}  // namespace

StatusOr<RowSelector> ChooseAccessPaths(const ScanInput& input,
                                        const std::deque<Condition>& conditions, const Part& part) {
  return PartPlanner(input, part).Plan(conditions);
}

}  // namespace starbit

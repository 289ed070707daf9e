#include "query/exec/scan/access_paths.h"

#include <algorithm>
#include <bit>

#include "query/exec/scan/candidates.h"
#include "query/exec/scan/column_opener.h"
#include "query/exec/scan/joined_predicate.h"

namespace starbit {
namespace {

ReadForm NarrowestForm(const ColumnDirectory& column) {
  if (!column.HasPlainIntegers() || column.nulls == column.rows) return {};
  return {column.bounds, column.bounds.FitsInt32()};
}

// `predicate` is an Evaluator or a JoinedPredicate. It may read no column.
template <typename Predicate>
StatusOr<RowSelector::RowTest> MakePredicateTest(const ScanInput& input, const Part& part,
                                                 const std::vector<ColumnId>& ids,
                                                 const Predicate& predicate, size_t& batch_rows) {
  STARBIT_ASSIGN_OR_RETURN(ColumnOpener made, ColumnOpener::Make(input, ids));
  const auto opener = std::make_shared<const ColumnOpener>(std::move(made));
  STARBIT_ASSIGN_OR_RETURN(PartColumns columns, opener->Open(part));
  batch_rows = std::min(batch_rows, ChunkRowsOf(columns.readers));
  const int granule_shift = std::countr_zero(part.granule_rows);
  const ExecContext& context = input.context;
  const bool narrows = context.settings.Allows("narrow_lanes");
  return [opener, columns = std::move(columns), narrows, granule_shift, &predicate, &context](
             uint32_t* rows, size_t count) -> StatusOr<size_t> {
    STARBIT_RETURN_IF_ERROR(context.CheckRunning());
    Chunk chunk{.rows = count};
    const RowRuns runs({rows, count}, granule_shift);
    for (size_t i = 0; i < columns.readers.size(); ++i) {
      const ReadForm form = narrows ? NarrowestForm(columns.readers[i]->directory()) : ReadForm();
      STARBIT_ASSIGN_OR_RETURN(chunk.columns.emplace_back(), opener->Read(columns, i, runs, form));
    }
    const Buffer passed(count * sizeof(uint32_t));
    STARBIT_ASSIGN_OR_RETURN(const size_t kept, predicate.Select(chunk, passed.as<uint32_t>()));
    for (size_t i = 0; i < kept; ++i) rows[i] = rows[passed.as<uint32_t>()[i]];
    return kept;
  };
}

StatusOr<RowSelector::RowTest> MakeRowTest(const ScanInput& input, const Part& part,
                                           const Condition& condition, size_t& batch_rows) {
  if (condition.columns.empty()) {
    STARBIT_ASSIGN_OR_RETURN(const JoinedPredicate* joined, condition.joined(input));
    return MakePredicateTest(input, part, joined->fact_columns(), *joined, batch_rows);
  }
  if (!condition.tests_keys()) {
    return MakePredicateTest(input, part, condition.columns, condition.evaluator(input.context),
                             batch_rows);
  }
  STARBIT_ASSIGN_OR_RETURN(auto columns,
                           input.snapshot().OpenColumns(input.table(), part, condition.columns));
  batch_rows = std::min(batch_rows, ChunkRowsOf(columns));
  STARBIT_ASSIGN_OR_RETURN(const KeySet* keys, condition.keys());
  return MakeKeyTest(std::move(columns), *keys, condition.key_match);
}

// Returns whether they settle the candidate's condition.
StatusOr<bool> AddRows(Candidate& candidate, RowSelector& selector) {
  candidate.used.Add(candidate.paths_of_rows);
  STARBIT_RETURN_IF_ERROR(selector.row_sets.emplace_back(*std::move(candidate.rows)).Load());
  return candidate.estimate.lookup->suffices;
}

// Returns those of `open` that must still be tested on decoded rows.
std::vector<Candidate*> AddFilters(std::vector<Candidate*> open, RowSelector& selector) {
  std::sort(open.begin(), open.end(), [](const Candidate* a, const Candidate* b) {
    return std::pair(NanosPerDroppedRow(a->estimate), a) <
           std::pair(NanosPerDroppedRow(b->estimate), b);
  });
  std::vector<Candidate*> unsettled;
  for (Candidate* candidate : open) {
    candidate->used.paths |= ScanPathOf(*candidate->condition);
    const bool filters = candidate->filter && candidate->filter->tests_rows();
    if (filters) selector.filters.push_back(*std::move(candidate->filter));
    if (!filters || !candidate->filter_suffices) unsettled.push_back(candidate);
  }
  std::sort(unsettled.begin(), unsettled.end());
  return unsettled;
}

Status ChooseAndBuild(const ScanInput& input, const Part& part, CandidateLister& lister,
                      std::vector<Candidate>& candidates, PartAccess& access) {
  std::vector<Candidate*> open;
  std::vector<PathEstimate> estimates;
  access.estimated_rows = lister.RowsInRange();
  for (Candidate& candidate : candidates) {
    if (candidate.is_met) continue;
    open.push_back(&candidate);
    estimates.push_back(candidate.estimate);
    access.estimated_rows *= candidate.estimate.selectivity;
  }

  RowSelector& selector = access.selector;
  std::vector<Candidate*> scanned;
  for (const PathChoice& choice : ChoosePaths(estimates, lister.RowsInRange())) {
    Candidate& candidate = *open[choice.estimate];
    if (choice.looks_up) {
      STARBIT_ASSIGN_OR_RETURN(const bool is_settled, AddRows(candidate, selector));
      if (is_settled) continue;
    }
    if (choice.filters && !candidate.filter) {
      STARBIT_RETURN_IF_ERROR(lister.MakeDeferredFilter(candidate));
    }
    if (!candidate.is_met) scanned.push_back(&candidate);
  }
  for (const Candidate* candidate : AddFilters(std::move(scanned), selector)) {
    STARBIT_ASSIGN_OR_RETURN(selector.tests.emplace_back(),
                             MakeRowTest(input, part, *candidate->condition, selector.batch_rows));
  }
  if (input.context.settings.Allows("skip_by_outlines"))
    STARBIT_RETURN_IF_ERROR(selector.SkipOutsideOutlines());
  STARBIT_ASSIGN_OR_RETURN(selector.deletions, input.snapshot().OpenDeletions(part));
  return OkStatus();
}

}  // namespace

StatusOr<PartAccess> ChooseAccessPaths(const ScanInput& input,
                                       const std::deque<Condition>& conditions, const Part& part) {
  PartAccess access{RowSelector(part)};
  CandidateLister lister(input, part, access.selector);
  STARBIT_ASSIGN_OR_RETURN(std::vector<Candidate> candidates, lister.List(conditions));
  if (!access.selector.granules.empty()) {
    STARBIT_RETURN_IF_ERROR(ChooseAndBuild(input, part, lister, candidates, access));
  }
  access.paths.reserve(candidates.size());
  for (Candidate& candidate : candidates) access.paths.push_back(std::move(candidate.used));
  return access;
}

}  // namespace starbit

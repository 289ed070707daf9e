#include "query/exec/scan/row_finder.h"

#include <algorithm>
#include <numeric>

#include <absl/container/inlined_vector.h>

#include "index/key_search.h"
#include "query/exec/scan/partition_pruning.h"

namespace starbit {
namespace {

// Long tasks gather sparse rows into full chunks, and short ones share the work evenly.
constexpr uint32_t kMaxMorselsPerTask = 16;
constexpr uint32_t kTasksPerThread = 16;

// What a chunk costs apart from its rows would show beside those of narrow lanes.
constexpr size_t kLongChunkRows = 4 * kChunkRows;

IntRange BoundsOfGranules(const ColumnReaderPtr& column, uint32_t begin, uint32_t end) {
  if (column == nullptr) return kAllIntegers;
  const ColumnDirectory& directory = column->directory();
  if (directory.nulls == directory.rows) return kNoIntegers;
  if (!directory.HasPlainIntegers()) return kAllIntegers;
  return end - begin == directory.granules.size() ? directory.bounds
                                                  : directory.BoundsIn(begin, end);
}

// Planning a part costs more than searching it for a few unique keys, which many small parts share.
Status DropPartsWithoutKeys(const ScanInput& input, const Condition& condition,
                            std::vector<uint32_t>& parts) {
  constexpr size_t kManyParts = 32;
  const Table& table = input.table();
  const bool is_unique = condition.columns == table.schema.primary_key ||
                         std::ranges::count(table.schema.unique_keys, condition.columns) > 0;
  if (!condition.may_hash || !is_unique ||
      parts.size() < std::max(kManyParts, table.parts.size() / 4) ||
      condition.offered_keys->size() > parts.size()) {
    return OkStatus();
  }
  std::vector<uint8_t> has_keys(table.parts.size());
  STARBIT_RETURN_IF_ERROR(FindUniqueKeys(
      input.snapshot(), table, {has_keys.size(), condition.columns, *condition.offered_keys, true},
      input.context.work, [&](size_t part, RowSpan) {
        has_keys[part] = 1;
        return OkStatus();
      }));
  std::erase_if(parts, [&](uint32_t part) { return has_keys[part] == 0; });
  return OkStatus();
}

Vector Locators(uint32_t part_position, RowSpan rows) {
  Vector locators(TypeId::kBigInt, rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    locators.mutable_data<int64_t>()[i] = (int64_t{part_position} << 32) + rows[i];
  }
  return locators;
}

}  // namespace

RowFinder::RowFinder(const ScanInput& input, std::vector<ColumnId> columns, ColumnOpener opener)
    : input_(input),
      columns_(std::move(columns)),
      opener_(std::move(opener)),
      forms_(columns_.size()),
      workers_(input.context.work.threads) {
  for (const ColumnId column : columns_) {
    if (column == kRowLocatorColumn) continue;
    row_bytes_ += IsIndexColumn(column) ? sizeof(uint32_t)
                                        : ValueBytes(input.table().schema.column(column).type);
  }
}

StatusOr<std::unique_ptr<RowFinder>> RowFinder::Plan(const ScanInput& input,
                                                     std::vector<ColumnId> columns,
                                                     std::span<const uint8_t> left_out) {
  STARBIT_ASSIGN_OR_RETURN(std::vector<uint32_t> parts, PartsInWantedPartitions(input));
  if (!left_out.empty()) std::erase_if(parts, [&](uint32_t part) { return left_out[part] != 0; });
  STARBIT_ASSIGN_OR_RETURN(ColumnOpener opener, ColumnOpener::Make(input, columns));
  std::unique_ptr<RowFinder> finder(new RowFinder(input, std::move(columns), std::move(opener)));
  STARBIT_ASSIGN_OR_RETURN(finder->conditions_, MakeConditions(input));
  for (const Condition& condition : finder->conditions_)
    STARBIT_RETURN_IF_ERROR(DropPartsWithoutKeys(input, condition, parts));
  const std::vector<PartShare> shares = SharesOfParts(input);
  for (const uint32_t position : parts) {
    const PartShare share = shares[position];
    if (share.begin < share.end) finder->parts_.push_back({position, share});
  }
  for (const Condition& condition : finder->conditions_) {
    if (!finder->parts_.empty()) STARBIT_RETURN_IF_ERROR(FindKeysAhead(condition));
  }
  STARBIT_RETURN_IF_ERROR(input.context.work.ParallelFor(
      finder->parts_.size(),
      [&](size_t part, size_t) { return finder->PlanPart(finder->parts_[part]); }));
  finder->NotePaths();
  std::erase_if(finder->parts_,
                [](const PlannedPart& part) { return part.share.begin >= part.share.end; });
  finder->CutTasks();
  return finder;
}

Status RowFinder::PlanPart(PlannedPart& planned) const {
  const Part& part = input_.table().parts[planned.position];
  STARBIT_ASSIGN_OR_RETURN(planned.access, ChooseAccessPaths(input_, conditions_, part));
  const RowSelector& selector = planned.access->selector;
  PartShare& share = planned.share;
  share.begin = std::max(share.begin, selector.first_morsel());
  share.end = selector.granules.empty() ? 0 : std::min(share.end, selector.end_morsel());
  if (share.begin >= share.end) return OkStatus();
  planned.codes.resize(columns_.size());
  STARBIT_ASSIGN_OR_RETURN(planned.columns, opener_.Open(part));
  size_t& batch_rows = planned.access->selector.batch_rows;
  batch_rows = std::min(batch_rows, ChunkRowsOf(planned.columns.readers));
  return OkStatus();
}

void RowFinder::NotePaths() {
  paths_used_.resize(conditions_.size());
  for (const PlannedPart& part : parts_) {
    for (size_t i = 0; i < paths_used_.size(); ++i) {
      part.access->paths[i].CountIn(input_.context.counters);
      paths_used_[i].Add(part.access->paths[i]);
    }
  }
}

void RowFinder::CutTasks() {
  size_t morsels = 0;
  for (const PlannedPart& part : parts_) {
    for (uint32_t morsel = part.share.begin; morsel < part.share.end; ++morsel)
      morsels += part.access->selector.Covers(morsel) ? 1 : 0;
  }
  const auto usual_step = static_cast<uint32_t>(
      std::clamp<size_t>(morsels / (workers_.size() * kTasksPerThread), 1, kMaxMorselsPerTask));
  for (const PlannedPart& part : parts_) {
    const uint32_t step = part.bounded != nullptr && part.bounded->is_dense() ? 1 : usual_step;
    for (uint32_t morsel = part.share.begin, taken = 0; morsel < part.share.end; ++morsel) {
      if (!part.access->selector.Covers(morsel)) continue;
      if (taken++ % step == 0) tasks_.push_back({&part, morsel, morsel});
      tasks_.back().end_morsel = morsel + 1;
    }
  }
}

Status RowFinder::Bound(const BoundOffer& offer) {
  for (PlannedPart& part : parts_) {
    STARBIT_ASSIGN_OR_RETURN(
        part.bounded, BoundedSelector::Open(input_, offer, input_.table().parts[part.position],
                                            part.access->selector));
  }
  tasks_.clear();
  CutTasks();
  return OkStatus();
}

void RowFinder::BoundIntegers(bool narrow) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (IsIndexColumn(columns_[i])) continue;
    IntRange hull = kNoIntegers;
    for (const PlannedPart& part : parts_) {
      const GranuleRange granules = part.access->selector.granules;
      hull = hull.Hull(BoundsOfGranules(part.columns.readers[i], granules.begin, granules.end));
    }
    if (hull != kNoIntegers && hull != kAllIntegers) forms_[i] = {hull, narrow && hull.FitsInt32()};
  }
  for (PlannedPart& part : parts_) {
    size_t& batch_rows = part.access->selector.batch_rows;
    if (narrow && batch_rows == kChunkRows) batch_rows = kLongChunkRows;
  }
}

bool RowFinder::ReadsLongTexts() const {
  return std::ranges::any_of(parts_, [](const PlannedPart& part) {
    return ChunkRowsOf(part.columns.readers) < kChunkRows;
  });
}

Status RowFinder::ShareCodes(size_t position) {
  if (input_.table().parts.size() < 2) return OkStatus();
  std::vector<PartColumn> columns;
  double rows = 0;
  for (const PlannedPart& part : parts_) {
    const RowSelector& selector = part.access->selector;
    columns.push_back({&input_.table().parts[part.position], part.columns.readers[position].get()});
    rows += ((selector.granules.end - selector.granules.begin) << selector.granule_shift) *
            (selector.row_sets.empty() ? 1 : selector.row_sets[0].selectivity());
  }
  STARBIT_ASSIGN_OR_RETURN(
      std::vector<PartCodes> codes,
      ShareDictionary(input_.snapshot(), input_.table(), columns_[position], columns,
                      static_cast<uint64_t>(rows) + kChunkRows, input_.context.work));
  for (size_t i = 0; i < codes.size(); ++i) parts_[i].codes[position] = std::move(codes[i]);
  return OkStatus();
}

void RowFinder::Summarize(std::unique_ptr<RunSummarizer> summarizer, TakeSummary take) {
  if (summarizer == nullptr) return;
  for (PlannedPart& part : parts_) part.sums_runs = summarizer->Suits(part.columns.readers);
  summarizer_ = std::move(summarizer);
  take_summary_ = std::move(take);
}

bool RowFinder::SumsRuns() const { return std::ranges::any_of(parts_, &PlannedPart::sums_runs); }

std::vector<IntRange> RowFinder::BoundsByTask(size_t position) const {
  std::vector<IntRange> bounds;
  for (const auto [part, begin, end] : tasks_) {
    const RowSelector& selector = part->access->selector;
    const uint32_t per_morsel = kMorselRows >> selector.granule_shift;
    bounds.push_back(BoundsOfGranules(part->columns.readers[position],
                                      std::max(selector.granules.begin, begin * per_morsel),
                                      std::min(selector.granules.end, end * per_morsel)));
  }
  return bounds;
}

std::optional<Value> RowFinder::BestKeyOf(size_t task) const {
  const auto [part, begin, end] = tasks_[task];
  return part->bounded != nullptr ? part->bounded->BestKey(begin, end) : std::nullopt;
}

RowFinder::TaskRows RowFinder::RowsOf(size_t task) const {
  const auto [part, begin, end] = tasks_[task];
  return {input_.table().parts[part->position], *part->access, begin, end};
}

Status RowFinder::ReadColumns(const PlannedPart& part, RowSpan rows, Chunk& chunk) const {
  const RowRuns runs(rows, part.access->selector.granule_shift);
  STARBIT_RETURN_IF_ERROR(ColumnReader::Prefetch(part.columns.readers, runs.runs()));
  chunk.rows = rows.size();
  chunk.columns.resize(part.columns.readers.size());
  for (size_t i = 0; i < part.columns.readers.size(); ++i) {
    if (part.columns.readers[i] == nullptr) {
      chunk.columns[i] = Locators(part.position, rows);
    } else if (part.codes[i].dictionary != nullptr) {
      STARBIT_ASSIGN_OR_RETURN(chunk.columns[i],
                               part.codes[i].Read(*part.columns.readers[i], runs));
    } else {
      STARBIT_ASSIGN_OR_RETURN(chunk.columns[i], opener_.Read(part.columns, i, runs, forms_[i]));
    }
  }
  return OkStatus();
}

// A stale row is not of the run in which it lies, so it is left to be read.
StatusOr<bool> RowFinder::Sum(const PlannedPart& part, MorselBits& selected,
                              RunSummarizer::Runs& runs) const {
  absl::InlinedVector<uint16_t, 64> left;
  for (const auto& indexed : part.columns.indexed) {
    if (indexed == nullptr) continue;
    const std::vector<uint32_t>& stale = indexed->stale_rows;
    for (auto row = std::ranges::lower_bound(stale, selected.first_row());
         row != stale.end() && *row / kMorselRows == selected.morsel; ++row) {
      if (TestBit(selected.data(), *row % kMorselRows)) left.push_back(*row % kMorselRows);
      ClearBit(selected.data(), *row % kMorselRows);
    }
  }
  STARBIT_ASSIGN_OR_RETURN(const bool is_summed,
                           summarizer_->Add(part.columns.readers, selected, runs));
  if (left.empty()) return is_summed;
  if (is_summed) selected.words.fill(0);
  SetBitsAt(selected.data(), left.data(), left.size());
  return false;
}

Status RowFinder::SelectAndSum(const Task& task, size_t worker, RowSelector::Consume consume) {
  const PlannedPart& part = *task.part;
  RunSummarizer::Runs runs;
  const auto sum = [&](MorselBits& selected) -> StatusOr<bool> {
    STARBIT_RETURN_IF_ERROR(input_.context.CheckRunning());
    return Sum(part, selected, runs);
  };
  STARBIT_RETURN_IF_ERROR(part.access->selector.Select(task.begin_morsel, task.end_morsel,
                                                       workers_[worker].scratch, consume, sum));
  if (runs.counts.empty()) return OkStatus();
  SummaryOffer::Summary summary{
      .states = summarizer_->StatesOf(runs),
      .summed_rows = static_cast<uint64_t>(std::reduce(runs.counts.begin(), runs.counts.end()))};
  if (!part.access->selector.row_sets.empty())
    workers_[worker].scratch.rows_read += summary.summed_rows;
  input_.context.counters.bytes_read += summary.summed_rows * row_bytes_;
  STARBIT_RETURN_IF_ERROR(ReadColumns(part, runs.first_rows, summary.rows));
  return take_summary_(summary, worker);
}

Status RowFinder::Run(size_t task, size_t worker, absl::FunctionRef<Status(Chunk&)> emit) {
  const auto [part, begin, end] = tasks_[task];
  RowSelector::Scratch& scratch = workers_[worker].scratch;
  Chunk chunk;
  uint64_t emitted = 0;
  const auto emit_rows = [&, part = part](RowSpan rows) {
    STARBIT_RETURN_IF_ERROR(input_.context.CheckRunning());
    STARBIT_RETURN_IF_ERROR(ReadColumns(*part, rows, chunk));
    emitted += rows.size();
    return emit(chunk);
  };
  Status status;
  if (columns_.empty()) {
    STARBIT_ASSIGN_OR_RETURN(chunk.rows, part->access->selector.Count(begin, end, scratch));
    if (chunk.rows > 0) status = emit(chunk);
  } else if (part->bounded != nullptr) {
    status = part->bounded->Select(begin, end, scratch, emit_rows);
  } else if (part->sums_runs) {
    status = SelectAndSum(tasks_[task], worker, emit_rows);
  } else {
    status = part->access->selector.Select(begin, end, scratch, emit_rows);
  }
  input_.context.counters.rows_read += std::exchange(scratch.rows_read, 0);
  input_.context.counters.bytes_read += emitted * row_bytes_;
  return status;
}

RowFinder::Coverage RowFinder::coverage() const {
  Coverage coverage{.parts = parts_.size()};
  for (const PlannedPart& part : parts_) {
    const RowSelector& selector = part.access->selector;
    coverage.granules += selector.granules.end - selector.granules.begin -
                         std::count(selector.skipped.begin(), selector.skipped.end(), 1);
  }
  return coverage;
}

MorselRange RowFinder::needed_morsels() const {
  if (parts_.empty()) return {};
  const PartShare& first = parts_.front().share;
  const PartShare& last = parts_.back().share;
  return {first.first_number + first.begin, last.first_number + last.end};
}

}  // namespace starbit

#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "index/row_selector.h"
#include "query/exec/scan/access_paths.h"
#include "query/exec/scan/bounded_selector.h"
#include "query/exec/scan/column_opener.h"
#include "query/exec/scan/condition.h"
#include "query/exec/scan/morsel_numbers.h"
#include "query/exec/scan/run_summarizer.h"
#include "storage/table_dictionary.h"

namespace starbit {

// Finds the rows of one table that meet a scan's conditions, and reads columns for them, as tasks.
// Thread-safe.
class RowFinder {
 public:
  struct Coverage {
    uint64_t parts = 0;
    uint64_t granules = 0;
  };

  // The morsels of a task, for a caller that wants their rows in another form.
  struct TaskRows {
    const Part& part;
    const PartAccess& access;
    uint32_t begin_morsel;
    uint32_t end_morsel;
  };

  // `columns` are the table's, its join indexes, or kRowLocatorColumn. It leaves out the parts
  // whose position has a flag in `left_out`, which may be empty.
  static StatusOr<std::unique_ptr<RowFinder>> Plan(const ScanInput& input,
                                                   std::vector<ColumnId> columns,
                                                   std::span<const uint8_t> left_out = {});

  // Drops the rows beyond the bound of a top-N, and cuts the tasks anew. Keeps a reference to
  // `offer`. Requires: BoundedSelector::Serves it, and no task has run.
  Status Bound(const BoundOffer& offer);

  // These change the form of the columns, and require that no task has run. Integers get bounds
  // that hold for all tasks, and come in long chunks if they may be narrow.
  void BoundIntegers(bool narrow);
  bool ReadsLongTexts() const;
  // Text at this position among the columns gets the table's dictionary, if that pays.
  Status ShareCodes(size_t position);

  // After BoundIntegers, for a position among the columns.
  const std::optional<IntRange>& BoundsOf(size_t position) const { return forms_[position].bounds; }

  // Passes to `take`, instead of emitting them, the rows that `summarizer` sums. It may be null.
  using TakeSummary = std::function<Status(SummaryOffer::Summary&, size_t worker)>;
  void Summarize(std::unique_ptr<RunSummarizer> summarizer, TakeSummary take);
  bool SumsRuns() const;

  // As Operator::BoundsByTask, for a position among the columns.
  std::vector<IntRange> BoundsByTask(size_t position) const;

  size_t tasks() const { return tasks_.size(); }
  std::optional<Value> BestKeyOf(size_t task) const;

  // As Operator::Run. `emit` may take the chunk's columns.
  Status Run(size_t task, size_t worker, absl::FunctionRef<Status(Chunk&)> emit);

  TaskRows RowsOf(size_t task) const;
  RowSelector::Scratch& ScratchOf(size_t worker) { return workers_[worker].scratch; }

  const std::deque<Condition>& conditions() const { return conditions_; }
  // By condition, over all parts.
  const std::vector<PathsUsed>& paths_used() const { return paths_used_; }

  // What bounds could not rule out.
  Coverage coverage() const;
  // From the first to the last morsel of that, as numbered in the scan's step.
  MorselRange needed_morsels() const;

 private:
  struct PlannedPart {
    uint32_t position;
    PartShare share;  // Narrowed to what the selector covers, once there is one.
    std::optional<PartAccess> access;
    PartColumns columns;
    std::unique_ptr<BoundedSelector> bounded;
    std::vector<PartCodes> codes;  // Beside the columns.
    bool sums_runs = false;
  };
  struct Task {
    const PlannedPart* part;
    uint32_t begin_morsel;
    uint32_t end_morsel;
  };
  struct alignas(64) Worker {
    RowSelector::Scratch scratch;
  };

  RowFinder(const ScanInput& input, std::vector<ColumnId> columns, ColumnOpener opener);

  Status PlanPart(PlannedPart& planned) const;
  void NotePaths();
  void CutTasks();
  Status ReadColumns(const PlannedPart& part, RowSpan rows, Chunk& chunk) const;
  StatusOr<bool> Sum(const PlannedPart& part, MorselBits& selected,
                     RunSummarizer::Runs& runs) const;
  Status SelectAndSum(const Task& task, size_t worker, RowSelector::Consume consume);

  const ScanInput input_;
  const std::vector<ColumnId> columns_;
  const ColumnOpener opener_;
  std::vector<ReadForm> forms_;  // Beside the columns.
  size_t row_bytes_ = 0;
  std::deque<Condition> conditions_;
  std::vector<PathsUsed> paths_used_;
  std::vector<PlannedPart> parts_;
  std::vector<Task> tasks_;
  std::vector<Worker> workers_;
  std::unique_ptr<RunSummarizer> summarizer_;
  TakeSummary take_summary_;
};

}  // namespace starbit

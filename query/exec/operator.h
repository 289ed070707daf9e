#pragma once

// Execution pushes chunks, and is parallel by morsels. A plan becomes a tree of operators, which is
// used in three steps. Offers go down, to say which rows are of no use. Prepare runs the pipeline
// breakers, such as a sort or a join's build side. Then each task carries its rows from a source up
// through the streaming operators, on one thread. An offer is only a hint: the result must be the
// same whether or not an operator takes it.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/status.h"
#include "base/vector.h"
#include "base/work_context.h"
#include "compute/expr/expr.h"
#include "query/exec/shared_results.h"
#include "query/plan/plan.h"
#include "query/settings.h"

namespace starbit {

class KeySet;
class QueryProfile;
class Snapshot;
class SortBound;

// The live form of QueryStats.
struct QueryCounters {
  std::atomic<uint64_t> rows_read = 0;
  std::atomic<uint64_t> bytes_read = 0;
  std::atomic<uint64_t> primary_index_uses = 0;
  std::atomic<uint64_t> bitmap_index_uses = 0;
  std::atomic<uint64_t> join_index_uses = 0;
  std::atomic<uint64_t> key_index_uses = 0;
  std::atomic<uint64_t> key_scan_uses = 0;
  std::atomic<uint64_t> aggregate_index_uses = 0;
  std::atomic<uint64_t> hash_joins = 0;
  std::atomic<uint64_t> nested_loop_joins = 0;
  // For progress reports.
  std::atomic<uint64_t> scan_tasks = 0;
  std::atomic<uint64_t> scan_tasks_done = 0;
};

// Set by a LIMIT that has all its rows, for the operators below it.
struct EarlyStop {
  std::atomic<bool> requested = false;
  const EarlyStop* outer = nullptr;  // That of the next LIMIT above.
};

// What the operators of one statement share. It outlives them.
struct ExecContext {
  // An error once the statement is cancelled or no more rows are wanted. For loops that can run
  // long without emitting.
  Status CheckRunning() const {
    for (const EarlyStop* stop = early_stop; stop != nullptr; stop = stop->outer) {
      if (stop->requested) return absl::CancelledError("no more rows are needed");
    }
    return work.cancellation.Check();
  }

  // The budget to give an Evaluator.
  MemoryBudget* EvaluationMemory() const {
    return settings.Allows("evaluate_by_value") ? &work.memory : nullptr;
  }

  const Plan& plan;
  const Settings& settings;
  const WorkContext& work;
  QueryCounters& counters;
  const Snapshot* snapshot;  // Only scans need it.
  const EarlyStop* early_stop = nullptr;
  QueryProfile* profile = nullptr;        // Set for EXPLAIN ANALYZE.
  std::optional<MorselRange> range = {};  // What divided scans read. Unset, they read all.
  std::shared_ptr<SharedResults> shared_results = std::make_shared<SharedResults>();
};

// What operators have been told about the rows that the one above has a use for.
struct Offers {
  struct Keys {
    std::vector<ColumnId> columns;
    std::shared_ptr<const KeySet> keys;
  };

  std::vector<ExprPtr> filters;
  std::vector<Keys> keys;
};

// What a top-N tells the operators below it: a row is of no use if its `keys` sort after `bound`,
// which tightens while they run.
struct BoundOffer {
  std::vector<ExprPtr> keys;  // The leading ones, as far as the operator can compute them.
  std::shared_ptr<SortBound> bound;
  // Whether every row reaches the top-N, so that the operator's own keys may tighten the bound.
  bool is_direct = true;
};

// What an aggregate tells the operator below it: rows that agree in the `groups` may come as
// one partial group instead.
struct SummaryOffer {
  struct Summary {
    Chunk rows;  // One of each group, as emitted. It may lack columns that no group reads.
    std::vector<Vector> states;  // Of the calls, as their accumulators export them.
    uint64_t summed_rows;
  };

  std::span<const NamedExpr> groups;
  std::span<const AggregateCall> calls;
  std::function<Status(const Summary&, size_t worker)> take;  // Called from Run, as `emit` is.
};

// Takes the rows of an operator, never an empty chunk. It may keep them. An error stops the task.
using Emit = absl::FunctionRef<Status(const Chunk&)>;

// A running plan node. Its output is cut into tasks, which run in parallel and push their chunks up
// through the streaming operators above, to one that gathers them or to the result. Where rows have
// an order, it is that of the tasks and, within a task, of the calls to `emit`.
class Operator {
 public:
  virtual ~Operator() = default;

  // Before Prepare, offers a predicate over the output columns that every row of use to the caller
  // meets and that cannot fail. The operator may drop other rows, or ignore the offer.
  virtual void OfferFilter(const ExprPtr& /*predicate*/) {}

  // Likewise for the keys that `columns` must hold.
  virtual void OfferKeys(const std::vector<ColumnId>& /*columns*/,
                         const std::shared_ptr<const KeySet>& /*keys*/) {}

  // Likewise for the bound of a top-N. The caller may then run the tasks in any order.
  virtual void OfferBound(const BoundOffer& /*offer*/) {}

  // After Prepare, a value of that offer's key before which no row of the task sorts, if one is
  // known. The caller need not run a task that has one.
  virtual std::optional<Value> BestKeyOf(size_t /*task*/) const { return std::nullopt; }

  // Before Prepare. The operator may ignore it.
  virtual void OfferSummary(const SummaryOffer& /*offer*/) {}

  // Before Prepare, says that the caller only adds up Chunk::rows. Chunks may then lack their
  // columns, and stand for more rows than memory could hold.
  virtual void WantOnlyCount() {}

  // Before Prepare, says that the caller takes narrow vectors, and chunks of any length.
  virtual void AcceptNarrow() {}

  // Does all that must precede the first row, such as consuming the input of a sort. Returns the
  // number of tasks. Called once.
  virtual StatusOr<size_t> Prepare() = 0;

  // Runs one task, once. Thread-safe. `worker` is as in WorkContext::ParallelFor, and picks the
  // operator's scratch state. Calls to `emit` do not overlap.
  virtual Status Run(size_t task, size_t worker, Emit emit) = 0;

  // After Prepare, bounds on the values that each task emits for an integer column, apart from
  // NULL. Empty if they are not known.
  virtual std::vector<IntRange> BoundsByTask(ColumnId /*column*/) const { return {}; }

  // Whether one task can emit more than is reasonable to hold in memory, as a join's can.
  // Requires: Prepare has returned at least one task.
  virtual bool HasUnboundedTasks() const = 0;
};

using OperatorPtr = std::unique_ptr<Operator>;

}  // namespace starbit

#pragma once

// Runs one query on several replicas of a database. The coordinator splits it into steps, replicas
// run their fragments, and the coordinator finishes it. Fragments and results are strings of bytes,
// which the caller carries between machines. See docs/cluster.md.
//
// A step gives equivalent results however often and wherever it runs, so a lost one can run again.
// Damaged bytes are refused, but the machines must trust each other.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "starbit/database.h"
#include "starbit/export.h"
#include "starbit/result.h"
#include "starbit/step.h"

namespace starbit {

// A statement from Connection::Split. It keeps its commit on disk, and its timeout is running. One
// thread at a time may use it, apart from Cancel and CheckRunning.
class STARBIT_EXPORT SplitQuery {
 public:
  SplitQuery(SplitQuery&&) noexcept;
  SplitQuery& operator=(SplitQuery&&) noexcept;
  ~SplitQuery();

  // Each comes after its inputs, and the last is the final step. Empty if the statement stays here.
  const std::vector<QueryStep>& steps() const;

  // What every replica must read. Requires: there are steps.
  CommitId commit() const;

  // Runs a kCoordinator step other than the last, and returns its result. `inputs` are the results
  // of its input steps, in any order. InvalidArgument: one is missing, doubled or of another query.
  absl::StatusOr<std::string> Compute(size_t step, std::vector<std::string> inputs);

  // Starts the final step, with `inputs` as above. Only one call of this or the next succeeds.
  absl::StatusOr<Result> Finish(std::vector<std::string> inputs);
  // Gives the same rows without any replica. This is also the way to finish if there are no steps.
  absl::StatusOr<Result> FinishLocally();

  // Makes the steps that run here fail with Cancelled. May be called from a signal handler.
  void Cancel();
  // An error once the statement is cancelled, interrupted or past its timeout. Poll it while
  // waiting for replicas.
  absl::Status CheckRunning() const;

 private:
  friend class Connection;
  struct State;
  explicit SplitQuery(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

struct FragmentOptions {
  size_t threads = 0;  // For each call of Run. 0: the cores of this machine.
  // For all calls together. 0: half of the memory. The query's own limit applies if it is lower.
  uint64_t memory_limit_bytes = 0;
  size_t partition = 0;  // Which one, of a kPartitions step.
};

// A step on a replica. Thread-safe and cheap to copy. Keep it for all the ranges that come to this
// replica: the first builds the tables of its joins, and the others use them.
class STARBIT_EXPORT Fragment {
 public:
  // `inputs` are as for SplitQuery::Compute. InvalidArgument: they or the fragment are malformed.
  // FailedPrecondition: the fragment is for another commit than `snapshot`, or another release.
  static absl::StatusOr<Fragment> Open(const DatabaseSnapshot& snapshot,
                                       const std::string& fragment, std::vector<std::string> inputs,
                                       const FragmentOptions& options = {});

  // Returns the result for some of the step's morsels. A step that is not of kRanges takes the
  // default.
  absl::StatusOr<std::string> Run(MorselRange range = {}) const;
  // Likewise for a step that has pieces. The first call for a range computes them all, and each
  // waits, in memory or on disk, until it is asked for.
  absl::StatusOr<std::string> RunPiece(size_t piece, MorselRange range = {}) const;

  // Makes running and later calls fail with Cancelled. May be called from a signal handler.
  void Interrupt() const;

  // What all calls have done so far.
  QueryStats stats() const;

 private:
  struct State;
  explicit Fragment(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace starbit

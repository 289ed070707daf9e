#pragma once

// Runs the steps of a split query in this process, as a cluster would.

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "starbit/split.h"

namespace starbit {

using StepResults = std::vector<std::vector<std::string>>;  // By step.

// The pieces of one range lie together.
inline std::vector<std::string> InputsOf(const QueryStep& step, const StepResults& results,
                                         std::span<const QueryStep> steps = {},
                                         size_t partition = 0) {
  std::vector<std::string> inputs;
  for (const size_t input : step.inputs) {
    const size_t pieces = steps.empty() ? 0 : steps[input].pieces;
    for (size_t i = 0; i < results[input].size(); ++i) {
      if (pieces == 0 || i % pieces == partition) inputs.push_back(results[input][i]);
    }
  }
  return inputs;
}

inline Status AddResults(const Fragment& fragment, const QueryStep& step, MorselRange range,
                         std::vector<std::string>& results) {
  for (size_t piece = 0; piece < std::max<size_t>(step.pieces, 1); ++piece) {
    STARBIT_ASSIGN_OR_RETURN(results.emplace_back(), step.pieces == 0
                                                         ? fragment.Run(range)
                                                         : fragment.RunPiece(piece, range));
  }
  return OkStatus();
}

// Two replicas take turns at up to five ranges, the last first.
inline StatusOr<std::vector<std::string>> RunOnReplicas(const DatabaseSnapshot& snapshot,
                                                        const QueryStep& step,
                                                        const std::vector<std::string>& inputs) {
  std::vector<Fragment> replicas;
  for (const size_t threads : {1, 3}) {
    STARBIT_ASSIGN_OR_RETURN(Fragment fragment,
                             Fragment::Open(snapshot, step.fragment, inputs, {.threads = threads}));
    replicas.push_back(std::move(fragment));
  }
  const auto [first, end] = step.morsels;
  const uint64_t ranges = std::clamp<uint64_t>(end - first, 1, 5);
  std::vector<std::string> results;
  for (uint64_t i = ranges; i-- > 0;) {
    const MorselRange range = {first + (end - first) * i / ranges,
                               first + (end - first) * (i + 1) / ranges};
    STARBIT_RETURN_IF_ERROR(AddResults(replicas[i % 2], step, range, results));
  }
  return results;
}

// The results of all steps but the last.
inline StatusOr<StepResults> RunSteps(const Database& replica, SplitQuery& query) {
  STARBIT_ASSIGN_OR_RETURN(const DatabaseSnapshot snapshot, replica.GetSnapshotAt(query.commit()));
  StepResults results;
  for (size_t i = 0; i + 1 < query.steps().size(); ++i) {
    const QueryStep& step = query.steps()[i];
    std::vector<std::string> inputs = InputsOf(step, results);
    std::vector<std::string>& own = results.emplace_back();
    if (step.kind == StepKind::kCoordinator) {
      STARBIT_ASSIGN_OR_RETURN(own.emplace_back(), query.Compute(i, std::move(inputs)));
    } else if (step.kind == StepKind::kPartitions) {
      for (size_t partition = 0; partition < step.partitions; ++partition) {
        STARBIT_ASSIGN_OR_RETURN(const Fragment fragment,
                                 Fragment::Open(snapshot, step.fragment,
                                                InputsOf(step, results, query.steps(), partition),
                                                {.threads = 2, .partition = partition}));
        STARBIT_RETURN_IF_ERROR(AddResults(fragment, step, {}, own));
      }
    } else {
      STARBIT_ASSIGN_OR_RETURN(own, RunOnReplicas(snapshot, step, inputs));
    }
  }
  return results;
}

inline StatusOr<Result> QueryOnReplicas(const Database& replica, Connection& coordinator,
                                        const std::string& sql,
                                        const SplitOptions& options = {.force = true}) {
  STARBIT_ASSIGN_OR_RETURN(SplitQuery query, coordinator.Split(ScriptStatement{sql}, options));
  if (query.steps().empty()) return query.FinishLocally();
  STARBIT_ASSIGN_OR_RETURN(const StepResults results, RunSteps(replica, query));
  return query.Finish(InputsOf(query.steps().back(), results));
}

}  // namespace starbit

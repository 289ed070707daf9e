// The replica's side of a split query. split_query.cc has the coordinator's.

#include "query/split/fragment.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "api/execution.h"
#include "api/guard.h"
#include "query/split/step_result.h"
#include "starbit/split.h"

namespace starbit {
namespace {

Settings SettingsOnReplica(Settings settings, const FragmentOptions& options) {
  constexpr size_t kMaxThreads = 1024;
  const uint64_t own_limit =
      options.memory_limit_bytes > 0 ? options.memory_limit_bytes : Settings().memory_limit_bytes;
  settings.memory_limit_bytes = std::min(settings.memory_limit_bytes, own_limit);
  if (options.threads > 0) settings.threads = std::min(options.threads, kMaxThreads);
  return settings;
}

Status CheckNotInherited(const DatabaseSnapshot& snapshot) {
  return ApiAccess::SnapshotOf(snapshot).directory().origin.Check("the snapshot");
}

}  // namespace

struct Fragment::State {
  State(DatabaseSnapshot pinned, DecodedFragment decoded, const FragmentOptions& options)
      : snapshot(std::move(pinned)),
        fragment(std::move(decoded)),
        settings(SettingsOnReplica(fragment.settings, options)),
        partition(options.partition),
        activity(settings, nullptr),
        context{fragment.plan, settings, activity.work, activity.counters,
                &ApiAccess::SnapshotOf(snapshot)} {}

  StatusOr<ExecContext> ContextFor(MorselRange range) const {
    STARBIT_RETURN_IF_ERROR(CheckNotInherited(snapshot));
    const bool has_ranges = fragment.step.kind == StepKind::kRanges;
    const MorselRange all = has_ranges ? fragment.step.morsels : MorselRange();
    if (range.begin < all.begin || range.begin > range.end || range.end > all.end) {
      return InvalidArgument("the morsels from ", range.begin, " to ", range.end,
                             " are not among the step's, from ", all.begin, " to ", all.end);
    }
    ExecContext own = context;
    if (has_ranges) own.range = range;
    if (fragment.step.kind == StepKind::kPartitions) own.range = {partition, partition + 1};
    return own;
  }

  const DatabaseSnapshot snapshot;
  const DecodedFragment fragment;
  const Settings settings;
  const size_t partition;
  Activity activity;
  const ExecContext context;
  std::mutex mutex;
  std::map<std::pair<uint64_t, uint64_t>, Pieces> pieces;  // By their range.
};

Fragment::Fragment(std::shared_ptr<State> state) : state_(std::move(state)) {}

StatusOr<Fragment> Fragment::Open(const DatabaseSnapshot& snapshot, const std::string& fragment,
                                  std::vector<std::string> inputs, const FragmentOptions& options) {
  return Guard([&]() -> StatusOr<Fragment> {
    STARBIT_RETURN_IF_ERROR(CheckNotInherited(snapshot));
    STARBIT_ASSIGN_OR_RETURN(
        DecodedFragment decoded,
        DecodeFragment(fragment, ApiAccess::SnapshotOf(snapshot), options.partition));
    auto state = MakeUninherited<State>(snapshot, std::move(decoded), options);
    STARBIT_RETURN_IF_ERROR(ReceiveResults(*state->fragment.plan.root, state->fragment.query,
                                           std::move(inputs), state->context, options.partition));
    return Fragment(std::move(state));
  });
}

StatusOr<std::string> Fragment::Run(MorselRange range) const {
  return Guard([&]() -> StatusOr<std::string> {
    STARBIT_ASSIGN_OR_RETURN(const ExecContext context, state_->ContextFor(range));
    const DecodedFragment& fragment = state_->fragment;
    if (fragment.step.pieces > 0)
      return InvalidArgument("the step has pieces, so it needs RunPiece");
    const CancellationScope scope(context.work.cancellation);
    return RunStep(*fragment.plan.root, fragment.query, fragment.step.number, context);
  });
}

StatusOr<std::string> Fragment::RunPiece(size_t piece, MorselRange range) const {
  return Guard([&]() -> StatusOr<std::string> {
    STARBIT_ASSIGN_OR_RETURN(const ExecContext context, state_->ContextFor(range));
    const DecodedFragment& fragment = state_->fragment;
    if (piece >= fragment.step.pieces) return InvalidArgument("the step has no piece ", piece);
    const CancellationScope scope(context.work.cancellation);
    const std::lock_guard lock(state_->mutex);
    const std::pair key(range.begin, range.end);
    auto found = state_->pieces.find(key);
    if (found == state_->pieces.end() || !found->second.Holds(piece)) {
      state_->pieces.erase(key);
      STARBIT_ASSIGN_OR_RETURN(Pieces dealt,
                               Pieces::Deal(*fragment.plan.root, fragment.step, context));
      found = state_->pieces.emplace(key, std::move(dealt)).first;
    }
    return found->second.Take(piece, fragment.query, fragment.step.number, context);
  });
}

void Fragment::Interrupt() const { state_->activity.work.cancellation.Cancel(); }

QueryStats Fragment::stats() const { return state_->activity.Stats(); }

}  // namespace starbit

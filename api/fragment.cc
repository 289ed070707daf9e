// The replica's side of a split query. split_query.cc has the coordinator's.

#include "query/split/fragment.h"

#include <algorithm>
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
        activity(settings, nullptr),
        context{fragment.plan, settings, activity.work, activity.counters,
                &ApiAccess::SnapshotOf(snapshot)} {}

  const DatabaseSnapshot snapshot;
  const DecodedFragment fragment;
  const Settings settings;
  Activity activity;
  const ExecContext context;
};

Fragment::Fragment(std::shared_ptr<State> state) : state_(std::move(state)) {}

StatusOr<Fragment> Fragment::Open(const DatabaseSnapshot& snapshot, const std::string& fragment,
                                  std::vector<std::string> inputs, const FragmentOptions& options) {
  return Guard([&]() -> StatusOr<Fragment> {
    STARBIT_RETURN_IF_ERROR(CheckNotInherited(snapshot));
    STARBIT_ASSIGN_OR_RETURN(DecodedFragment decoded,
                             DecodeFragment(fragment, ApiAccess::SnapshotOf(snapshot)));
    auto state = MakeUninherited<State>(snapshot, std::move(decoded), options);
    STARBIT_RETURN_IF_ERROR(ReceiveResults(*state->fragment.plan.root, state->fragment.query,
                                           std::move(inputs), state->context));
    return Fragment(std::move(state));
  });
}

StatusOr<std::string> Fragment::Run(MorselRange range) const {
  return Guard([&]() -> StatusOr<std::string> {
    STARBIT_RETURN_IF_ERROR(CheckNotInherited(state_->snapshot));
    const DecodedFragment& fragment = state_->fragment;
    const MorselRange all = fragment.step.morsels;
    if (range.begin < all.begin || range.begin > range.end || range.end > all.end) {
      return InvalidArgument("the morsels from ", range.begin, " to ", range.end,
                             " are not among the step's, from ", all.begin, " to ", all.end);
    }
    ExecContext context = state_->context;
    if (fragment.step.kind == StepKind::kRanges) context.range = range;
    return RunStep(*fragment.plan.root, fragment.query, fragment.step.number, context);
  });
}

void Fragment::Interrupt() const { state_->activity.work.cancellation.Cancel(); }

QueryStats Fragment::stats() const { return state_->activity.Stats(); }

}  // namespace starbit

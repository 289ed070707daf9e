#include "query/exec/join/held_side.h"

#include <mutex>
#include <utility>

#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

bool IsSameForAllRanges(const JoinNode& node) {
  return !TracksBuildRows(node.join_kind) && HasDividedScan(*node.inputs[0]) &&
         !HasDividedScan(*node.inputs[1]);
}

Status FillHeldSide(HeldSide& held, OperatorPtr build) {
  STARBIT_ASSIGN_OR_RETURN(held.side, ReadBuildSide(held.layout, std::move(build), held.context));
  if (held.side.table != nullptr && held.context.settings.optimizer) {
    held.offers = OffersOfBuildRows(held.layout, *held.side.table);
  }
  return OkStatus();
}

}  // namespace

HeldSide::HeldSide(const JoinNode& node, const ExecContext& outer)
    : context(outer), layout(node, outer.plan) {
  context.shared_results = nullptr;  // They may own this.
}

StatusOr<std::shared_ptr<HeldSide>> HoldBuildSide(const JoinNode& node, OperatorPtr build,
                                                  const ExecContext& context) {
  auto held = std::make_shared<HeldSide>(node, context);
  if (!context.range || !IsSameForAllRanges(node)) {
    STARBIT_RETURN_IF_ERROR(FillHeldSide(*held, std::move(build)));
    return held;
  }
  SharedResults::JoinSlot& slot = context.shared_results->SlotOf(node);
  const std::lock_guard lock(slot.mutex);
  if (slot.held != nullptr) return slot.held;
  held->context.early_stop = nullptr;  // It belongs to this range.
  STARBIT_RETURN_IF_ERROR(FillHeldSide(*held, std::move(build)));
  if (held->side.table != nullptr) slot.held = held;
  return held;
}

}  // namespace starbit

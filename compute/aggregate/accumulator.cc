#include "compute/aggregate/accumulator.h"

#include "compute/aggregate/group_masks.h"

namespace starbit {

void Accumulator::UpdateSingle(const Vector& argument, size_t rows, uint32_t group) {
  const std::vector groups(rows, group);
  const std::optional<GroupMasks> masks = GroupMasks::Of(groups);
  if (!masks || !UpdateMasked(argument, *masks)) Update(argument, groups);
}

}  // namespace starbit

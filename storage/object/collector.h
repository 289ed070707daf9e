#pragma once

// Readers of an object store leave no pins, so a version is kept for the retention time after the
// next was committed. The collector first commits floors that say what may go, and then removes it.

#include "storage/object/log_entries.h"

namespace starbit {

// Any number may run at once, beside any writers. `newest` must be recent. Returns the state after
// its own entry, or null if there was nothing to collect or a writer came first.
StatusOr<LogStatePtr> CollectExpired(Bucket& bucket, const LogState& newest);

}  // namespace starbit

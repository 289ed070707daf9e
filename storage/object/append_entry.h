#pragma once

// The commit point of a database in an object store. tests/model/commit.pml checks the protocol.

#include "storage/object/log_entries.h"

namespace starbit {

// What an entry keeps. See EntryHeader.
struct Floors {
  uint64_t first_entry = 1;
  Version first_version = 0;
};

// Commits `next` as the entry after `parent`, which for the first is an empty LogState. Returns
// null if another writer has taken that number. Unknown if the outcome could not be settled; after
// any other error nothing has changed. It cannot be cancelled.
StatusOr<LogStatePtr> AppendEntry(Bucket& bucket, const LogState& parent, Manifest next,
                                  Floors floors);

// An error unless the store refuses to create what exists.
Status ProbeConditionalWrites(Bucket& bucket);
inline constexpr std::string_view kProbeName = "PROBE";

}  // namespace starbit

#pragma once

#include <cstdint>
#include <memory>

#include <absl/functional/function_ref.h>

#include "table/merge_policy.h"
#include "table/transaction.h"

namespace starbit {

using BeginTransaction = absl::FunctionRef<StatusOr<std::unique_ptr<Transaction>>()>;

// Does a chore that was picked in `snapshot`, without the writer lock, and calls `begin` only to
// commit it onto the newest version. Rows deleted meanwhile stay deleted. If one of its parts has
// gone or has other indexes by then, the work is dropped, which is no error. Otherwise it
// returns the file id of the part that it has written or indexed, or 0 for none.
// Requires: the table's maintenance lock is held.
StatusOr<std::optional<uint64_t>> RunChore(Snapshot snapshot, TableId table, const Chore& chore,
                                           const WorkContext& work, BeginTransaction begin);

// Does a chore that was picked in `edit.before`, as a statement of a transaction.
Status RunChoreWithin(Edit& edit, TableId table, const Chore& chore);

}  // namespace starbit

#pragma once

// A load may name its batch, so that a job which is run twice loads once. A table keeps all such
// ids in one file, which commits together with the rows.

#include <string>
#include <string_view>
#include <vector>

#include "table/edit.h"

namespace starbit {

// Oldest first.
StatusOr<std::vector<std::string>> ReadBatchIds(const Snapshot& snapshot, const Table& table);

// Records `id` and returns true, or returns false and changes nothing if the table has it already.
// If the transaction has removed rows of the table, the batch was likely to replace them, and
// skipping it would lose them. That is an error, which forbids the commit.
StatusOr<bool> AddBatchId(Edit& edit, TableId table, std::string_view id);

// For TRUNCATE, after which any batch may be loaded again.
void ForgetBatchIds(Edit& edit, TableId table);

}  // namespace starbit

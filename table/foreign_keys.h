#pragma once

// Foreign keys are checked in bulk, at the end of a statement. The keys of the new rows are hashed
// and looked for in the parent, and those that a parent has lost are looked for in its children.

#include <cstdint>
#include <utility>
#include <vector>

#include "table/constraints.h"

namespace starbit {

// A foreign key, and the table that has it.
struct Reference {
  const Table* child;
  const ForeignKey* key;
};

// Those that refer to `parent`, its own too.
std::vector<Reference> ReferencesTo(const Manifest& manifest, TableId parent);

// Checks the live rows of the child's parts from `first_part` on. `manifest` has the parent.
Status RequireParents(const KeyCheck& check, const Manifest& manifest, Reference reference,
                      size_t first_part = 0);

// Parts as they were, and the ascending rows that they have lost. No rows stands for all.
using RemovedRows = std::vector<std::pair<Part, std::vector<uint32_t>>>;

// Checks that no row of `manifest` refers to a key which went with those rows of `parent`.
Status RequireNoOrphans(const KeyCheck& check, const Manifest& manifest, const Table& parent,
                        const RemovedRows& removed);

}  // namespace starbit

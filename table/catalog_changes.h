#pragma once

// CREATE, ALTER and DROP of what holds no rows: schemas, views and sequences. The caller has
// checked the names.

#include <string_view>

#include "table/edit.h"

namespace starbit {

// Each replaces the one of that name, if there is one.
void PutSchema(Edit& edit, NamedSchema schema);
void PutView(Edit& edit, View view);
// Without an id it is a new one. Returns its id.
SequenceId PutSequence(Edit& edit, Sequence sequence);

// With `cascade`, all that is in it goes too, as by DROP ... CASCADE. Without, that is an error.
Status DropSchema(Edit& edit, std::string_view name, bool cascade);
void DropView(Edit& edit, std::string_view schema_name, std::string_view name);
// With `cascade`, the columns that draw from it lose their defaults. Without, they are an error.
Status DropSequence(Edit& edit, SequenceId id, bool cascade);

// Drops the sequences of `owner`, which may be gone, from which no column draws any longer.
void DropUnusedSequences(Edit& edit, TableId owner);

}  // namespace starbit

#pragma once

// Loads and appends leave a column with a generated default NULL, and it is filled in afterwards.

#include "table/edit.h"

namespace starbit {

// `schema` as the readers of files and batches must see it, with such columns taking NULL.
TableSchema WithOpenGeneratedColumns(TableSchema schema);

// `rows`, which has all of the table's columns, with a new value for each NULL in such a column.
StatusOr<Chunk> WithGeneratedValues(Edit& edit, const TableSchema& schema, Chunk rows);

}  // namespace starbit

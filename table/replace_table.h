#pragma once

// CREATE OR REPLACE TABLE, and a change of a column's type, as an overwrite. The table keeps its
// id, and so does each column that keeps its name and type. The join indexes through a dimension
// then see an ordinary change of rows, and log the keys whose attribute differs. An index on a
// column whose type has changed is built anew.

#include "table/edit.h"

namespace starbit {

// Whether dropping the table and creating another would lose an index or a foreign key.
bool HasDependents(const Manifest& manifest, TableId table);

// Gives the table the definition `schema`, in which the columns may have any distinct ids. It keeps
// a key that others rely on, and the indexes that still apply. If one of another table does not,
// that is an error. With `is_new_table`, the table's own indexes count as inherited.
// Requires: the statement then gives it its rows, after TableWriter::StartAnew.
Status ReplaceDefinition(Edit& edit, TableId table, TableSchema schema, bool is_new_table);

// Warns of the foreign keys and named unique keys of `replaced` that the table `successor` lacks.
void WarnOfLostConstraints(Edit& edit, TableId replaced, TableId successor);

}  // namespace starbit

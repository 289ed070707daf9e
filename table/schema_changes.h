#pragma once

// CREATE, ALTER and DROP of tables and indexes. The caller has checked names and types; these check
// the data, and what depends on the thing that changes.

#include <string>
#include <vector>

#include "table/edit.h"

namespace starbit {

// Requires: the columns have the ids 0, 1, 2 and so on. A TableWriter may fill the table within
// the same statement.
TableId CreateTable(Edit& edit, TableSchema schema);
void RenameTable(Edit& edit, TableId table, std::string name);
// With `cascade`, the join indexes that pass through the table go too, and the foreign keys that
// refer to it. Without, they are an error.
Status DropTable(Edit& edit, TableId table, bool cascade);

// Builds the index for every part.
Status CreateIndex(Edit& edit, TableId table, IndexSchema index);
Status CreateIndex(Edit& edit, TableId table, AggregateIndex index);
// If it is a key of CLUSTER BY, the table is clustered by the others. With `cascade`, the aggregate
// indexes that group by it go too. Without, they are an error.
Status DropIndex(Edit& edit, TableId table, IndexId index, bool cascade);

// No row moves: new parts are written in this order, and OPTIMIZE rewrites the others.
void SetClustering(Edit& edit, TableId table, std::vector<ClusterKey> keys);

// Gives the table other constraints, defaults or comments, and checks its rows against those that
// are new. Requires: it keeps its columns, its order and any primary key.
Status ChangeDefinition(Edit& edit, TableId table, TableSchema schema);

// No part is rewritten: those without the column read as its default.
Status AddColumn(Edit& edit, TableId table, ColumnSchema column);
void RenameColumn(Edit& edit, TableId table, ColumnId column, std::string name);
// `cascade` is as for DropTable. A column of a key, of PARTITION BY or of CLUSTER BY cannot be
// dropped. The checks and foreign keys that read it go with it.
Status DropColumn(Edit& edit, TableId table, ColumnId column, bool cascade);

}  // namespace starbit

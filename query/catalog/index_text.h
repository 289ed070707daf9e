#pragma once

// Indexes as SQL.

#include <string>

#include "query/catalog/catalog.h"

namespace starbit {

std::string CreateJoinIndexSql(const Catalog& catalog, const TableSchema& fact,
                               const IndexSchema& index);

// With commas between them. A key that is an attribute is named by its join index.
std::string KeysText(const Table& table, const AggregateIndex& index);
std::string MeasuresText(const Table& table, const AggregateIndex& index);

}  // namespace starbit

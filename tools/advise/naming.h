#pragma once

#include <cstddef>

#include "tools/advise/profile.h"

// What the names of columns say about keys.
namespace starbit::tools::advise {

// Whether the name ends in a word such as "id" or "key".
bool IsNamedLikeKey(const ColumnProfile& column);

// Whether the name says that it is an amount, or the key of something other than `dimension`.
bool NameRulesOut(const TableProfile& fact, size_t foreign_key, const TableProfile& dimension);

// Whether the names suggest that a column of `fact` refers to one of `dimension`, as `lo_partkey`
// does to `p_partkey`, and `ship_customer_id` to `customers.id`.
bool NamesMatch(const TableProfile& fact, size_t foreign_key, const TableProfile& dimension,
                size_t key);

}  // namespace starbit::tools::advise

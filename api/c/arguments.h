#pragma once

// Turns the arguments of starbit.h into their C++ forms. A null pointer where something is needed
// is an error.

#include <string>
#include <vector>

#include "base/status.h"
#include "starbit.h"
#include "starbit/database.h"

namespace starbit::c {

std::vector<std::string> ToNames(const char* const* names);
StatusOr<std::vector<Scalar>> ToScalars(const starbit_value* values, size_t count);

StatusOr<DatabaseOptions> ToDatabaseOptions(const char* const* options);
StatusOr<WriteOptions> ToWriteOptions(const char* const* options);
StatusOr<LoadOptions> ToLoadOptions(const char* const* options);

StatusOr<TableDefinition> ToDefinition(const starbit_table_definition& table);
StatusOr<IndexDefinition> ToDefinition(const starbit_index_definition& index);
StatusOr<TableScan> ToScan(const starbit_table_scan& scan);

}  // namespace starbit::c

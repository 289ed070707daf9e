#pragma once

#include <optional>
#include <span>

#include "formats/parquet/parquet_file.h"
#include "storage/schema.h"

namespace starbit {

// Gives rows of `columns`. Each takes its values from the field at its place in `sources`, or its
// default if there is none. A value of another type is stored exactly or rejected, as its text
// would be: the double 19008.1 is the DECIMAL(10,2) 19008.10, and no INTEGER.
//
// With `group` it reads that row group on this thread, and otherwise all of them on any.
Status ReadParquet(const ParquetFile& file, std::optional<size_t> group,
                   std::span<const ColumnSchema> columns,
                   std::span<const std::optional<size_t>> sources, ReadContext& context,
                   ConsumeRows consume);

}  // namespace starbit

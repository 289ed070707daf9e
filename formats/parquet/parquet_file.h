#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/arrow/export.h"
#include "formats/file_options.h"
#include "formats/input/input_file.h"
#include "formats/read_context.h"
#include "storage/schema.h"

namespace starbit {

bool IsParquet(const InputFile& file, const LoadOptions& options);

// These two require a stored file.
StatusOr<std::vector<Field>> ReadParquetFields(const InputFile& file);

// Gives rows of `columns`. Each takes its values from the field at its place in `sources`, or its
// default if there is none. A value of another type is stored exactly or rejected, as its text
// would be: the double 19008.1 is the DECIMAL(10,2) 19008.10, and no INTEGER.
Status ReadParquet(const InputFile& file, std::span<const ColumnSchema> columns,
                   std::span<const std::optional<size_t>> sources, ReadContext& context,
                   ConsumeRows consume);

Status WriteParquet(const std::string& path, std::vector<Field> fields, const ChunkSource& rows,
                    Compression compression, const MemoryBudget& memory);

}  // namespace starbit

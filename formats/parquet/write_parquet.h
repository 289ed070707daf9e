#pragma once

#include <string>
#include <vector>

#include "base/work_context.h"
#include "formats/arrow/export.h"
#include "formats/file_options.h"

namespace starbit {

Status WriteParquet(const std::string& path, std::vector<Field> fields, const ChunkSource& rows,
                    Compression compression, const MemoryBudget& memory);

}  // namespace starbit

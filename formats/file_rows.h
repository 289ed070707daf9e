#pragma once

#include <string>

#include "formats/read_context.h"
#include "storage/schema.h"

namespace starbit {

// Reads one file as rows of an existing table: all its columns, in order.
Status ReadFileForTable(const std::string& path, TableSchema table, ReadContext& context,
                        ConsumeRows consume);

}  // namespace starbit

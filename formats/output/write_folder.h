#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/output/write_file.h"

namespace starbit {

// Writes Hive folders by the columns at `keys`, each with one file of the other columns. The folder
// appears whole or not at all. Requires: rows with the same keys are adjacent.
Status WriteFolder(const std::string& path, std::span<const Field> fields,
                   std::span<const size_t> keys, const ChunkSource& rows,
                   const ExportOptions& options, const WorkContext& work);

}  // namespace starbit

#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/vector.h"
#include "formats/delimited/layout.h"

namespace starbit {

struct ParsedBlock {
  std::vector<Chunk> chunks;  // With the file's columns, in the file's order.
  Status status;              // The first fault. Its message lacks the file and the line.
  size_t lines = 0;           // The lines before the fault, or else all of the block's.
};

// Requires: `text` is a block from a BlockReader.
ParsedBlock ParseBlock(std::string_view text, const Layout& layout, const TableSchema& schema,
                       const LoadOptions& options);

}  // namespace starbit

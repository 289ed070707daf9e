#pragma once

#include <vector>

#include "base/vector.h"
#include "formats/read_context.h"
#include "storage/schema.h"

namespace starbit {

struct ConvertedColumn {
  struct Fault {
    size_t row = 0;
    std::string problem;
    bool is_fatal = false;
  };

  Vector values;              // Those of the faults' rows mean nothing.
  std::vector<Fault> faults;  // In order.
};

// Gives `values`, which are a file's field at `position`, the type and constraints of `column`.
ConvertedColumn ConvertExactly(const Vector& values, size_t position, const ColumnSchema& column,
                               const LoadOptions& options);

}  // namespace starbit

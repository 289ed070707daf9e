#pragma once

#include <array>

#include "base/status.h"
#include "starbit/parquet_backend.h"

namespace starbit {

using BackendMessage = std::array<char, 1024>;

// The backend that was set, or else the module, which is loaded on first use. Thread-safe.
StatusOr<const ParquetBackend*> GetParquetBackend();

}  // namespace starbit

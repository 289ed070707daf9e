#include "formats/parquet/load_backend.h"

#include <atomic>

#include "base/modules.h"

namespace starbit {
namespace {

std::atomic<const ParquetBackend*> parquet_backend = nullptr;

}  // namespace

void SetParquetBackend(const ParquetBackend* backend) { parquet_backend = backend; }

StatusOr<const ParquetBackend*> GetParquetBackend() {
  if (const ParquetBackend* backend = parquet_backend) return backend;
  STARBIT_ASSIGN_OR_RETURN(
      const void* symbol,
      LoadModule({.title = "Parquet",
                  .file = "libstarbit_parquet.so",
                  .variable = "STARBIT_PARQUET_MODULE",
                  .symbol = kParquetBackendSymbol,
                  .built_if = "where Apache Arrow C++ is installed or pip can fetch pyarrow"}));
  return parquet_backend = static_cast<const ParquetBackend*>(symbol);
}

}  // namespace starbit

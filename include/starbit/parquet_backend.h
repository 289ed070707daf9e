#pragma once

// The boundary to whatever reads and writes Parquet: a module built on Apache Arrow C++, or pyarrow
// in a Python process. Only C types cross it, so the two sides share no library.

#include <cstddef>
#include <cstdint>

#include "starbit/arrow_abi.h"
#include "starbit/export.h"

namespace starbit {

// For every backend.
inline constexpr int64_t kParquetRowGroupRows = int64_t{1} << 20;
inline constexpr int64_t kParquetRowGroupBytes = int64_t{128} << 20;
inline constexpr int64_t kParquetReadBufferBytes = int64_t{1} << 20;
// A batch that is read has fewer rows if the file's widest row group suggests more bytes.
inline constexpr int64_t kParquetBatchRows = int64_t{1} << 16;
inline constexpr int64_t kParquetBatchBytes = int64_t{8} << 20;

// Each function returns 0, or else writes a message of at most `error_size` bytes, with its NUL, to
// `error`. They may be called on any thread, also at once.
struct ParquetBackend {
  // Opens a stream of the named columns, in that order, or of all if `column_count` is 0.
  int (*read)(const char* path, const char* const* columns, size_t column_count,
              ArrowArrayStream* out, char* error, size_t error_size);
  // Takes over `rows`. `compression` is "none", "snappy", "gzip", "zstd" or "lz4". A row group ends
  // at `group_bytes`.
  int (*write)(const char* path, const char* compression, int64_t group_bytes,
               ArrowArrayStream* rows, char* error, size_t error_size);
};

// The module's one export, a ParquetBackend.
inline constexpr char kParquetBackendSymbol[] = "starbit_parquet_backend_v2";

// Makes this process use `backend`, which must stay valid, and never load the module.
STARBIT_EXPORT void SetParquetBackend(const ParquetBackend* backend);

}  // namespace starbit

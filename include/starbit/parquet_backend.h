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
inline constexpr int64_t kParquetBatchRows = int64_t{1} << 17;
inline constexpr int64_t kParquetBatchBytes = int64_t{8} << 20;
// Text that has a dictionary is read as codes, if its pages take less than this for each row.
inline constexpr int64_t kParquetCodedRowBytes = 10;

// What the footer says. The arrays are valid until `file` is closed. It holds no descriptor.
struct ParquetFooter {
  void* file;
  ArrowSchema schema;       // The caller releases it.
  const uint8_t* is_int96;  // For each field.
  const int64_t* group_rows;
  size_t group_count;
};

struct ParquetRequest {
  size_t group;
  const size_t* fields;  // Ascending, and at least one.
  size_t field_count;
  // Then its values wrap round outside the years 1677 to 2262. Otherwise they are cut to
  // microseconds. Batches have the same sizes for any request.
  bool int96_as_nanoseconds;
};

// Each function returns 0, or else writes a message of at most `error_size` bytes, with its NUL, to
// `error`. They may be called on any thread, also at once.
struct ParquetBackend {
  int (*open)(const char* path, ParquetFooter* out, char* error, size_t error_size);
  void (*close)(void* file);
  int (*read)(void* file, const ParquetRequest* request, ArrowArrayStream* out, char* error,
              size_t error_size);
  // A row for each group, with the field's least and greatest value and its number of NULLs. What
  // the file does not say is null.
  int (*read_bounds)(void* file, size_t field, ArrowArrayStream* out, char* error,
                     size_t error_size);
  // Takes over `rows`. `compression` is "none", "snappy", "gzip", "zstd" or "lz4". A row group ends
  // at `group_bytes`.
  int (*write)(const char* path, const char* compression, int64_t group_bytes,
               ArrowArrayStream* rows, char* error, size_t error_size);
};

// The module's one export, a ParquetBackend.
inline constexpr char kParquetBackendSymbol[] = "starbit_parquet_backend_v3";

// Makes this process use `backend`, which must stay valid, and never load the module.
STARBIT_EXPORT void SetParquetBackend(const ParquetBackend* backend);

}  // namespace starbit

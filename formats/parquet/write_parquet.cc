#include "formats/parquet/write_parquet.h"

#include <algorithm>
#include <utility>

#include "compute/eval/cast.h"
#include "formats/arrow/owned.h"
#include "formats/parquet/load_backend.h"

namespace starbit {

Status WriteParquet(const std::string& path, std::vector<Field> fields, const ChunkSource& rows,
                    Compression compression, const MemoryBudget& memory) {
  STARBIT_ASSIGN_OR_RETURN(const ParquetBackend* backend, GetParquetBackend());
  Status rows_status;  // The stream would keep only its message.
  Owned<ArrowArrayStream> stream;
  // Parquet's own interval has no sign and only milliseconds, so these are written as text.
  std::vector<size_t> intervals;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].type.id != TypeId::kInterval) continue;
    fields[i].type = TypeId::kVarchar;
    intervals.push_back(i);
  }
  const auto next = [&] {
    StatusOr<std::optional<Chunk>> chunk = rows();
    rows_status.Update(chunk.status());
    for (size_t i = 0; i < intervals.size() && chunk.ok() && chunk->has_value(); ++i) {
      Vector& column = (*chunk)->columns[intervals[i]];
      column = CastOperand({column.Flatten()}, TypeId::kVarchar)->values;
    }
    return chunk;
  };
  ExportArrowStream(std::move(fields), next, stream.get());
  BackendMessage message{};
  const auto group_bytes = static_cast<int64_t>(
      std::clamp<uint64_t>(memory.limit_bytes() / 8, kParquetBatchBytes, kParquetRowGroupBytes));
  const int failure = backend->write(path.c_str(), std::string(NameOf(compression)).c_str(),
                                     group_bytes, stream.get(), message.data(), message.size());
  STARBIT_RETURN_IF_ERROR(rows_status);
  if (failure == 0) return OkStatus();
  return absl::UnavailableError(StrCat("cannot write Parquet: ", message.data()));
}

}  // namespace starbit

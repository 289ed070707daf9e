#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/vector.h"
#include "base/work_context.h"
#include "formats/arrow/arrow_type.h"
#include "formats/arrow/owned.h"
#include "storage/schema.h"

namespace starbit {

// Reads an Arrow C stream of record batches as chunks. It calls the stream only on the caller's
// thread, and holds one of its batches at a time.
class ArrowStreamReader {
 public:
  using Consumer = absl::FunctionRef<Status(const Chunk&)>;

  // Takes over `stream`, also when it fails. InvalidArgument: the stream does not hold record
  // batches, or a column has a type that SQL lacks.
  static StatusOr<ArrowStreamReader> Open(ArrowArrayStream* stream);

  // Likewise, but a column of such a type fails only if it is read.
  static StatusOr<ArrowStreamReader> OpenLeniently(ArrowArrayStream* stream);

  // A column of Arrow's null type has TypeId::kNull.
  const std::vector<Field>& fields() const { return fields_; }

  // Gives a field the type `wanted` if its Arrow type can also be read as that.
  void Prefer(size_t field, Type wanted);

  void RoundNanoseconds();
  // Makes a field of 64-bit values give them as they are.
  void ReadAsBigInt(size_t field);
  // For a caller that keeps the threads busy. Chunks are then small enough to stay in the cache.
  void ReadOnOneThread() { is_parallel_ = false; }

  // The next batch as it is, which is released at the end. It may outlive the reader.
  StatusOr<Owned<ArrowArray>> TakeBatch();
  // Passes on the fields at `positions`, for `rows` rows of such a batch from `first`. Thread-safe.
  Status ReadRange(const ArrowArray& batch, std::span<const size_t> positions, size_t first,
                   size_t rows, const WorkContext& work, Consumer consume) const;

  // Like Read, for one batch. Returns false at the end.
  StatusOr<bool> ReadNext(const WorkContext& work, Consumer consume);

  // Passes the remaining rows to `consume`, in order, on the calling thread. The chunks have the
  // types of fields(), and hold nothing of the stream.
  Status Read(const WorkContext& work, Consumer consume);

  // Likewise, as rows of `table` by the rules of RowMapper.
  Status ReadAs(const TableSchema& table, const WorkContext& work, Consumer consume);

 private:
  explicit ArrowStreamReader(ArrowArrayStream* stream) : stream_(stream) {}

  Status ErrorOf(int code);

  Owned<ArrowArrayStream> stream_;
  std::vector<Field> fields_;
  std::vector<ArrowField> sources_;
  bool is_parallel_ = true;
};

}  // namespace starbit

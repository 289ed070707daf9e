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

  // A column of Arrow's null type has TypeId::kNull.
  const std::vector<Field>& fields() const { return fields_; }

  // Gives a field the type `wanted` if its Arrow type can also be read as that.
  void Prefer(size_t field, Type wanted);

  // Passes the remaining rows to `consume`, in order, on the calling thread. The chunks have the
  // types of fields(), and hold nothing of the stream.
  Status Read(const WorkContext& work, Consumer consume);

  // Likewise, as rows of `table` by the rules of RowMapper.
  Status ReadAs(const TableSchema& table, const WorkContext& work, Consumer consume);

 private:
  explicit ArrowStreamReader(ArrowArrayStream* stream) : stream_(stream) {}

  Status ErrorOf(int code);
  Status ReadBatch(const ArrowArray& batch, const WorkContext& work, Consumer consume) const;

  Owned<ArrowArrayStream> stream_;
  std::vector<Field> fields_;
  std::vector<ArrowType> types_;
};

}  // namespace starbit

#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/vector.h"
#include "starbit/connection.h"

namespace starbit {

using SharedFields = std::shared_ptr<const std::vector<Field>>;

struct Batch::Contents {
  SharedFields fields;
  Chunk rows;  // Flat.
};

// The way between the public classes and what they wrap.
struct ApiAccess {
  static Batch MakeBatch(SharedFields fields, Chunk rows);
  static const Chunk& RowsOf(const Batch& batch) { return batch.contents_->rows; }

  static Result MakeResult(std::shared_ptr<Execution> execution) {
    return Result(std::move(execution));
  }
  static Connection MakeConnection(std::unique_ptr<Session> session);

  // These check the caller's values.
  static StatusOr<Value> ValueOf(const Scalar& scalar);
  static StatusOr<Vector> VectorOf(const ColumnData& column);
  static Field FieldOf(const ColumnData& column) {
    return {std::string(column.name_), column.type_};
  }
};

StatusOr<std::vector<Value>> ParameterValues(const std::vector<Scalar>& parameters);

}  // namespace starbit

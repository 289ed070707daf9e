#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/vector.h"
#include "starbit/database.h"

namespace starbit {

struct ParsedStatement;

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
  static const std::shared_ptr<Execution>& ExecutionOf(const Result& result) {
    return result.execution_;
  }
  static Connection MakeConnection(std::unique_ptr<Session> session);
  static const ParsedStatement& ParsedOf(const PreparedStatement& statement);
  static const Snapshot& SnapshotOf(const DatabaseSnapshot& snapshot) {
    return *snapshot.snapshot_;
  }

  static Scalar ScalarOf(const Value& value);

  // These check the caller's values.
  static StatusOr<Value> ValueOf(const Scalar& scalar);
  static StatusOr<Vector> VectorOf(const ColumnData& column);
  static Field FieldOf(const ColumnData& column) {
    return {std::string(column.name_), column.type_};
  }
};

StatusOr<std::vector<Value>> ParameterValues(const std::vector<Scalar>& parameters);

}  // namespace starbit
